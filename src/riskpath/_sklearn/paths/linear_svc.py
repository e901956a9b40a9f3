"""LinearSVC along C, where LIBLINEAR solves the primal problem."""

from typing import Any

import numpy as np

from riskpath._core.arrays import Array
from riskpath._sklearn.paths.contract import (
    FittedPath,
    Recipe,
    UnfaithfulError,
    Weights,
    is_positive,
    unsupported,
    with_params,
)
from riskpath._sklearn.paths.retracing import retrace
from riskpath._sklearn.paths.trust_region import SQUARED_HINGE


def _fit(estimator: Any, X: Any, y: Array, weights: Weights, costs: list[float]) -> FittedPath:
    if estimator.dual == "auto" and np.shape(X)[1] > len(y):
        raise UnfaithfulError("with more columns than rows, LinearSVC solves the dual problem")
    solved = retrace(SQUARED_HINGE, lambda C: with_params(estimator, C=C), X, y, weights, costs)
    return solved.path(costs)


def _obstacle(estimator: Any) -> str | None:
    return unsupported(
        estimator,
        penalty=("l2",),
        loss=("squared_hinge",),
        dual=("auto", False),
        multi_class=("ovr",),
    )


LINEAR_SVC = Recipe("C", is_positive, _fit, _obstacle)
