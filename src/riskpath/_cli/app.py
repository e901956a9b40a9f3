"""The entry point: the list of commands, and how failures end."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from riskpath._cli.channels import guarded_channels, require_delivered
from riskpath._cli.process import tune_process
from riskpath._cli.terminal import remark
from riskpath._core.errors import RiskPathError
from riskpath._core.version import installed_version
from riskpath._io.destinations import require_output_elsewhere

# Each is a function in the module of its name, but `samples` is in that of `bound`.
_COMMANDS = (
    "select",
    "predict",
    "certify",
    "compare",
    "monitor",
    "forecast",
    "inspect",
    "bound",
    "samples",
    "dimension",
    "study",
    "warm-up",
)
_BAD_INPUT = 2
_INTERRUPTED = 130


def _sparing_its_inputs(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def checked(**options: Any) -> None:
        require_output_elsewhere(
            given
            for name, value in options.items()
            for given in (value if isinstance(value, list) else [value])
            if isinstance(given, Path) and name != "out"
        )
        command(**options)

    return checked


def application(names: Iterable[str] = _COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_riskpath)
    for name in (each.replace("-", "_") for each in names):
        module = import_module(f"riskpath._cli.{'bound' if name == 'samples' else name}")
        app.command()(_sparing_its_inputs(getattr(module, name)))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"riskpath {installed_version()}")
        raise typer.Exit


def _riskpath(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Choose a model's complexity, and get a bound on its error that really holds."""


def main() -> None:
    tune_process()
    run_command()


def run_command() -> None:
    with guarded_channels():
        try:
            _run()
        except RiskPathError as error:
            remark("error", str(error))
            sys.exit(_BAD_INPUT)


def _run() -> None:
    # Building a command takes time, so the others are left out once one is named.
    app = application([name for name in sys.argv[1:2] if name in _COMMANDS] or _COMMANDS)
    try:
        app(prog_name="riskpath")
    except SystemExit as ending:  # typer ends every command so
        if ending.code == _INTERRUPTED:
            print("Interrupted.", file=sys.stderr, flush=True)
            # Worker threads may be deep in compiled code, where they cannot be stopped.
            os._exit(_INTERRUPTED)
        if not ending.code:
            require_delivered()
        raise
