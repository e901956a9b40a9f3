"""Values that a model can do little with: infinities, and classes with hardly a row."""

from collections.abc import Sequence

import numpy as np

from riskpath._core.arrays import Ints
from riskpath._core.notes import Note
from riskpath._core.table import LARGEST_NUMBER, Label, Table
from riskpath._core.text import counted, listed, quoted

_RARE = 2


def infinite_notes(table: Table, rows: Ints | slice) -> list[Note]:
    return [
        Note(
            "infinite",
            f"Column {quoted(column.name)} is infinite or beyond ±{LARGEST_NUMBER:g} in "
            f"{counted(count, 'training row')}; such values count as missing.",
            column.name,
        )
        for column in table.columns
        if not column.is_coded
        and (count := int(np.count_nonzero(np.abs(column.values[rows]) > LARGEST_NUMBER)))
    ]


def rare_class_notes(name: str, classes: Sequence[Label], targets: Ints) -> list[Note]:
    if not classes:
        return []
    rare = [classes[code] for code in np.flatnonzero(np.bincount(targets) <= _RARE).tolist()]
    if not rare:
        return []
    subject = "The class {} has" if len(rare) == 1 else "The classes {} each have"
    message = (
        f"{subject.format(listed(rare, most=10))} only one or two training rows, too few to "
        "learn from. Look for a misspelling, or add rows."
    )
    return [Note("rare-class", message, name)]


def unlearnt_class_notes(name: str, unlearnt: Sequence[Label]) -> list[Note]:
    """For classes that turn up only among the rows that a model is scored on."""
    message = (
        f"No training row has the class {listed(unlearnt, most=10)}, so the model never predicts "
        "it, and its rows count as mistakes. Look for a misspelling, or add rows."
    )
    return [Note("rare-class", message, name)] if unlearnt else []
