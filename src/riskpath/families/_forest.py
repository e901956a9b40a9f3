"""Random forests, by leaf size."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import require_share, require_whole
from riskpath._core.family import GROUP_LEFT_OUT, LEFT_OUT, Family, Fit, Path
from riskpath._core.links import share_link
from riskpath._core.metric import Metric
from riskpath._core.progress import reporting
from riskpath._core.tally import Tally
from riskpath._model.predictors.trees import TreeEnsemble
from riskpath.families._levels import given_or, store_levels
from riskpath.families._trees.grower import grow_tree
from riskpath.families._trees.joining import mean_of_trees
from riskpath.families._trees.nested import NestedTree
from riskpath.families._trees.presort import Presorted, presort

# Large tables get larger leaves, so that a forest stays within some tens of megabytes.
_MOST_LEAVES = 5000
_MOST_CELLS_UNASKED = 3_000_000
_MOST_SCORES = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Forest(Family):
    """The mean of `trees` trees, each grown on a bootstrap sample and scored on the other rows.

    A level is the leaf size: a node with no more rows than that is not split. Each split tries
    `column_share` of the columns; None means their square root, or for regression a third.
    """

    name = "forest"
    _level_name = "leaf size"
    _is_costly = True

    trees: int = 100
    column_share: float | None = None

    def __post_init__(self) -> None:
        store_levels(self, whole=True, falling=True)
        require_whole("trees", self.trees, least=1, most=10_000)
        if self.column_share not in (None, 1):
            require_share("column_share, unless it is 1,", self.column_share)

    def _plan(self, shape: Shape) -> Array:
        least = self._least_leaf(shape)
        sizes = least * 3 ** np.arange(5)
        return given_or(self, sizes[sizes <= max(least, shape.rows // 4)][::-1].copy())

    def _offers(self, shape: Shape) -> set[str]:
        return {LEFT_OUT, GROUP_LEFT_OUT}

    def _takes_weights(self) -> bool:
        return True

    def _obstacle(self, shape: Shape) -> str | None:
        if shape.rows * len(self._plan(shape)) * max(1, shape.classes) > _MOST_SCORES:
            return "its out-of-bag scores for so many rows and classes would not fit in memory"
        return None

    def _reluctance(self, shape: Shape) -> str | None:
        is_slow = shape.rows * shape.columns > _MOST_CELLS_UNASKED
        return "it would be slow on so large a table" if is_slow else None

    def _is_richest(self, level: float, shape: Shape) -> bool:
        return level == 1

    def _prepare(self, data: Dataset) -> Presorted:
        return presort(data)

    def _least_leaf(self, shape: Shape) -> int:
        return math.ceil(shape.rows / _MOST_LEAVES)

    def _tried_columns(self, shape: Shape) -> int:
        if self.column_share is None:
            return max(1, math.isqrt(shape.columns) if shape.classes else shape.columns // 3)
        return max(1, round(self.column_share * shape.columns))

    def _fit(self, fit: Fit) -> Path:
        data, tried = fit.data, self._tried_columns(fit.data.shape)
        rows = np.arange(data.rows) if fit.rows is None else fit.rows
        # Groups are drawn whole, so that no row is scored by a tree that saw its group.
        _, unit_of = np.unique(
            rows if data.groups is None else data.groups[rows], return_inverse=True
        )
        units = int(unit_of.max()) + 1
        path = _ForestPath(fit.levels, data, {"trees": self.trees, "tried_columns": tried})
        for _ in reporting(range(self.trees)):
            drawn = np.bincount(fit.rng.integers(units, size=units), minlength=units)
            counts: Array = np.bincount(rows, drawn[unit_of], data.rows)
            seed, least = int(fit.rng.integers(2**63)), int(fit.levels[-1])
            grown = grow_tree(
                data, fit.prepared, counts, leaf_size=least, tried_columns=tried, seed=seed
            )
            path.trees.append(grown.nested_by_weight(fit.levels))
            if fit.rows is None:
                path.score_last_tree(data, counts == 0)
        return path


class _ForestPath(Path):
    def __init__(self, levels: Ints, data: Dataset, settings: dict[str, int]) -> None:
        self.levels, self.settings = levels, settings
        self.link, self.outputs = share_link(data.classes), max(1, data.classes)
        self.trees: list[NestedTree] = []
        # For each row, the trees that drew it and those that did not. Pages cost only once used.
        self.sums = np.zeros((data.rows, 2, len(levels), self.outputs))
        self.absences = np.zeros(data.rows)

    def score_last_tree(self, data: Dataset, is_out_of_bag: Array) -> None:
        slots = 2 * np.arange(data.rows) + is_out_of_bag
        self.trees[-1].add_to(data.features, slots, self.sums.reshape(-1, *self.sums.shape[2:]))
        self.absences += is_out_of_bag

    def raw(self, features: Floats) -> Floats:
        out, slots = np.zeros((len(features), *self.sums.shape[2:])), np.arange(len(features))
        for tree in self.trees:
            tree.add_to(features, slots, out)
        return out.transpose(1, 0, 2) / len(self.trees)

    def own_tallies(
        self, data: Dataset, loss: Metric, leave_out: bool
    ) -> tuple[Tally, Tally | None]:
        def fitted(rows: slice) -> Array:
            raw = self.sums[rows].sum(axis=1).transpose(1, 0, 2) / len(self.trees)
            return loss.decide(raw, self.link)

        left_out = self.tally_raw(data, loss, left_out=True) if leave_out else None
        return self._tally_blocks(data, loss, fitted), left_out

    def left_out(self, data: Dataset, rows: slice, levels: slice = slice(None)) -> Floats:
        """A row that every tree drew gets the mean of all rows."""
        absences = self.absences[rows, None]
        out = self.sums[rows, 1, levels].transpose(1, 0, 2) / np.maximum(absences, 1)
        out[:, absences[:, 0] == 0] = self.trees[0].values[0]
        return out

    def predictor(self, index: int) -> TreeEnsemble:
        return mean_of_trees(self.trees, index, self.link)

    def params(self, index: int) -> dict[str, Any]:
        return {"leaf_size": int(self.levels[index]), **self.settings}
