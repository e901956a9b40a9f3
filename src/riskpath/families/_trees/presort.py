"""Each column's rows in order, sorted once for every fold and every tree."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset

RANK_SHIFT = 32
ROW_MASK = (1 << RANK_SHIFT) - 1
MISSING_RANK = (1 << 31) - 1
UNSEEN_RANK = MISSING_RANK - 1


@dataclass(frozen=True, eq=False)
class Presorted:
    """Entries of (rank << 32 | row), column after column; a category's rank is its code.

    Rows of rank 0 are left out, and the grower infers them from the node's totals. That skips
    the zeros of sparse columns and the commonest category.
    """

    entries: Ints
    starts: Ints


def presort(data: Dataset) -> Presorted:
    columns = [
        _entries(values, is_category)
        for values, is_category in zip(data.features.T.copy(), data.categories > 0, strict=True)
    ]
    return Presorted(np.concatenate(columns), np.cumsum([0, *map(len, columns)], dtype=np.int64))


def _entries(values: Floats, is_category: bool) -> Ints:
    lowest = 0 if is_category else np.fmin.reduce(values)
    rows = np.flatnonzero(values != lowest)
    rows = rows[np.argsort(values[rows])]
    ordered = values[rows]
    present = int(np.searchsorted(ordered, np.nan))
    ranks = np.full(len(rows), MISSING_RANK, np.int64)
    if is_category:
        ranks[:present] = np.where(ordered[:present] < 0, UNSEEN_RANK, ordered[:present])
    elif present:
        ranks[0] = 1
        ranks[1:present] = 1 + np.cumsum(ordered[1:present] != ordered[: present - 1])
    entries = ranks << RANK_SHIFT | rows
    entries.sort()  # ties by row, whatever order the unstable sort left them in
    return entries
