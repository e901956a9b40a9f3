"""Every number of neighbours from one search.

Which of several equally distant rows scikit-learn takes depends on that number. Wherever the
choice could change an answer, scikit-learn is asked for that row.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_array

from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._numerics.jit import kernel
from riskpath._sklearn.paths.contract import (
    FittedPath,
    Recipe,
    UnfaithfulError,
    Weights,
    is_count,
    unsupported,
    with_params,
)
from riskpath._sklearn.paths.neighbor_search import Neighbors, find_neighbors

_METRICS = ("minkowski", "euclidean", "l2", "manhattan", "l1", "cityblock", "chebyshev", "cosine")
_TILE = 8
_TOO_FEW_ROWS = "a fold has fewer rows than neighbours"


def _fit(estimator: Any, X: Any, y: Array, weights: Weights, counts: list[int]) -> FittedPath:
    points = check_array(X, accept_sparse="csr")
    served = [int(count) for count in counts if count <= len(y)]
    if not served:
        raise UnfaithfulError(_TOO_FEW_ROWS)

    @lru_cache
    def fitted(is_crowded: bool) -> Any:
        """scikit-learn searches by brute force from half the rows on."""
        return with_params(estimator, n_neighbors=len(y) if is_crowded else 1).fit(points, y)

    def model_for(count: int) -> Any:
        model = fitted(count >= len(y) // 2)
        model.n_neighbors = count
        return model

    classes = getattr(model_for(served[0]), "classes_", None)
    targets = y.astype(float) if classes is None else np.searchsorted(classes, y)

    def answers(X: Any, method: str) -> Iterator[Array]:
        rows = check_array(X, accept_sparse="csr")
        found = find_neighbors(model_for(served[0]), points, rows, served[-1])
        labels = targets[found.indices]
        if classes is not None and method == "predict" and estimator.weights != "distance":
            winners, doubts = _majorities(labels, found.tie_ends, len(classes), np.array(served))
            levels = zip(classes[winners], doubts, strict=True)
        else:
            levels = _averages(estimator, found, labels, classes, served, method)
        for count, (answer, doubtful) in zip(served, levels, strict=True):
            if doubtful.any():
                asked = _in_whole_tiles(doubtful)
                answer[asked] = _ask(model_for(count), rows[asked], method, targets)
            yield answer

    return FittedPath(served, answers, classes, None if served == counts else _TOO_FEW_ROWS)


def _in_whole_tiles(is_wanted: Bools) -> Ints:
    """The rows to ask about. A BLAS rounds the rows after its last whole tile differently, which
    can break a tie, so those stay the same rows as when all are asked at once.
    """
    whole = len(is_wanted) - len(is_wanted) % _TILE
    wanted = np.flatnonzero(is_wanted[:whole])
    tail = np.arange(whole, len(is_wanted) if is_wanted[whole:].any() else whole)
    return np.concatenate([wanted, wanted[:1].repeat(-len(wanted) % _TILE), tail])


def _ask(model: Any, rows: Floats, method: str, targets: Array) -> Array:
    if model.weights == "distance" or model.effective_metric_ != "euclidean":
        return getattr(model, method)(rows)
    labels = targets[model.kneighbors(rows, return_distance=False)]  # quicker than `predict`
    if not is_classifier(model):
        return labels.mean(axis=1)
    votes = (labels[:, :, None] == np.arange(len(model.classes_))).sum(axis=1)
    return model.classes_[votes.argmax(axis=1)] if method == "predict" else votes / labels.shape[1]


def _averages(
    estimator: Any,
    found: Neighbors,
    labels: Array,
    classes: Array | None,
    counts: list[int],
    method: str,
) -> Any:
    """For each count, the answers and which of them a tie could change."""
    weights = np.ones_like(found.distances)
    if estimator.weights == "distance":
        is_zero = found.distances == 0
        weights = np.where(is_zero[:, :1], is_zero, 1 / np.where(is_zero, 1, found.distances))
    is_mixed = _mixed_ties(labels.astype(float), found.tie_ends)
    every_row = np.arange(len(labels))
    sums = np.zeros((len(labels), 1 if classes is None else len(classes)))
    total = np.zeros((len(labels), 1))
    for start, count in zip([0, *counts], counts, strict=False):
        for place in range(start, count):
            total[:, 0] += weights[:, place]
            if classes is None:
                sums[:, 0] += weights[:, place] * labels[:, place]
            else:
                sums[every_row, labels[:, place]] += weights[:, place]
        means, doubtful = sums / total, is_mixed[:, count - 1]
        if classes is None:
            yield means[:, 0], doubtful
        elif method == "predict":
            is_close = (means > means.max(axis=1, keepdims=True) - 1e-6).sum(axis=1) > 1
            yield classes[means.argmax(axis=1)], doubtful | is_close
        else:
            yield means, doubtful


@kernel
def _mixed_ties(labels: Floats, tie_ends: Ints) -> Bools:
    """Whether stopping after each place would split a tie whose labels may differ."""
    rows, places = labels.shape
    is_mixed = np.zeros((rows, places), np.bool_)
    for row in range(rows):
        start = 0
        while start < places:
            end = tie_ends[row, start]
            differ = end > places
            for place in range(start + 1, min(end, places)):
                differ |= labels[row, place] != labels[row, start]
            for place in range(start, end - 1):
                is_mixed[row, place] = differ
            start = end
    return is_mixed


@kernel
def _majorities(labels: Ints, tie_ends: Ints, classes: int, counts: Ints) -> tuple[Ints, Bools]:
    """(counts, rows): the winning class, and whether another way to split a tie has another."""
    rows, places = labels.shape
    winners = np.empty((len(counts), rows), np.int32)
    doubts = np.zeros((len(counts), rows), np.bool_)
    votes, sure, tied = np.zeros((3, classes), np.int64)
    for row in range(rows):
        votes[:] = 0
        level = winner = start = end = 0
        for place in range(counts[-1]):
            if place == end:
                start, end = place, tie_ends[row, place]
                if end > start + 1:
                    for label in range(classes):
                        sure[label], tied[label] = votes[label], places * (end > places)
                    for member in range(start, min(end, places)):
                        tied[labels[row, member]] += 1
            label = labels[row, place]
            votes[label] += 1
            if votes[label] + (label < winner) > votes[winner]:
                winner = label
            if place + 1 == counts[level]:
                winners[level, row] = winner
                if place + 1 < end:
                    doubts[level, row] = _could_lose(winner, sure, tied, place + 1 - start)
                level += 1
    return winners, doubts


@kernel
def _could_lose(winner: int, sure: Ints, tied: Ints, seats: int) -> bool:
    least = sure[winner] + max(0, seats - (tied.sum() - tied[winner]))
    for rival in range(len(sure)):
        if rival != winner and sure[rival] + min(seats, tied[rival]) + (rival < winner) > least:
            return True
    return False


def _obstacle(estimator: Any) -> str | None:
    return unsupported(
        estimator, weights=("uniform", "distance", None), metric=_METRICS, metric_params=(None,)
    )


NEIGHBORS = Recipe("n_neighbors", is_count, _fit, _obstacle)
