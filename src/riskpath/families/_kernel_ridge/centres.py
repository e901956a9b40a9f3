"""Kernel centres that are drawn from a coarse model of the training rows, and are none of them.

The rows are split into clusters, and each cluster is described by a Gaussian copula: a few factors
of its columns' ranks, and each column's distribution as means of several values. The draws read
nothing else. So skewed columns and indicators keep their shapes, and yet no single row's value is
used, and however many columns there are, the factors are far too few to span the rows.
"""

import numpy as np

from riskpath._core.arrays import Floats
from riskpath.families._kernel_family import pooled

_MOST_ROWS = 4000
_LEAST_CLUSTER = 50
_ROWS_A_FACTOR = 10
# The share of each column's variance that is independent of the factors, at the least.
_SHRINKAGE = 0.1
# Means fall short of a column's tails, so draws beyond the outermost ones are moved further out.
_TAIL_STRETCH = 3
_SPLITTING_STEPS = 5


def synthetic_centres(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(count, columns), distributed roughly as the rows of `points` are."""
    if len(points) > _MOST_ROWS:
        points = points[rng.choice(len(points), _MOST_ROWS, replace=False)]
    # Copies count once, or a cluster could consist of one row.
    points = points[np.unique(points @ rng.normal(size=points.shape[1]), return_index=True)[1]]
    clusters = _clusters(points, rng)
    ends = np.cumsum([0, *map(len, clusters)]) * count // len(points)
    draws = zip(clusters, np.diff(ends).tolist(), strict=True)
    return np.vstack([_drawn(cluster, size, rng) for cluster, size in draws if size])


def _clusters(points: Floats, rng: np.random.Generator) -> list[Floats]:
    """By bisecting k-means."""
    if len(points) < 2 * _LEAST_CLUSTER:
        return [points]
    centred = points - points.mean(axis=0)
    along = rng.normal(size=len(points))
    for _ in range(_SPLITTING_STEPS):  # towards the first principal component
        along = centred @ (along / (np.abs(along).max() or 1) @ centred)
    for _ in range(_SPLITTING_STEPS):
        cut = np.clip(np.count_nonzero(along < 0), _LEAST_CLUSTER, len(points) - _LEAST_CLUSTER)
        halves = np.split(points[np.argsort(along)], [cut])
        low, high = (half.mean(axis=0) for half in halves)
        along = (points - (low + high) / 2) @ (high - low)
    return [cluster for half in halves for cluster in _clusters(half, rng)]


def _drawn(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    columns, factors = points.shape[1], _factors(points)
    own = np.sqrt(1 - np.square(factors).sum(axis=0))
    scores = rng.normal(size=(count, len(factors))) @ factors
    scores += own * rng.normal(size=(count, columns))
    shares = (scores.argsort(axis=0).argsort(axis=0) + rng.random((count, columns))) / count

    means = pooled(np.sort(points, axis=0))
    if len(means) == 1:  # too few rows to say how they spread
        return means + scores
    places = shares * len(means) - 0.5
    places += _TAIL_STRETCH * (places - places.clip(0, len(means) - 1))
    below = places.astype(int).clip(0, len(means) - 2)
    low, high = (np.take_along_axis(means, at, axis=0) for at in (below, below + 1))
    return low + (places - below) * (high - low)


def _factors(points: Floats) -> Floats:
    """(factors, columns): the leading principal components of the columns' ranks, shrunk."""
    ranks = np.array([np.sign(row - points).sum(axis=0) for row in points])  # ties share theirs
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1)
    vectors = np.linalg.eigh(ranks @ ranks.T)[1][:, ::-1]
    return np.sqrt(1 - _SHRINKAGE) * vectors[:, : len(points) // _ROWS_A_FACTOR].T @ ranks
