"""Ridge on sparse rows, where scikit-learn stops conjugate gradients well short of the optimum.

Every penalty takes the same steps as there, and one product serves them all. Those steps magnify
rounding, so every operation rounds as scikit-learn's does, and one real fit shows that it did.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from riskpath._core.arrays import Array, Floats
from riskpath._sklearn.paths.contract import (
    OTHER_STEPS,
    FittedPath,
    UnfaithfulError,
    Weights,
    as_rows,
    or_ones,
    with_params,
)

_CELLS_AT_ONCE = 1 << 16
_FEWEST_AT_ONCE = 8


def fit_sparse(
    estimator: Any, X: Any, y: Floats, weights: Weights, alphas: list[float]
) -> FittedPath:
    rows = as_rows(X, [np.float64, np.float32])
    if rows.dtype == np.float32:
        raise UnfaithfulError("sparse input in float32 has no path")
    fitted = with_params(estimator, alpha=alphas[0]).fit(X, y, sample_weight=weights)
    weights = None if weights is None else weights.astype(float)
    centre, level = np.zeros(rows.shape[1]), 0.0
    if estimator.fit_intercept:
        centre, level = mean_variance_axis(rows, 0, weights)[0], float(np.average(y, 0, weights))
    slopes = _slopes(estimator, rows, centre, y - level, weights, np.array(alphas, float))
    if not np.array_equal(slopes[0], fitted.coef_):
        raise UnfaithfulError(OTHER_STEPS)

    def answers(X: Any, method: str) -> Iterator[Array]:
        return iter((as_rows(X) @ slopes.T + (level - np.vecdot(slopes, centre))).T.copy())

    return FittedPath(alphas, answers)


def _slopes(
    estimator: Any, rows: Any, centre: Floats, y: Floats, weights: Weights, ridges: Floats
) -> Floats:
    """(ridges, columns)"""
    roots, (height, width) = np.sqrt(or_ones(weights, len(y))), rows.shape
    rows = rows if weights is None else sparse.diags_array(roots) @ rows
    across = rows.T

    def forth(slopes: Floats) -> Floats:
        shifts = np.vecdot(slopes, centre)[:, None] * (1.0 if weights is None else roots)
        return np.subtract((rows @ slopes.T).T, shifts, order="C")

    def back(duals: Floats) -> Floats:
        shifts = np.outer(np.vecdot(duals, roots), centre)
        return np.subtract((across @ duals.T).T, shifts, order="C")

    def solutions(times: Callable[[Floats], Floats], target: Floats, most: int) -> Floats:
        step = max(_FEWEST_AT_ONCE, _CELLS_AT_ONCE // max(height, width))
        parts = (ridges[start : start + step] for start in range(0, len(ridges), step))
        return np.vstack([_conjugate(times, target, part, estimator.tol, most) for part in parts])

    if width > height:
        return back(solutions(lambda duals: forth(back(duals)), roots * y, 10 * height))
    target, most = back((roots * y)[None])[0], estimator.max_iter or 10 * width
    return solutions(lambda slopes: back(forth(slopes)), target, most)


def _conjugate(
    times: Callable[[Floats], Floats], target: Floats, ridges: Floats, tol: float, most_steps: int
) -> Floats:
    """Each run starts from zero, and stops once its residual is under `tol` of the target."""
    points, live = np.zeros((len(ridges), len(target))), np.arange(len(ridges))
    residuals = directions = np.tile(target, (len(ridges), 1))
    squares, goal = np.vecdot(residuals, residuals), tol**2 * (target @ target)
    for _ in range(most_steps):
        if not (goes_on := (squares >= goal) & (squares > 0)).all():
            live, squares = live[goes_on], squares[goes_on]
            residuals, directions = residuals[goes_on], directions[goes_on]
        if not len(live):
            break
        images = times(directions) + ridges[live, None] * directions
        lengths = (squares / np.vecdot(directions, images))[:, None]
        points[live] += lengths * directions
        residuals = residuals - lengths * images
        before, squares = squares, np.vecdot(residuals, residuals)
        directions = residuals + (squares / before)[:, None] * directions
    return points
