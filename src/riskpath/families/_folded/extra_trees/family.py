"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), by leaf size."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import require_whole
from riskpath._core.links import Link, share_link
from riskpath._core.weights import centre_and_scale, weighted
from riskpath._model.predictors.enrichment import Enriched, Enrichment
from riskpath._model.predictors.trees import LEAF, Nodes
from riskpath.families._folded.binning import Bins
from riskpath.families._folded.enriching import enrich
from riskpath.families._folded.extra_trees.kernels import Growing, grow
from riskpath.families._folded.family import FoldedFamily, Learner, Stages
from riskpath.families._levels import given_or, store_levels
from riskpath.families._trees.grower import GrownTree
from riskpath.families._trees.joining import mean_of_trees
from riskpath.families._trees.nested import NestedTree

# Large tables get larger leaves, so that the model stays within some tens of megabytes.
_MOST_LEAVES = 4000
_COLUMN_SHARE, _MOST_TRIED = 0.3, 16
_DRAWS = 20_011


@dataclass(frozen=True, kw_only=True)
class ExtraTrees(FoldedFamily):
    """The mean of `trees` trees in each fold, whose cuts are drawn at random between quantiles.

    A level is the leaf size: a node with no more rows than that is not split. Categories are read
    as counts and target means, as are up to `pairs` combinations of them. As many pairs of
    correlated numbers add their ratio and difference.
    """

    name = "extra-trees"
    _level_name = "leaf size"

    trees: int = 30
    pairs: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        store_levels(self, whole=True, falling=True)
        require_whole("trees", self.trees, least=1, most=10_000)
        require_whole("pairs", self.pairs, least=0, most=1000)

    def _plan(self, shape: Shape) -> Array:
        least = math.ceil(shape.rows / _MOST_LEAVES)
        sizes = least * 3 ** np.arange(5)
        return given_or(self, sizes[sizes <= max(least, shape.rows // 4)][::-1].copy())

    def _is_richest(self, level: float, shape: Shape) -> bool:
        return level == 1

    def _shown(self, shape: Shape) -> dict[str, Any]:
        return {"trees": self.trees, "pairs": self.pairs}

    def _learner(
        self,
        train: Dataset,
        held_out: Floats,
        shape: Shape,
        levels: Array,
        rng: np.random.Generator,
    ) -> Learner:
        inputs, columns = enrich(train, self.pairs, rng)
        bins = Bins.fit(columns, 256)
        binned = bins.of(columns)
        trees = [_tree(train, bins, binned, levels, rng) for _ in range(self.trees)]
        return _Grown(_Wood(inputs, trees, share_link(train.classes)), held_out)


def _tree(
    data: Dataset, bins: Bins, binned: Array, sizes: Ints, rng: np.random.Generator
) -> NestedTree:
    weights, most = weighted(np.ones(data.rows), data.weights), 2 * data.rows
    centre, scale = (0.0, 1.0) if data.classes else centre_and_scale(data.targets, data.weights)
    tree = Growing(
        column=np.empty(most, np.int32),
        cut=np.zeros(most, np.uint8),
        left=np.zeros(most, np.int32),
        span=np.empty((most, 2), np.int64),
        sums=np.zeros((most, max(1, data.classes))),
        weight=np.empty(most),
    )
    count = grow(
        binned,
        (data.targets if data.classes else np.zeros(data.rows)).astype(np.uint32),
        weights if data.classes else weights * (data.targets - centre) / scale,
        weights,
        float(sizes[-1]),
        min(math.ceil(_COLUMN_SHARE * len(binned)), _MOST_TRIED),
        rng.random(min(_DRAWS, 8 * data.rows + 3)),
        np.arange(data.rows, dtype=np.uint32),
        np.arange(len(binned)),
        tree,
    )
    column, weight = tree.column[:count].copy(), tree.weight[:count]
    is_inner = column != LEAF
    threshold = np.where(is_inner, bins.edges[column, tree.cut[:count]], 0.0)
    missing_left = is_inner & ~(bins.fills[column] > threshold)
    no_members = np.zeros((count, 2), np.int32), np.zeros(0, np.int32)
    nodes = Nodes(column, threshold, tree.left[:count].copy(), missing_left, *no_members)
    values = tree.sums[:count] / weight[:, None] * scale + centre
    return GrownTree(nodes, weight, values, np.zeros(0)).nested_by_weight(sizes)


@dataclass(frozen=True, eq=False)
class _Wood(Stages):
    inputs: Enrichment
    trees: list[NestedTree]
    link: Link

    def raw(self, features: Floats) -> Floats:
        first, design = self.trees[0], self.inputs.transform(features)
        out = np.zeros((len(design), first.levels, first.values.shape[1]))
        for tree in self.trees:
            tree.add_to(design, np.arange(len(design)), out)
        return out.transpose(1, 0, 2) / len(self.trees)

    def predictor(self, index: int) -> Enriched:
        return Enriched(self.inputs, mean_of_trees(self.trees, index, self.link))


class _Grown(Learner):
    """All levels come from the same trees."""

    def __init__(self, wood: _Wood, held_out: Floats) -> None:
        self.wood, self.link, self.held_out = wood, wood.link, iter(wood.raw(held_out))

    def advance(self, level: int) -> Floats:
        return next(self.held_out)

    def fitted(self) -> Stages:
        return self.wood
