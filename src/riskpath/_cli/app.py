"""The entry point: the list of commands, and how failures end."""

import os
import sys
from collections.abc import Callable, Iterable
from copy import copy
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperOption

from riskpath._cli.channels import guarded_channels, require_delivered
from riskpath._cli.process import Terminated, end_by_signal, tune_process
from riskpath._cli.terminal import remark
from riskpath._core.errors import RiskPathError
from riskpath._core.text import listed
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
# How C++ libraries, threads, the loader and the system say that they got no memory.
_NO_MEMORY = (
    "bad_alloc",
    "bad allocation",
    "can't start new thread",
    "failed to map segment",
    "Cannot allocate memory",
)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses several values for an option that holds one, where the last would quietly win."""
        trial = copy(self)
        trial.params = [copy(each) for each in self.params]
        single = [
            each for each in trial.params if isinstance(each, TyperOption) and not each.multiple
        ]
        for option in single:
            option.multiple = True
        given, _, _ = trial.make_parser(ctx).parse_args(list(args))
        for option in single:
            values, flag = list(dict.fromkeys(given.get(option.name or "", ()))), option.opts[0]
            if len(values) > 1 and option.is_flag:
                raise RiskPathError(f"Give {flag} or {option.secondary_opts[0]}, not both.")
            if len(values) > 1:
                kind = "column" if option.metavar == "COL" else "value"
                raise RiskPathError(f"{flag} takes one {kind}, but is given {listed(values)}.")
        return super().parse_args(ctx, args)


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
        app.command(cls=_Command)(_sparing_its_inputs(getattr(module, name)))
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
    try:
        tune_process()
        run_command()
    except Terminated as ending:
        end_by_signal(*ending.args)


def run_command() -> None:
    with guarded_channels():
        try:
            _run()
        except RiskPathError as error:
            remark("error", str(error))
            sys.exit(_BAD_INPUT)
        except Exception as error:
            if not _is_lack_of_memory(error):
                raise
            _abandon(
                "error: There is not enough memory. Try fewer rows, columns or classes, or a lower "
                "--jobs where the command has it.",
                _BAD_INPUT,
            )


def _is_lack_of_memory(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, MemoryError)
        or any(words in str(error) for words in _NO_MEMORY)
        or _is_lack_of_memory(error.__cause__ or error.__context__)
    )


def _abandon(message: str, status: int) -> NoReturn:
    """Worker threads may be deep in compiled code, where they cannot be stopped."""
    print(message, file=sys.stderr, flush=True)
    os._exit(status)


def _run() -> None:
    # Building a command takes time, so the others are left out once one is named.
    app = application([name for name in sys.argv[1:2] if name in _COMMANDS] or _COMMANDS)
    try:
        app(prog_name="riskpath")
    except SystemExit as ending:  # typer ends every command so
        if ending.code == _INTERRUPTED:
            _abandon("Interrupted.", _INTERRUPTED)
        if not ending.code:
            require_delivered()
        raise
