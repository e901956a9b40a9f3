"""A predictor that averages the targets of the nearest training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.links import Link, share_link
from riskpath._model.parts import Part, require, require_array, require_part, require_within
from riskpath._model.predictors.nearest import PointIndex
from riskpath._model.predictors.standardizer import FARTHEST, Standardizer


@dataclass(frozen=True, eq=False)
class NeighborPredictor(Part):
    kind = "neighbors"
    holds_training_rows = True

    basis: Standardizer
    points: Floats
    targets: Array
    classes: int
    k: int

    @property
    def link(self) -> Link:
        return share_link(self.classes)

    def votes(self, features: Floats) -> Array:
        """(rows, k): the neighbours' targets, nearest first."""
        return self.votes_of(self.nearest(features))

    def votes_of(self, nearest: Ints) -> Array:
        compact = self.targets.astype(np.int32) if self.classes else self.targets
        return compact.take(nearest)

    def nearest(self, features: Floats) -> Ints:
        return self._index.nearest(self.basis.points(features), self.k)

    @cached_property
    def _index(self) -> PointIndex:
        return PointIndex(self.points)

    def raw(self, features: Floats) -> Floats:
        return self.combine(self.votes(features))

    def combine(self, votes: Array) -> Floats:
        if not self.classes:
            return votes.mean(axis=1, keepdims=True)
        cells = votes + self.classes * np.arange(len(votes))[:, None]
        counts = np.bincount(cells.ravel(), minlength=len(votes) * self.classes)
        return counts.reshape(-1, self.classes) / self.k

    def check(self, columns: int, classes: int) -> None:
        require_part(self.basis, Standardizer, columns, classes)
        require(type(self.classes) is int and self.classes == classes, "the classes differ")
        require_array("points", self.points, np.float32, None, self.basis.width)
        require_within("points", self.points, -FARTHEST, FARTHEST)
        require(type(self.k) is int and 1 <= self.k <= len(self.points), "k is out of range")
        require_array("targets", self.targets, np.int64 if classes else float, len(self.points))
        if classes:
            require_within("targets", self.targets, 0, classes)


@dataclass(frozen=True, eq=False)
class WeightedNeighbors(NeighborPredictor):
    """Each of the k nearest rows has a say in proportion to its weight."""

    kind = "weighted-neighbors"

    weights: Floats

    def raw(self, features: Floats) -> Floats:
        return self.among(self.nearest(features))

    def among(self, nearest: Ints) -> Floats:
        votes, says = self.targets[nearest], self.weights[nearest]
        says /= says.sum(axis=1, keepdims=True)
        if not self.classes:
            return np.vecdot(votes, says)[:, None]
        cells = votes + self.classes * np.arange(len(votes))[:, None]
        shares: Array = np.bincount(cells.ravel(), says.ravel(), len(votes) * self.classes)
        return shares.reshape(-1, self.classes)

    def check(self, columns: int, classes: int) -> None:
        super().check(columns, classes)
        require_array("weights", self.weights, np.float64, len(self.points))
        require(((self.weights > 0) & (self.weights < 1e100)).all(), "a weight is out of range")
