"""What the commands print: results on stdout; notes, progress and errors on stderr."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from riskpath._core.notes import WARNINGS, Note
from riskpath._core.text import aligned as aligned
from riskpath._core.text import printable

NOT_PROVED = 3
"""The exit status for a requirement that is not proved."""

_MOST_ALIKE = 8

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def to_json(record: Any) -> str:
    return json.dumps(record, indent=2, allow_nan=False)


def remark(label: str, message: str) -> None:
    print(f"{label}: {printable(message)}", file=sys.stderr)


def show_notes(notes: Iterable[Note]) -> None:
    """Each with its code. A wide table's hundred notes of one kind are cut short."""
    counts = Counter[str]()
    for note in notes:
        counts[note.code] += 1
        if counts[note.code] <= _MOST_ALIKE:
            remark("warning" if note.code in WARNINGS else "note", f"{note.message} [{note.code}]")
    for code, count in counts.items():
        if count > _MOST_ALIKE:
            remark("note", f"And {count - _MOST_ALIKE:,} more of this kind. [{code}]")


@contextmanager
def announcing_compilation() -> Iterator[None]:
    from riskpath._numerics.jit import on_first_compile

    message = "Compiling numerical kernels for this machine; later runs reuse them."
    with on_first_compile(lambda: print(message, file=sys.stderr)):
        yield


@contextmanager
def progress_bar(label: str, *, in_percent: bool = False) -> Iterator[Callable[[int, int], None]]:
    """Yields a callback of (done, total) that draws a bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich import progress
    from rich.console import Console

    share = progress.TaskProgressColumn("{task.percentage:4.1f}%")
    with progress.Progress(
        progress.TextColumn(label),
        progress.BarColumn(),
        share if in_percent else progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
