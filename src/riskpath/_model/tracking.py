"""The parts of a model whose requirement tracks: where it starts from, and how it is recentred."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.links import Link
from riskpath._core.path import Predictor
from riskpath._model.expression import Expression, beside
from riskpath._model.parts import (
    Part,
    require,
    require_array,
    require_part,
    require_predictor,
    require_within,
)
from riskpath._model.predictors.additive import AdditivePredictor, Axis, Term
from riskpath._model.spread import Spread

USES = {
    "recall": ("threshold",),
    "specificity": ("threshold",),
    "precision": ("threshold",),
    "answered-error": ("abstention",),
    "coverage": ("set", "interval"),
}


@dataclass(frozen=True, eq=False)
class Tracking(Part):
    """A requirement that is kept by adjusting the model's setting as labels arrive."""

    kind = "tracking"

    metric: str
    level: float
    twins: float
    """The share of the training rows whose features equal another's."""
    recent: Floats
    """(3, rows): the end of the backtest, as the rule that adjusts the setting remembers it."""

    def check(self, columns: int, classes: int) -> None:
        require(self.metric in USES, "the requirement is unknown")
        require(0 < self.level < 1 and 0 <= self.twins <= 1, "the requirement is out of range")
        require_array("recent", self.recent, np.float64, 3, None)


@dataclass(frozen=True, eq=False)
class Recentred(Part):
    """A regression, moved by its recent errors: overall, and in each of the row's categories."""

    kind = "recentred"

    inner: Part
    spread: Spread
    """A row moves in units of its mean reach."""
    categories: Ints
    """For each ordinary column, its number of categories, or 0 for a number."""
    centre: float
    offsets: Floats
    """As `category_slots` numbers them."""

    @property
    def link(self) -> Link:
        return "identity"

    def raw(self, features: Floats) -> Floats:
        return self.moved(features, cast(Predictor, self.inner).raw(features))

    def moved(self, features: Floats, usual: Floats) -> Floats:
        moves = self.centre + self.offsets[category_slots(features, self.categories)].sum(axis=0)
        units = self.spread.reaches(features[:, : len(self.categories)], usual[:, 0]).mean(axis=0)
        return usual + (moves * units)[:, None]

    def exported(self, features: Expression) -> Expression:
        terms, start = [], 0
        for column in np.flatnonzero(self.categories).tolist():
            count = int(self.categories[column])
            offsets = self.offsets[start + np.append(0, np.arange(count + 1)), None]
            terms.append(Term((Axis(column, np.empty(0), count),), offsets))
            start += count + 1
        moves = AdditivePredictor(tuple(terms), np.array([self.centre]), "identity")
        usual, ordinary = self.inner.exported(features), np.arange(len(self.categories))
        units = self.spread.exported(beside([features.take(ordinary), usual])).sum() / 2
        return usual + moves.exported(features) * units

    def check(self, columns: int, classes: int) -> None:
        require_predictor(self.inner, columns, classes)
        require_array("categories", self.categories, np.int64, None)
        require(len(self.categories) <= columns, "the categories are of other columns")
        require_within("categories", self.categories, 0, 2**31)
        require_part(self.spread, Spread, len(self.categories), classes)
        require_array("offsets", self.offsets, np.float64, slot_count(self.categories))
        require(np.isfinite(self.centre), "the centre is no number")


def slot_count(categories: Ints) -> int:
    return int(np.sum(categories + (categories > 0)))


def category_slots(features: Floats, categories: Ints) -> Ints:
    """(columns with categories, rows). A column's first slot is for missing and unseen ones."""
    counts = categories[columns := np.flatnonzero(categories)]
    codes = np.nan_to_num(features[:, columns], nan=-1).clip(-1, counts - 1).astype(np.int64)
    return (codes + np.cumsum(counts + 1) - counts).T
