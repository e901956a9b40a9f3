"""Losses summed over rows, for every level of a path at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats


@dataclass(frozen=True)
class Tally:
    """For each level, the sum of some rows' losses and of their squares."""

    rows: float
    sums: Floats
    squares: Floats
    brier: Floats | None = None
    """The sum of squared errors of the class probabilities, where those are smooth."""
    twice_weighted: "Tally | None" = None
    """The same with the weights squared, for the standard error of a weighted mean."""
    free_energy: Floats | None = None
    """Heuristic: each level's, if the losses are of cavities that have one."""

    @classmethod
    def of(cls, losses: Floats, weights: Floats | None = None) -> "Tally":
        """`losses` is (levels, rows). With weights, `rows` is their total."""
        with np.errstate(over="ignore"):
            if weights is None:
                return cls(losses.shape[1], losses.sum(axis=1), np.vecdot(losses, losses))
            squares = losses**2
            twice = cls(float(weights @ weights), losses @ weights**2, squares @ weights**2)
            return cls(float(weights.sum()), losses @ weights, squares @ weights, None, twice)

    @classmethod
    def of_levels(cls, parts: Sequence["Tally"]) -> "Tally":
        """Joins the tallies of successive levels on the same rows."""
        sums = np.concatenate([part.sums for part in parts])
        squares = np.concatenate([part.squares for part in parts])
        briers = [part.brier for part in parts if part.brier is not None]
        return cls(parts[0].rows, sums, squares, np.concatenate(briers) if briers else None)

    def __add__(self, other: "Tally") -> "Tally":
        brier = None if self.brier is None or other.brier is None else self.brier + other.brier
        sums, squares = self.sums + other.sums, self.squares + other.squares
        twice = None
        if self.twice_weighted or other.twice_weighted:
            twice = (self.twice_weighted or self) + (other.twice_weighted or other)
        return Tally(self.rows + other.rows, sums, squares, brier, twice)

    @property
    def mean(self) -> Floats:
        return self.sums / self.rows

    @property
    def variance(self) -> Floats:
        """Divided by `rows`, it is the variance of the mean."""
        if (twice := self.twice_weighted) is None:
            return np.maximum(self.squares / self.rows - self.mean**2, 0)
        around_mean = twice.squares - self.mean * (2 * twice.sums - self.mean * twice.rows)
        return np.maximum(around_mean / self.rows, 0)
