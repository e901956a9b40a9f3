"""A forecast at every size: a low, a middle and a high curve."""

import math
from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats

# How many times the measured size a search for the rows that reach a goal may go.
FARTHEST_SEARCH = 1000


@dataclass(frozen=True, eq=False)
class Band:
    """A forecast at every size: a low, a middle and a high curve, linear in ln(rows)."""

    rows: Floats
    values: Floats
    """(knots, 3): low, middle and high."""
    measured_rows: float
    """The largest size that was measured."""

    def at(self, rows: float) -> tuple[float, float, float]:
        knots = np.log(self.rows)
        low, mid, high = (float(np.interp(math.log(rows), knots, line)) for line in self.values.T)
        return low, mid, high

    def rows_for(self, goal: float) -> tuple[float, float, float]:
        """Where each of the three curves reaches the goal; infinite if not within the search."""
        fewest, likely, most = np.maximum.accumulate(
            [self._crossing(line, goal) for line in self.values.T]
        ).tolist()
        return fewest, likely, most

    def _crossing(self, line: Floats, goal: float) -> float:
        # A lucky dip among the small sizes does not count, if the curve rose again after it.
        above = np.flatnonzero((line > goal) & (self.rows <= self.measured_rows))
        start = int(above[-1]) if len(above) else 0
        reached = np.flatnonzero(line[start:] <= goal) + start
        if not len(reached):
            return math.inf
        if not (end := int(reached[0])):
            return math.ceil(self.rows[0])
        share = (line[end - 1] - goal) / (line[end - 1] - line[end])
        rows = self.rows[end - 1] * (self.rows[end] / self.rows[end - 1]) ** share
        return math.ceil(rows) if rows <= FARTHEST_SEARCH * self.measured_rows else math.inf
