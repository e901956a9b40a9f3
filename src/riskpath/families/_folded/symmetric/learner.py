"""One fold's boosted trees."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.family import Stages
from riskpath._core.objectives import PRIOR_ROWS
from riskpath._core.weights import weighted
from riskpath._model.predictors.enrichment import Enriched, Enrichment
from riskpath._model.predictors.trees import SymmetricTrees
from riskpath.families._folded.binning import Bins
from riskpath.families._folded.enriching import enrich
from riskpath.families._folded.symmetric.kernels import Rows, Scratch, Trees, boost

_CUTS_TRIED = 8
_COLUMN_SHARE, _FEWEST_TRIED, _MOST_TRIED = 0.3, 4, 24
_LOYALTY = 0.4
# Past these, odds would soon overflow, and no gradient is left to follow.
_SMALLEST_ODDS, _LARGEST_ODDS = 1e-150, 1e150
_LONGEST_RUN = 64


class Booster:
    """A `Learner` whose levels are rounds. For speed, its kernels hold their own gradients."""

    def __init__(
        self,
        train: Dataset,
        held_out: Floats,
        rng: np.random.Generator,
        *,
        rounds: int,
        depth: int,
        rate: float,
        penalty: float,
        pairs: int,
    ) -> None:
        self.inputs, columns = enrich(train, pairs, rng)
        self.bins, self.counts = Bins.fit(columns, _CUTS_TRIED), [0]
        objective = train.objective
        self.targets, self.link = objective.encode(train.targets, train.weights), objective.link
        self.constant = objective.best_constant(self.targets.values, train.weights, PRIOR_ROWS)
        bins = np.hstack([self.bins.of(columns), self.bins.of(self.inputs.by_column(held_out))])
        (outputs, count), (width, every) = self.targets.values.shape, bins.shape
        start = np.exp(self.constant) if objective.classifies else self.constant
        self.rows = Rows(
            bins,
            self.bins.last,
            self.bins.shifts,
            self.targets.values,
            weighted(np.ones(count), train.weights),
            np.repeat(start[:, None], every, axis=1),
            objective.classifies,
        )
        self.trees = Trees(
            np.zeros((rounds, depth), np.int32),
            np.zeros((rounds, depth), np.uint8),
            np.zeros((rounds, outputs, 1 << depth), np.float32),
            float(rate),
            float(penalty),
            min(max(round(_COLUMN_SHARE * width), _FEWEST_TRIED), _MOST_TRIED),
            _LOYALTY,
        )
        self.scratch = Scratch(
            slopes=np.empty((outputs, count), np.float32),
            curvatures=np.empty((outputs, count), np.float32),
            totals=np.ones(count),
            packed=np.empty(count, np.int64),
            nodes=np.empty(every, np.uint8),
            slots=np.empty(count, np.uint16),
            histogram=np.empty((_CUTS_TRIED + 2) << depth, np.int64),
            sums=np.empty((3, 2 << depth)),
            last_tried=np.full(width, -1),
            random=rng.integers(2**63, size=1, dtype=np.uint64),
        )

    def advance(self, level: int) -> Floats:
        state, is_classification = self.rows.state, self.rows.is_classification
        for start in range(self.counts[-1], level, _LONGEST_RUN):
            boost(self.rows, self.trees, self.scratch, start, min(start + _LONGEST_RUN, level))
            if is_classification:
                state.clip(_SMALLEST_ODDS, _LARGEST_ODDS, out=state)
        self.counts.append(level)
        held = state[:, len(self.rows.weights) :].T
        return np.log(held) if is_classification else self.targets.to_raw(held)

    def fitted(self) -> Stages:
        grown, base = slice(self.counts[-1]), self.targets.to_raw(self.constant)
        columns, leaves = self.trees.columns[grown].copy(), self.trees.leaves[grown].copy()
        thresholds = self.bins.edges[columns, self.trees.cuts[grown]]
        trees = SymmetricTrees(
            self.bins.fills, columns, thresholds, leaves, self.targets.scale, base, self.link
        )
        return _Rounds(self.inputs, trees, np.array(self.counts[1:]))


@dataclass(frozen=True, eq=False)
class _Rounds:
    inputs: Enrichment
    trees: SymmetricTrees
    counts: Ints

    def raw(self, features: Floats) -> Floats:
        return self.trees.stages(self.inputs.transform(features), self.counts)

    def predictor(self, index: int) -> Enriched:
        return Enriched(self.inputs, self.trees.first(int(self.counts[index])))
