"""Columns as bytes: each value's place among its column's quantiles."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints

_BINS = 224
NO_CUT = 255


@dataclass(frozen=True, eq=False)
class Bins:
    edges: Floats
    """(columns, 256): a value is in a later bin than b if it is above `edges[column, b]`."""
    last: Ints
    """Each column's last bin."""
    fills: Floats
    """What a missing value counts as: the median, or NaN, for bin 0, if training had any."""
    shifts: Ints
    """How many bits to drop so that a few bins remain. Missing values then still lie apart."""

    @classmethod
    def fit(cls, columns: Floats, few: int) -> "Bins":
        edges = np.full((len(columns), NO_CUT + 1), np.inf)
        last, shifts = np.zeros((2, len(columns)), np.int64)
        fills = np.full(len(columns), np.nan)
        for at, values in enumerate(columns):
            ordered = np.sort(values[values == values])
            cuts = _cuts(ordered)
            shifts[at] = (len(cuts) // few).bit_length()
            gap = 0 if len(ordered) == len(values) else 1 << shifts[at]
            edges[at, :gap], edges[at, gap : gap + len(cuts)] = -np.inf, cuts
            last[at] = gap + len(cuts)
            if not gap:
                fills[at] = ordered[len(ordered) // 2]
        return cls(edges, last, fills, shifts)

    def of(self, columns: Floats) -> Array:
        out = np.empty(columns.shape, np.uint8)
        for at, (values, fill) in enumerate(zip(columns, self.fills, strict=True)):
            filled = np.where(values == values, values, fill if fill == fill else -np.inf)
            out[at] = np.searchsorted(self.edges[at, : self.last[at]], filled)
        return out


def _cuts(ordered: Floats) -> Floats:
    """Bin edges between all distinct values or, if those are too many, just above quantiles."""
    above = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    if len(above) >= _BINS:
        wanted = np.arange(1, _BINS) * len(ordered) // _BINS
        above = above[np.unique(np.searchsorted(above[:-1], wanted))]
    low, high = ordered[above - 1], ordered[above]
    return np.where(low / 2 + high / 2 < high, np.maximum(low / 2 + high / 2, low), low)
