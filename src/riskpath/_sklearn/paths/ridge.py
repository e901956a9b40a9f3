"""Ridge: one Gram matrix or one SVD, and scikit-learn's own solve for each penalty."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse

from riskpath._core.arrays import Array, Bools, Floats
from riskpath._sklearn.paths.contract import (
    ROUNDING_DECIDES,
    Columns,
    FittedPath,
    Recipe,
    UnfaithfulError,
    Weights,
    as_matrix,
    is_positive,
    precision_of,
    rehearse,
    served_among,
    unsupported,
    with_params,
)
from riskpath._sklearn.paths.sparse_ridge import fit_sparse


def most_amplification(precision: float) -> float:
    """How many times rounding may grow: to 10⁻⁶ in float64, and to 10⁻³ in float32."""
    return (1e-6 if precision < 1e-10 else 1e-3) / precision


def penalised_factor(gram: Floats, alpha: float) -> Floats:
    """The upper Cholesky factor of gram + alpha·I. What lies below the diagonal is not cleared."""
    matrix = gram.copy()
    matrix.flat[:: len(matrix) + 1] += alpha
    return linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)[0]


@dataclass(frozen=True)
class Centred:
    """Weighted least squares with an intercept, as plain least squares without one."""

    rows: Floats
    targets: Floats
    centre: Floats
    level: float
    sizes: Floats
    """Each column's root mean square, as it came."""
    deviation: float

    @classmethod
    def of(cls, X: Floats, y: Array, weights: Weights, has_intercept: bool) -> "Centred":
        y = y.astype(X.dtype)
        centre, level = (np.average(each, 0, weights) * has_intercept for each in (X, y))
        rows, targets = X - centre, y - level
        if weights is not None:
            rows *= np.sqrt(weights)[:, None]
            targets *= np.sqrt(weights)
        sizes = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
        return cls(rows, targets, centre, float(level), sizes, float(y.std()))

    def cancels_little(self, slopes: Floats, most: float) -> Bools:
        """Terms far larger than the targets' spread cancel, and leave their rounding behind."""
        return np.abs(slopes) @ self.sizes + abs(self.level) <= most * self.deviation

    def path(self, values: list[Any], slopes: Floats, is_served: Bools, why: str) -> FittedPath:
        served, shortfall = served_among(values, is_served, why)

        def answers(X: Any, method: str) -> Iterator[Array]:
            return iter(slopes[is_served] @ (as_matrix(X) - self.centre).T + self.level)

        return FittedPath(served, answers, None, shortfall)


def _fit(estimator: Any, X: Any, y: Array, weights: Weights, alphas: list[float]) -> FittedPath:
    rehearse(with_params(estimator, alpha=alphas[-1]), X, y)
    if sparse.issparse(X) and estimator.solver == "auto":
        return fit_sparse(estimator, X, y.astype(float), weights, alphas)
    most = most_amplification(precision_of(X))
    problem = Centred.of(as_matrix(X), y, weights, estimator.fit_intercept)
    solve = _by_svd if estimator.solver == "svd" else _by_cholesky
    slopes, conditions = solve(problem.rows, problem.targets, np.array(alphas, float))
    is_served = (conditions <= most) & problem.cancels_little(slopes, most)
    return problem.path(alphas, slopes, is_served, ROUNDING_DECIDES)


def _fit_on_columns(
    estimator: Any, X: Any, y: Array, weights: Weights, subsets: list[Columns]
) -> FittedPath:
    if sparse.issparse(X) or X.shape[1] > X.shape[0]:
        raise UnfaithfulError("Ridge shares no fit among sets of columns if sparse or wide")
    rehearse(with_params(estimator), X, y)
    most = most_amplification(precision_of(X))
    problem = Centred.of(as_matrix(X), y, weights, estimator.fit_intercept)
    gram, moments = problem.rows.T @ problem.rows, problem.targets @ problem.rows
    slopes, conditions = np.zeros((len(subsets), len(gram))), np.zeros(len(subsets))
    for at, kept in enumerate(map(list, subsets)):
        slopes[at, kept], conditions[at] = _solved(
            gram[np.ix_(kept, kept)], moments[kept], estimator.alpha
        )
    is_served = (conditions <= most) & problem.cancels_little(slopes, most)
    return problem.path(subsets, slopes, is_served, "on some columns, rounding would move the fit")


def _by_svd(X: Floats, y: Floats, alphas: Floats) -> tuple[Floats, Floats]:
    """(alphas, columns) weights, and each problem's condition number."""
    left, values, right = linalg.svd(X, full_matrices=False)
    kept = np.where(values > 1e-15, values, 0)  # scikit-learn's cut
    weights = (kept * (y @ left) / (values**2 + alphas[:, None])) @ right
    return weights, values[0] / np.sqrt(values[-1] ** 2 + alphas)


def _by_cholesky(X: Floats, y: Floats, alphas: Floats) -> tuple[Floats, Floats]:
    is_wide = X.shape[1] > len(X)
    gram, right_side = (X @ X.T, y) if is_wide else (X.T @ X, X.T @ y)
    found = [_solved(gram, right_side, alpha) for alpha in alphas]
    solutions, conditions = map(np.array, zip(*found, strict=True))
    return solutions @ X if is_wide else solutions, conditions


def _solved(gram: Floats, right_side: Floats, alpha: float) -> tuple[Floats, float]:
    """The solution, and the condition with a unit diagonal, as scales cost Cholesky nothing."""
    try:
        factor = penalised_factor(gram, alpha)
    except linalg.LinAlgError:
        return np.zeros(len(gram)), np.inf
    reciprocal, _ = linalg.lapack.dpocon(factor / np.sqrt(gram.diagonal() + alpha), 1.0)
    return linalg.cho_solve((factor, False), right_side), 1 / max(reciprocal, 1e-300)


def _obstacle(estimator: Any) -> str | None:
    return unsupported(estimator, solver=("auto", "cholesky", "svd"), positive=(False,))


def _columns_obstacle(estimator: Any) -> str | None:
    if not is_positive(estimator.alpha):
        return f"alpha={estimator.alpha!r} has no path"
    return unsupported(estimator, solver=("auto", "cholesky"), positive=(False,))


_ON_COLUMNS = Recipe("alpha", is_positive, _fit_on_columns, _columns_obstacle)
RIDGE = Recipe("alpha", is_positive, _fit, _obstacle, on_columns=_ON_COLUMNS)
