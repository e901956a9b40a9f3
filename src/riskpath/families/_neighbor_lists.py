"""One search for every row's neighbours, from which each fold strikes out the rows it lacks."""

import math
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._model.predictors.nearest import PointIndex
from riskpath._model.predictors.standardizer import Standardizer
from riskpath._numerics.jit import borrowing_kernel

# In standard deviations. A row whose list still runs short gets a search of its own.
_SPARE = 4


@dataclass(frozen=True, eq=False)
class NeighborLists:
    basis: Standardizer
    points: Floats
    nearest: Ints
    """(rows, length): among all the rows, the row itself included."""

    def among(self, rows: Ints, asked: Ints, count: int) -> Ints:
        """(asked, count): where in `rows`, which rise, each asked row's nearest ones are."""
        places = np.full(len(self.points), -1, np.int32)
        places[rows] = np.arange(len(rows))
        found, kept = np.empty((len(asked), count + 1), np.int32), np.empty(len(asked), np.int64)
        _strike_out(self.nearest, asked, places, found, kept)
        if len(short := np.flatnonzero(kept < count)):
            index = PointIndex(self.points[rows])
            found[short, :count] = index.nearest(self.points[asked[short]], count)
        return found[:, :count]


class SharedSearch:
    """It reads no target. The first fit in each process does the search."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._found: dict[int, NeighborLists] = {}

    def lists(self, data: Dataset, count: int, missing: float) -> NeighborLists:
        """Long enough for `count` neighbours to be left when that share of the rows is missing."""
        length = (count + _SPARE * math.sqrt(count * missing)) / (1 - missing)
        length = min(math.ceil(length) + 1, data.rows)
        with self._lock:
            if length not in self._found:
                basis = Standardizer.fit(data)
                points = basis.points(data.features)
                nearest = PointIndex(points).nearest(points, length)
                self._found[length] = NeighborLists(basis, points, nearest)
            return self._found[length]

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedSearch, ()


@borrowing_kernel
def _strike_out(nearest: Ints, asked: Ints, places: Ints, found: Ints, kept: Ints) -> None:
    """`found` has a column to spare, so that the loop need not branch on what it keeps."""
    for slot in range(len(asked)):
        row, count = np.uint64(asked[slot]), 0
        for rank in range(nearest.shape[1]):
            place = places[np.uint64(nearest[row, rank])]
            found[slot, np.uint64(count)] = place
            count += place >= 0
            if count == found.shape[1] - 1:
                break
        kept[slot] = count
