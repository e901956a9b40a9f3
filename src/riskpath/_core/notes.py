"""Things that a user should know about a result."""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

# The codes of the notes that put a whole result in doubt, gravest first.
WARNINGS = ("requirement-unmet", "leak", "no-signal", "ranks-only")


@dataclass(frozen=True)
class Note:
    """A remark with a stable `code`, and the `column` that it is about, if any."""

    code: str
    message: str
    column: str | None = None


def gravest_first(notes: Iterable[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: [note.code != code for code in WARNINGS])


def warn_of(notes: Iterable[Note]) -> None:
    """For Python callers, who might not look at a result's notes. Blames the caller's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("riskpath."):
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(f"{note.message} [{note.code}]", stacklevel=level)
