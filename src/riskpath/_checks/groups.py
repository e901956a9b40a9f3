"""A column that looks like a patient or customer with several rows."""

import numpy as np

from riskpath._checks.names import names_a_key, names_an_entity
from riskpath._checks.ranks import middle_ranks
from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.notes import Note
from riskpath._core.table import Column, Table
from riskpath._core.text import quoted

_FEWEST_NAMED, _FEWEST_UNNAMED = 8, 15
_MOST_ROWS_EACH = 100
_MOST_PAIRS, _FEWEST_PAIRS = 500, 15
_MOST_COLUMNS = 30
_MOST_TRIALS = 50


def likely_group(table: Table, rows: Ints, data: Dataset, distinct: Ints) -> Column | None:
    """`data` holds the table's `rows`; `distinct` lists those of them that are not copies."""
    trials, in_order = 0, table.in_order(rows)
    for column in sorted(table.columns, key=lambda each: not names_an_entity(each.name)):
        head = column.values[rows[:50]]
        if column.kind in ("date", "text") or (head != np.rint(head))[head == head].any():
            continue
        counts = np.unique(column.take(in_order).present(), return_counts=True)[1]
        in_company = counts[counts > 1].sum()
        if in_company < 0.2 * len(rows) or counts.max() > len(rows) / 4:
            continue
        column = column.take(rows)
        if names_an_entity(column.name) and len(counts) >= _FEWEST_NAMED:
            return column
        if len(counts) < max(_FEWEST_UNNAMED, len(rows) / _MOST_ROWS_EACH):
            continue
        if names_a_key(column.name) and len(counts) >= len(rows) / 20:
            return column
        if _binds_rows(column.values, distinct[~column.missing()[distinct]], data):
            return column
        if (trials := trials + 1) == _MOST_TRIALS:
            break
    return None


def group_notes(column: Column | None) -> list[Note]:
    if column is None:
        return []
    name, count = quoted(column.name), len(np.unique(column.values[~column.missing()]))
    message = (
        f"Column {name} looks like a patient, customer or the like: {len(column.values):,} "
        f"training rows share {count:,} values. If the model is for new ones, splitting their "
        f"rows flatters it: pass --group {name} (groups=)."
    )
    return [Note("groups", message, column.name)]


def _binds_rows(values: Array, rows: Ints, data: Dataset) -> bool:
    """Whether rows with one value are far more alike than rows with the next value.

    Comparing with the next value, not with any, clears a measurement that others merely follow.
    """
    order = rows[np.argsort(values[rows], kind="stable")]
    is_same = values[order[1:]] == values[order[:-1]]
    same, next_ = _spread(is_same), _spread(~is_same)
    if min(len(same), len(next_)) < _FEWEST_PAIRS:
        return False
    at = np.concatenate([same, next_])
    pairs = np.concatenate([order[at], order[at + 1]])
    cells = np.column_stack([data.features[pairs, :_MOST_COLUMNS], data.targets[pairs]])
    is_coded = np.append(data.categories[:_MOST_COLUMNS], data.classes) > 0
    gaps = _gaps(middle_ranks(cells), is_coded)
    within, between = gaps[: len(same)].mean(axis=0), gaps[len(same) :].mean(axis=0)
    varies = between > 0.1
    bound = np.count_nonzero(varies & (within < 0.4 * between))
    # A category is among the columns itself, and binds itself.
    return bool(bound >= max(3, np.count_nonzero(varies) / 2))


def _spread(is_wanted: Bools) -> Ints:
    wanted = np.flatnonzero(is_wanted)
    return wanted[:: 1 + len(wanted) // _MOST_PAIRS]


def _gaps(ranks: Floats, is_coded: Bools) -> Floats:
    first, second = np.split(ranks, 2)
    return np.where(is_coded, first != second, np.abs(first - second))
