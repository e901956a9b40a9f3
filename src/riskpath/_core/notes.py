"""Things that a user should know about a result."""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from riskpath._core.text import quoted

# The codes of the notes that put a whole result in doubt, gravest first.
WARNINGS = (
    "requirement-unmet",
    "checks-unproved",
    "leak",
    "no-signal",
    "ranks-only",
    "scores-reversed",
)
_REMEDIES = {
    "copies": "Remove the copies.",
    "selective-labels": "Label a random sample of the rows, and use only that.",
    "oversampled": "Remove the copies, and use --loss balanced-error or --cost for a rare class.",
}
_DOUBTS, _WITHHELD = ("time-order", "groups", *_REMEDIES), "No certificate:"
_VOUCHING = (
    "If new rows will be drawn just as these were, say so with --independent (independent=True)."
)


@dataclass(frozen=True)
class Note:
    """A remark with a stable `code`, and the `column` that it is about, if any."""

    code: str
    message: str
    column: str | None = None


def is_warning(note: Note) -> bool:
    """Whether it puts a whole result in doubt, or says why a certificate is withheld."""
    return note.code in WARNINGS or (note.code in _DOUBTS and note.message.startswith(_WITHHELD))


@dataclass(frozen=True)
class Doubt:
    """A sign that rows are not the independent draws that a certificate assumes."""

    code: str
    finding: str
    """A clause, such as "the rows drift over 'week'"."""
    column: str | None
    matters: bool = True
    """False if only the table's layout suggests it, and the rows show no harm."""

    def note(self, *, withholds: bool) -> Note:
        column = "COL" if self.column is None else quoted(self.column)
        time, group = (column if self.code == code else "COL" for code in ("time-order", "groups"))
        remedy = _REMEDIES.get(self.code) or (
            f"For a model of later rows, select with --time {time} (time=); for one of new "
            f"groups, pass --group {group} (groups=)."
        )
        finding = self.finding[0].upper() + self.finding[1:]
        if withholds:
            message = f"{_WITHHELD} {self.finding}. {remedy} {_VOUCHING}"
        elif self.matters:
            message = f"{finding}, so a score on held-out rows may flatter. {remedy}"
        else:
            message = f"{finding}, though no harm from that shows in them. {remedy}"
        return Note(self.code, message, self.column)


def gravest_first(notes: Iterable[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: [note.code != code for code in WARNINGS])


def warn_of(notes: Iterable[Note]) -> None:
    """For Python callers, who might not look at a result's notes. Blames the caller's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("riskpath."):
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(f"{note.message} [{note.code}]", stacklevel=level)
