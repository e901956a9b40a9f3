"""Nearest neighbours, by their number."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.capacity import Capacity
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.family import LEFT_OUT, Family, Fit, Path
from riskpath._core.links import decide
from riskpath._core.metric import Metric
from riskpath._core.tally import Tally
from riskpath._model.predictors.nearest import PointIndex
from riskpath._model.predictors.neighbors import NeighborPredictor, WeightedNeighbors
from riskpath._model.predictors.standardizer import Standardizer, standardized_width
from riskpath._numerics.jit import kernel
from riskpath.families._levels import given_or, store_levels
from riskpath.families._limits import too_many_cells
from riskpath.families._neighbor_lists import NeighborLists, SharedSearch

_MOST_NEIGHBORS = 100
# Every row meets every other, so time grows with rows² × (width + a fixed cost).
_MOST_WORK = 5e11
# Past this share, the lists that folds could share would be too long to pay.
_MOST_LEFT_OUT = 0.6


@dataclass(frozen=True, kw_only=True)
class Neighbors(Family):
    """The vote or mean of the k nearest rows, on standardised columns. A level is k."""

    name = "neighbors"
    _level_name = "k"
    _is_costly = True
    _holds_rows = True

    def __post_init__(self) -> None:
        store_levels(self, whole=True, falling=True)

    def _plan(self, shape: Shape) -> Array:
        return given_or(self, np.arange(min(_MOST_NEIGHBORS, max(1, shape.rows // 2)), 0, -1))

    def _offers(self, shape: Shape) -> set[str]:
        return {"dimension", "description", LEFT_OUT}

    def _takes_weights(self) -> bool:
        return True

    def _obstacle(self, shape: Shape) -> str | None:
        return too_many_cells(shape)

    def _reluctance(self, shape: Shape) -> str | None:
        if shape.rows**2 * (standardized_width(shape) + 20) > _MOST_WORK:
            return "comparing every row with every other would be slow"
        return None

    def _is_richest(self, level: float, shape: Shape) -> bool:
        return level == 1

    def _prepare(self, data: Dataset) -> SharedSearch | None:
        """With times, later rows have no say even in the scales of an earlier fit."""
        return SharedSearch() if data.times is None and data.weights is None else None

    def _fit(self, fit: Fit) -> Path:
        if fit.prepared is not None and 0 < fit.most_left_out <= _MOST_LEFT_OUT:
            return _from_shared_search(fit)
        data = fit.training()
        basis = Standardizer.fit(data)
        counts = np.minimum(fit.levels, data.rows)
        points = basis.points(data.features)
        parts = basis, points, data.targets, data.classes, int(counts[0])
        if data.weights is None:
            return _NeighborPath(fit.levels, counts, NeighborPredictor(*parts))
        return _WeightedPath(fit.levels, counts, WeightedNeighbors(*parts, data.weights))


def _from_shared_search(fit: Fit) -> Path:
    """As in leave-one-out, the columns are standardised once, on all the training rows."""
    data, rows = fit.data, slice(None) if fit.rows is None else fit.rows
    lists: NeighborLists = fit.prepared.lists(data, int(fit.levels[0]), fit.most_left_out)
    targets = data.targets[rows]
    counts = np.minimum(fit.levels, len(targets))
    widest = NeighborPredictor(
        lists.basis, lists.points[rows], targets, data.classes, int(counts[0])
    )
    path = _NeighborPath(fit.levels, counts, widest)
    if fit.rows is None:
        path.own_nearest = lists.nearest[:, : widest.k + 1]
    elif fit.held_out is not None:
        path.held_out_nearest = lists.among(fit.rows, fit.held_out, widest.k)
    return path


class _NeighborPath(Path):
    block_cells = 1 << 16
    # What a shared search found, for the training rows or for those that `probe` is given.
    own_nearest: Ints | None = None
    held_out_nearest: Ints | None = None

    def __init__(self, levels: Ints, counts: Ints, widest: NeighborPredictor) -> None:
        self.levels, self.counts, self.widest = levels, counts, widest
        self.link, self.outputs = widest.link, max(1, widest.classes)

    def raw(self, features: Floats) -> Floats:
        votes = self.widest.votes(features)
        return np.stack([self.raw_at(features, index, votes) for index in range(len(self.levels))])

    def predict(self, features: Floats) -> Array:
        return self._running(self.widest.votes(features))

    def tally(self, data: Dataset, loss: Metric) -> Tally:
        return self._tally_votes(data, loss, self.widest.votes(data.features))

    def own_tallies(
        self, data: Dataset, loss: Metric, leave_out: bool
    ) -> tuple[Tally, Tally | None]:
        if not leave_out:
            nearest = self._nearest_with_one_more()[:, : self.widest.k]
            return self._tally_votes(data, loss, self.widest.votes_of(nearest)), None
        return self._tally_votes(data, loss, self._own_votes[0]), self._tally_votes(
            data, loss, self._own_votes[1]
        )

    def left_out(self, data: Dataset, rows: slice, levels: slice = slice(None)) -> Floats:
        """With the standardisation held fixed."""
        votes = self._own_votes[1][rows]
        return np.stack(
            [self.raw_at(votes, index, votes) for index in range(len(self.levels))[levels]]
        )

    def probe(self, data: Dataset, loss: Metric) -> tuple[Tally, Array]:
        nearest, self.held_out_nearest = self.held_out_nearest, None
        if nearest is None:
            nearest = self.widest.nearest(data.features)
        votes = self.widest.votes_of(nearest)
        return self._tally_votes(data, loss, votes), votes

    def raw_at(self, features: Floats, index: int, remembered: Any) -> Floats:
        votes = self.widest.votes(features) if remembered is None else remembered
        return self.predictor(index).combine(votes[:, : self.counts[index]])

    def predictor(self, index: int) -> NeighborPredictor:
        return replace(self.widest, k=int(self.counts[index]))

    def params(self, index: int) -> dict[str, Any]:
        return {"k": int(self.counts[index])}

    def capacity(self, data: Dataset) -> Capacity:
        neighborhoods = data.rows / self.counts
        return Capacity.of_parameters(neighborhoods * max(1, data.classes - 1), data.rows)

    @cached_property
    def _own_votes(self) -> tuple[Array, Array]:
        """The training rows' neighbours' targets, with each row itself and without it."""
        nearest, others = self._own_neighbors()
        return self.widest.votes_of(nearest), self.widest.votes_of(others)

    def _nearest_with_one_more(self) -> Ints:
        if self.own_nearest is not None:
            return self.own_nearest
        points = self.widest.points
        return PointIndex(points).nearest(points, min(self.widest.k + 1, len(points)))

    def _own_neighbors(self) -> tuple[Ints, Ints]:
        widest, rows, nearest = self.widest, len(self.widest.points), self._nearest_with_one_more()
        is_other = nearest != np.arange(rows)[:, None]
        is_other[is_other.all(axis=1), -1] = False  # crowded out by its own copies
        others = nearest[is_other].reshape(rows, -1)
        if widest.k == rows:  # one neighbour short: the farthest counts twice
            others = np.hstack([others, nearest[:, -1:]])
        return nearest[:, : widest.k], others

    def _tally_votes(self, data: Dataset, loss: Metric, votes: Array) -> Tally:
        return self._tally_blocks(data, loss, lambda rows: self._running(votes[rows]))

    def _running(self, votes: Array) -> Array:
        """Every level's prediction, from one pass along each row's neighbours."""
        answers = np.empty_like(votes)
        if self.widest.classes:
            _running_leaders(votes, self.widest.classes, answers)
        else:
            _running_means(votes, answers)
        return answers.T[self.counts - 1]


class _WeightedPath(_NeighborPath):
    """Weighted rows are tallied from raw outputs, so it needs no shortcuts of its own."""

    widest: WeightedNeighbors

    def raw(self, features: Floats) -> Floats:
        return self._means(self.widest.nearest(features), slice(None))

    def predict(self, features: Floats) -> Array:
        return decide(self.raw(features), self.link)

    def left_out(self, data: Dataset, rows: slice, levels: slice = slice(None)) -> Floats:
        return self._means(self._others[rows], levels)

    def raw_at(self, features: Floats, index: int, remembered: Any) -> Floats:
        return self.predictor(index).raw(features)

    @cached_property
    def _others(self) -> Ints:
        return self._own_neighbors()[1]

    def _means(self, nearest: Ints, levels: slice) -> Floats:
        return np.stack([self.widest.among(nearest[:, :count]) for count in self.counts[levels]])


@kernel
def _running_means(votes: Floats, means: Floats) -> None:
    for row in range(len(votes)):
        total = 0.0
        for slot in range(votes.shape[1]):
            total += votes[row, slot]
            means[row, slot] = total / (slot + 1)


@kernel
def _running_leaders(votes: Ints, classes: int, leaders: Ints) -> None:
    """The class ahead after each further neighbour; a tie goes to the first class."""
    counts = np.empty(classes, np.int64)
    for row in range(len(votes)):
        for label in range(classes):
            counts[label] = 0
        # Count and reversed class in one word, so that a plain maximum decides.
        best = 0
        for slot in range(votes.shape[1]):
            vote = votes[row, slot]
            counts[np.uint64(vote)] += 1
            best = max(best, (counts[np.uint64(vote)] << 32) - vote)
            leaders[row, slot] = -best & 0x7FFFFFFF
