"""Each row's nearest training rows, and where their order is too close to call."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.arrays import Floats, Ints
from riskpath._model.predictors.nearest import PointIndex
from riskpath._numerics.jit import kernel, reordering_kernel

_SPARE = 8
_TREES_WIN_FROM = 4000  # training rows for each column, where there are few columns
_FEW_COLUMNS = 15


@dataclass(frozen=True)
class Neighbors:
    """All (rows, places), nearest first."""

    indices: Ints
    distances: Floats
    tie_ends: Ints
    """The place after the last that ties with this one; `places + 1` if unseen rows might."""


def find_neighbors(model: Any, points: Any, rows: Any, most: int) -> Neighbors:
    """`model` is scikit-learn's, fitted on `points`."""
    (total, columns), asked = points.shape, rows.shape[0]
    places, is_sparse = min(most + _SPARE, total), sparse.issparse(points) or sparse.issparse(rows)
    is_euclidean = model.effective_metric_ in ("euclidean", "l2")
    trees_win = columns <= _FEW_COLUMNS and total > _TREES_WIN_FROM * columns
    # Weights must come from scikit-learn's own distances, which are inexact near zero.
    if is_euclidean and model.weights != "distance" and not (trees_win or is_sparse):
        indices, distances, horizons = _by_float32(points, rows, places)
    else:
        indices, distances = np.empty((asked, places), int), np.zeros((asked, places))
        horizons = np.full(asked, -1.0)
    if (unsure := ~(horizons >= distances[:, most - 1])).any():
        distances[unsure], indices[unsure] = model.kneighbors(rows[unsure], places)
        horizons[unsure] = distances[unsure, -1]
    if places == total:
        horizons[:] = np.inf

    rounding = 4 * (columns + 2) * float(np.finfo(float if is_euclidean else np.float32).eps)
    if not is_euclidean:
        slack = rounding * (distances[:, -1] + 1)
        return Neighbors(indices, distances, _tie_ends(distances, horizons - slack, slack))
    # scikit-learn may expand the square, so its rounding grows with the distance from the origin.
    norm = sparse.linalg.norm if sparse.issparse(rows) else np.linalg.norm
    slack = rounding * (2 * norm(rows.astype(float), axis=1) + distances[:, -1]) ** 2
    if points.dtype == np.float32:
        slack += 1e-6 * distances[:, -1] ** 2
    return Neighbors(indices, distances, _tie_ends(distances**2, horizons**2 - slack, slack))


def _by_float32(points: Floats, rows: Floats, places: int) -> tuple[Ints, Floats, Floats]:
    """Indices, exact distances, and for each row a distance within which none was missed."""
    centre = points.mean(axis=0, dtype=float)
    points, rows = np.ascontiguousarray(points - centre), np.ascontiguousarray(rows - centre)
    scale = max(np.abs(points).max(), np.abs(rows).max()) or 1.0
    index = PointIndex((points / scale).astype(np.float32))
    indices = index.nearest((rows / scale).astype(np.float32), places).astype(int)
    squares = _squared_distances(points, rows, indices)
    last = squares[:, -1].copy()
    _sort_nearly_sorted(squares, indices)
    reach = np.linalg.norm(rows, axis=1) + scale * float(np.linalg.norm(index.origin))
    error = (points.shape[1] + 8) * 2.0**-23 * (2 * reach + np.sqrt(last)) ** 2 + 1e-36 * scale**2
    return indices, np.sqrt(squares), np.where(last > error, np.sqrt(np.abs(last - error)), -1.0)


@reordering_kernel
def _squared_distances(points: Floats, rows: Floats, indices: Ints) -> Floats:
    squares = np.empty(indices.shape)
    for row in range(len(rows)):
        for place in range(indices.shape[1]):
            point, total = np.uint64(indices[row, place]), 0.0
            for column in range(rows.shape[1]):
                total += (points[point, column] - rows[row, column]) ** 2
            squares[row, place] = total
    return squares


@kernel
def _sort_nearly_sorted(keys: Floats, indices: Ints) -> None:
    for row in range(len(keys)):
        for start in range(1, keys.shape[1]):
            place, key, index = start, keys[row, start], indices[row, start]
            while place and keys[row, place - 1] > key:
                keys[row, place], indices[row, place] = (
                    keys[row, place - 1],
                    indices[row, place - 1],
                )
                place -= 1
            keys[row, place], indices[row, place] = key, index


@kernel
def _tie_ends(distances: Floats, horizons: Floats, slack: Floats) -> Ints:
    rows, places = distances.shape
    ends = np.empty((rows, places), np.int32)
    for row in range(rows):
        end = places + 1
        for place in range(places - 1, -1, -1):
            distance = distances[row, place]
            is_apart = place == places - 1 or distances[row, place + 1] - distance > slack[row]
            if is_apart and distance < horizons[row]:
                end = place + 1
            ends[row, place] = end
    return ends
