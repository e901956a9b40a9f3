"""Fitting a kernel's distance to the rows: even out skewed columns, and stress the telling ones."""

from dataclasses import dataclass, replace

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.dataset import Dataset
from riskpath._model.predictors.kernel import Distance
from riskpath._model.predictors.standardizer import Standardizer
from riskpath._model.predictors.trees import LEAF
from riskpath.families._trees.grower import grow_tree
from riskpath.families._trees.presort import presort

_KNOTS = 65
_POOL = 5
_TREES = 20
_MOST_ROWS, _MOST_CELLS = 4000, 1_000_000


@dataclass(frozen=True)
class Adaptation:
    rank_share: float
    """How far a column moves from its values towards its ranks."""
    stress: float
    """A column's part in a distance grows as this power of its relevance."""

    def distance(self, data: Dataset, rng: np.random.Generator, *, squared: bool) -> Distance:
        """`squared` says whether the kernel adds up squared differences."""
        standardizer = Standardizer.fit(data)
        slopes = np.ones(standardizer.width)
        knots, heights = np.zeros((2, standardizer.width, _KNOTS))
        sample = _sample(data, rng)
        scores = standardizer.transform(sample.features)
        for at in np.flatnonzero(standardizer.is_number if self.rank_share else []):
            slopes[at], knots[at], heights[at] = self._warp(np.sort(scores[:, at]))
        weights = relevance(sample, rng) ** self.stress
        weights = (weights / weights.mean())[standardizer.sources] ** (0.5 if squared else 1)
        return Distance(standardizer, slopes * weights, knots, heights * weights[:, None])

    def _warp(self, ordered: Floats) -> tuple[float, Floats, Floats]:
        means = pooled(ordered)
        knots = means[np.linspace(0, len(means) - 1, _KNOTS).round().astype(int)]
        ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")
        ranks = ranks / len(ordered) - 1
        ranked = np.interp(ordered, knots, ranks)
        if (spread := ranked.std()) < 1e-6:
            return 1.0, knots, 0 * ranks
        rank_weight, value_weight = self.rank_share / spread, 1 - self.rank_share
        scale = 1 / (rank_weight * ranked + value_weight * ordered).std()
        return scale * value_weight, knots, scale * rank_weight * ranks


def pooled(ordered: Floats) -> Floats:
    """Quantiles that are no single row's value: the means of runs of at least five sorted rows.

    The extremes are left out, since a mean would hardly hide a far one.
    """
    inner = ordered[1:-1] if len(ordered) >= _POOL + 2 else ordered
    count = max(1, len(inner) // _POOL)
    edges = np.arange(count + 1) * len(inner) // count
    means = (np.add.reduceat(inner, edges[:-1]).T / np.diff(edges)).T
    return means.clip(inner[edges[:-1]], inner[edges[1:] - 1])  # so that ties stay exact


def relevance(data: Dataset, rng: np.random.Generator) -> Floats:
    """What each column gains in a small forest, but no less than any shuffled column does.

    That floor keeps chance patterns out of the distance, where leave-one-out would credit them.
    """
    columns, shuffled = data.shape.columns, data.features[rng.permutation(data.rows)]
    doubled = replace(
        data, features=np.hstack([data.features, shuffled]), categories=np.tile(data.categories, 2)
    )
    presorted, gains = presort(doubled), np.zeros(2 * columns)
    for _ in range(_TREES):
        tree = grow_tree(
            doubled,
            presorted,
            np.bincount(rng.integers(data.rows, size=data.rows), minlength=data.rows) * 1.0,
            leaf_size=max(10, data.rows // 50),
            tried_columns=max(2, 2 * columns // 3),
            seed=int(rng.integers(2**63)),
        )
        inner = np.flatnonzero(tree.nodes.column != LEAF)
        left = tree.nodes.left[inner]
        gained = tree.impurity[inner] - tree.impurity[left] - tree.impurity[left + 1]
        gains += np.bincount(tree.nodes.column[inner], gained, len(gains))
    if not gains.max() > 0:
        return np.ones(columns)
    gains /= gains.max()
    return np.maximum(gains[:columns], max(gains[columns:].max(), 1e-4))


def _sample(data: Dataset, rng: np.random.Generator) -> Dataset:
    most = min(_MOST_ROWS, max(200, _MOST_CELLS // data.shape.columns))
    return data if data.rows <= most else data.take(rng.choice(data.rows, most, replace=False))
