"""Dividing columns into cells, and the curves over those cells that a fit expects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._model.predictors.additive import MISSING_CELL, Axis

# No cell of numbers is about fewer rows, so that a file shows no single row.
FEWEST_ROWS = 3
_POWERS_OF_TEN = 10.0 ** np.arange(23)
# Beside a random walk whose variance grows by 1 from a column's one end to the other.
_MISSING_VARIANCE, _CATEGORY_VARIANCE, _CONSTANT_VARIANCE = 0.1, 0.3, 0.003


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    axis: Axis
    cells: Ints
    """Each training row's."""
    places: Floats | None
    """Where each cell of numbers lies, from 0 to 1; None for categories."""

    @classmethod
    def of(cls, data: Dataset, column: int, most: int, most_categories: int) -> "BinnedColumn":
        """About `most` cells for a number, and a cell for each of the commonest categories."""
        if categories := int(data.categories[column]):
            axis = Axis(column, np.empty(0), min(categories, most_categories))
            return cls(axis, axis.cells(data.features), None)
        ordered = np.sort(data.features[:, column])
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
        if not len(ordered):
            ordered = np.zeros(1)
        places = _places(ordered)
        starts = _starts(ordered, places, most)
        axis = Axis(column, round_between(ordered[starts - 1], ordered[starts]), 0)
        bounds = np.r_[0, starts, len(ordered)]
        means = np.add.reduceat(places, bounds[:-1]) / np.diff(bounds)
        return cls(axis, axis.cells(data.features), means)

    @property
    def is_number(self) -> bool:
        return self.places is not None

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.cells, minlength=self.axis.size)

    @cached_property
    def curves(self) -> Floats:
        """(cells, curves). Their sum with independent standard weights is the prior.

        Over numbers that is a random walk, and over categories it is independent noise.
        """
        is_common = self.counts >= FEWEST_ROWS
        if self.places is None:
            return np.eye(self.axis.size)[:, is_common] * np.sqrt(_CATEGORY_VARIANCE)
        steps = np.tri(len(self.places), k=-1)[:, :-1] * np.sqrt(np.diff(self.places).clip(0))
        shares = self.counts[1:] / max(self.counts[1:].sum(), 1)
        walk = np.vstack([np.zeros(steps.shape[1]), steps - shares @ steps])
        if is_common[MISSING_CELL]:
            return np.c_[walk, np.eye(self.axis.size, 1) * np.sqrt(_MISSING_VARIANCE)]
        return walk

    @cached_property
    def principal_curves(self) -> tuple[Floats, Floats]:
        """A constant and the `curves`, turned so that a few matter most; and how much each does."""
        curves = np.c_[np.full(self.axis.size, np.sqrt(_CONSTANT_VARIANCE)), self.curves]
        variances, turn = np.linalg.eigh(curves.T * np.sqrt(self.counts) @ curves)
        return curves @ turn, variances


def _places(ordered: Floats) -> Floats:
    """Halfway between each value's rank and its size, so that both crowds and tails get cells."""
    ranks = (np.searchsorted(ordered, ordered) + np.searchsorted(ordered, ordered, "right")) / 2
    trimmed = min(FEWEST_ROWS, len(ordered) // 4)
    low, high = ordered[trimmed], ordered[-1 - trimmed]
    sizes = (ordered.clip(low, high) - low) / (high - low or 1)
    return (ranks / len(ordered) + sizes) / 2


def _starts(ordered: Floats, places: Floats, most: int) -> Ints:
    """Where in `ordered` each cell but the first begins."""
    starts = np.flatnonzero(np.nextafter(ordered[:-1], np.inf) < ordered[1:]) + 1
    if len(starts) >= most:
        cells = (places * most).astype(np.int64)
        starts = starts[cells[starts] > cells[starts - 1]]
    kept = [0]
    for start in starts.tolist():
        if kept[-1] + FEWEST_ROWS <= start <= len(ordered) - FEWEST_ROWS:
            kept.append(start)
    return np.array(kept[1:], np.int64)


def round_between(low: Floats, high: Floats) -> Floats:
    """A number of few digits strictly between each two, which is thus no row's value."""
    middle, powers = (low / 2 + high / 2)[:, None], _POWERS_OF_TEN
    rounded = np.hstack(
        [np.rint(middle / powers[::-1]) * powers[::-1], np.rint(middle * powers) / powers, middle]
    )
    fits = (low[:, None] < rounded) & (rounded < high[:, None])
    return rounded[np.arange(len(low)), fits.argmax(axis=1)] + 0.0


def product_curves(first: BinnedColumn, second: BinnedColumn, count: int) -> Floats:
    """(cells of the pair, count): the products of the two columns' curves that matter most."""
    (down, down_sizes), (across, across_sizes) = first.principal_curves, second.principal_curves
    order = np.argsort(-np.outer(down_sizes, across_sizes), axis=None, kind="stable")[:count]
    downs, acrosses = np.divmod(order, len(across_sizes))
    return (down[:, None, downs] * across[None, :, acrosses]).reshape(-1, len(order))
