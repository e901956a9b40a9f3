"""The training rows as families and rules see them: plain arrays, with no names."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.objectives import Objective, usual_objective
from riskpath._core.splitters import ByGroup, Forward, ForwardByGroup, Shuffled, Splitter

UNSEEN_CATEGORY = -1.0


@dataclass(frozen=True)
class TextSpan:
    """Where a text lies among the features. Texts are packed after all the ordinary columns."""

    column: int
    """The ordinary column that goes with it: its length, or its category."""
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Shape:
    """All that a family may know when it plans its levels."""

    rows: int
    categories: Ints
    """For each column, its number of categories, or 0 for a number."""
    objective: Objective
    offered_columns: int
    """The columns that there could have been: bounds pay for that choice too."""
    texts: tuple[TextSpan, ...] = ()
    monotone: Ints | None = None

    @property
    def columns(self) -> int:
        return len(self.categories)

    @property
    def classes(self) -> int:
        return self.objective.classes


@dataclass(frozen=True, eq=False)
class Dataset:
    features: Floats
    """(rows, columns) float64: numbers or category codes, NaN where missing. Then any `texts`."""
    targets: Array
    """Class codes (int64) or values (float64)."""
    categories: Ints
    classes: int
    """0 for regression."""
    offered_columns: int
    groups: Ints | None = None
    """Rows that must stay together in a fold share a number."""
    independent: bool = True
    """Whether the rows may be taken as independent draws, as every bound needs."""
    times: Floats | None = None
    """Each row's time, if a model may be scored on later rows only. Dates count in days."""
    reading_nats: float = 0.0
    """What a bound on these rows must pay because their readings were learned from them."""
    weights: Floats | None = None
    """How much each row counts: positive, with a mean of 1 until some rows are taken."""
    has_own_groups: bool = False
    """Whether the user gave the groups. Otherwise they only keep copied rows together."""
    texts: tuple[TextSpan, ...] = ()
    """Only the families that read text are given these, and the features that hold them."""
    fitted_by: Objective | None = None
    """The objective that the metric asks for; None for the usual one."""
    monotone: Ints | None = None
    """For each column, 1 if the raw output may only rise with it, -1 if only fall, or else 0."""
    exposure: int | None = None
    """The column that predictions are proportional to. Families get rates and weights instead."""
    gap: float = 0.0
    """How long after its time a row's target arrives."""
    times_are_dates: bool = False
    time_column: int | None = None
    """The column that holds the times, if new rows will bring theirs."""

    @property
    def objective(self) -> Objective:
        return self.fitted_by or usual_objective(self.classes)

    @property
    def splitter(self) -> Splitter:
        """The splitter that the groups and times call for. Rows of one time are in no order."""
        if self.times is not None and np.ptp(self.times):
            if self.groups is not None and self.has_own_groups:
                return ForwardByGroup(self.times, self.groups, gap=self.gap)
            return Forward(self.times, gap=self.gap)
        strata = self.objective.strata(self.targets)
        return Shuffled(strata) if self.groups is None else ByGroup(strata, self.groups)

    @cached_property
    def shape(self) -> Shape:
        columns, offered = self.categories, self.offered_columns
        return Shape(self.rows, columns, self.objective, offered, self.texts, self.monotone)

    @property
    def without_texts(self) -> "Dataset":
        return self._ordinary if self.texts else self

    @cached_property
    def _ordinary(self) -> "Dataset":
        return replace(self, features=self.features[:, : len(self.categories)].copy(), texts=())

    @property
    def rows(self) -> int:
        return len(self.targets)

    def take(self, rows: Ints | None) -> "Dataset":
        """The given rows; all of them for None."""
        if rows is None:
            return self
        return replace(
            self,
            features=np.take(self.features, rows, axis=0),
            targets=self.targets[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            weights=self.weights_of(rows),
        )

    def weights_of(self, rows: Ints | slice) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def reweighted(self) -> "Dataset":
        """The same rows, with weights whose mean is 1 again."""
        weights = self.weights
        return self if weights is None else replace(self, weights=weights / weights.mean())
