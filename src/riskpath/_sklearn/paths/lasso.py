"""Lasso and the elastic net: scikit-learn's own coordinate descent, on one Gram matrix.

Every penalty starts from zero, as a fit of its own would. A warm start would stop elsewhere.
"""

import copy
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from riskpath._core.arrays import Array
from riskpath._sklearn.paths.contract import (
    ROUNDING_DECIDES,
    FittedPath,
    Recipe,
    UnfaithfulError,
    Weights,
    as_matrix,
    is_positive,
    is_size,
    precision_of,
    rehearse,
    unsupported,
    with_params,
)
from riskpath._sklearn.paths.ridge import Centred, most_amplification

_TIGHTEST = 1e-10  # below this, the duality gap that ends a run is mostly rounding
_OPTIONS = ("l1_ratio", "positive", "tol", "max_iter", "selection")


def _fit(estimator: Any, X: Any, y: Array, weights: Weights, alphas: list[float]) -> FittedPath:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        rehearse(with_params(estimator, alpha=alphas[-1]), X, y)
    points, precision = as_matrix(X), precision_of(X)
    dtype = np.float32 if precision > 1e-10 else np.float64
    # In float32, a Gram matrix would round enough to end a run on another pass.
    has_gram = dtype is np.float64 and points.shape[1] <= len(y)
    if sparse.issparse(X) and not has_gram:
        raise UnfaithfulError("sparse input that is wide or in float32 has no path")
    if weights is not None:
        weights = weights.astype(dtype)
        weights = weights * (len(y) / weights.sum())
    problem = Centred.of(np.asfortranarray(points, dtype), y, weights, estimator.fit_intercept)
    rows, targets = problem.rows, problem.targets
    options = {name: getattr(estimator, name) for name in _OPTIONS} | {"check_input": False}
    options |= (
        {"precompute": rows.T @ rows, "Xy": targets @ rows} if has_gram else {"precompute": False}
    )

    def solved(alpha: float) -> Array:
        seed = copy.deepcopy(estimator.random_state)
        return enet_path(rows, targets, alphas=[alpha], random_state=seed, **options)[1][:, 0]

    with config_context(skip_parameter_validation=True):
        slopes = np.array([solved(alpha) for alpha in alphas])
    is_served = problem.cancels_little(slopes, most_amplification(precision))
    return problem.path(alphas, slopes, is_served, ROUNDING_DECIDES)


def _obstacle(estimator: Any) -> str | None:
    if is_size(estimator.tol) and estimator.tol < _TIGHTEST:
        return f"tol={estimator.tol!r} has no path"
    return unsupported(estimator, precompute=(False, True))


LASSO = Recipe("alpha", is_positive, _fit, _obstacle)
