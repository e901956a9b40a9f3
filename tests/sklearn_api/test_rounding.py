"""Where rounding or a solver's tolerance would decide a score, the score is scikit-learn's."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from riskpath._sklearn.paths.svm import doubtful_rows, has_doubtful_order
from tests.sklearn_api.comparing import compare, table

IRIS, SPECIES = load_iris(return_X_y=True)
TUMOURS, DIAGNOSES = (each[:240] for each in load_breast_cancer(return_X_y=True))
X, y = table(0)
POWERS = np.vander(np.linspace(0, 30, 90)[X[:, 0].argsort().argsort()], 13)
AWKWARD = {
    "scales": lambda X: X * np.geomspace(1e-4, 1e4, X.shape[1]),
    "far from zero": lambda X: X + 1e3,
    "twins": lambda X: np.hstack([X, X[:, :2], X[:, :1] + 1e-7 * X[:, 1:2], X[:, :1] * 0 + 3]),
    "indicators": lambda X: np.hstack(
        [np.eye(15)[(3 * each + 7).clip(0, 14).astype(int)] for each in X.T[:2]]
    ),
    "float32": lambda X: (X * np.geomspace(0.1, 100, X.shape[1])).astype(np.float32),
    "wide": lambda X: np.sin(X @ np.random.default_rng(0).normal(size=(X.shape[1], 70))),
}


def test_svc_agrees_on_a_grid_of_every_width_and_cost():
    grid = {"C": np.logspace(-2, 10, 7), "gamma": np.logspace(-9, 3, 7)}
    assert compare(SVC(), grid, scale(IRIS), SPECIES, cv=3, tolerance=0).route_ == "mixed"


@pytest.mark.parametrize("gamma", [1e-7, 10])
def test_svc_ranks_rows_alike_when_its_margins_are_all_but_equal(gamma):
    data = scale(TUMOURS), DIAGNOSES
    compare(SVC(gamma=gamma), {"C": [1e-3, 1]}, *data, cv=2, scoring="roc_auc", tolerance=0)


def test_svc_agrees_beside_a_column_far_from_zero():
    stamped = np.column_stack([scale(IRIS), 1.7e8 + np.arange(150) % 7])
    compare(SVC(gamma=0.2), {"C": [0.1, 1, 10]}, stamped, SPECIES, cv=2, tolerance=0)


@pytest.mark.parametrize(
    ("estimator", "costs", "unit"),
    [(SVR(gamma=1e-8), [1e6, 1e8], 1), (SVR(epsilon=0), [1e-3, 1], 1e-3)],
)
def test_svr_agrees_with_a_wide_kernel_or_tiny_targets(estimator, costs, unit):
    compare(estimator, {"C": costs}, X, unit * y, cv=2)


def test_a_close_pair_matters_only_if_it_could_change_the_winner():
    # The pairs are 0-1, 0-2 and 1-2. In the last row each class wins one, clearly.
    margins = np.array([[[1, 1, 1e-4], [1e-4, 1, 1], [-1, 1e-4, 1], [1, -1, 1]]])
    doubtful = doubtful_rows(3, margins, np.full((1, 1, 3), 1e-3))
    assert doubtful.tolist() == [[False, True, False, False]]


def test_an_order_is_doubtful_when_over_one_pair_in_a_hundred_is_close():
    assert not has_doubtful_order(np.arange(300.0), 1.5)  # 299 of 44,850 pairs
    assert has_doubtful_order(np.arange(300.0), 2.5)


@pytest.mark.parametrize("solver", ["auto", "svd"])
@pytest.mark.parametrize(
    "columns",
    [POWERS, POWERS[:, -6:].astype(np.float32), (X + 1e6).astype(np.float32)],
    ids=["powers", "float32 powers", "float32 far from zero"],
)
def test_ridge_agrees_on_ill_conditioned_columns(solver, columns):
    grid = {"alpha": [1e-3, 10, 1e30]}
    compare(Ridge(solver=solver), grid, columns, y, cv=2, tolerance=1e-4)


@pytest.mark.parametrize("solver", ["auto", "svd"])
def test_ridge_keeps_its_path_on_columns_that_merely_differ_in_scale(solver):
    columns = X * [1e-3, 1, 10, 1e5]
    assert compare(Ridge(solver=solver), {"alpha": [1e-6, 1]}, columns, y).route_ == "path"


def test_ridge_by_svd_keeps_directions_that_a_gram_matrix_loses():
    twins = np.column_stack([X[:, 1], X[:, 1] + 1e-8 * X[:, 0]])
    search = compare(Ridge(solver="svd"), {"alpha": [1e-15, 1]}, twins, y, tolerance=1e-6)
    assert search.route_ == "path"


@pytest.mark.parametrize("change", AWKWARD)
@pytest.mark.parametrize("estimator", [Lasso(), ElasticNet(l1_ratio=0.2)], ids=["lasso", "net"])
@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 6), marks=pytest.mark.slow)])
def test_coordinate_descent_agrees_on_awkward_columns_and_extreme_grids(estimator, change, seeds):
    grid, tolerance = {"alpha": np.logspace(-8, 8, 5)}, 1e-3 if change == "float32" else 1e-6
    for seed in seeds:
        columns, targets = table(0, columns=6, seed=seed)
        compare(estimator, grid, AWKWARD[change](columns), targets, cv=2, tolerance=tolerance)


@pytest.mark.parametrize(
    ("estimator", "columns", "targets"),
    [
        (KernelRidge(), (X + 10).astype(np.float32), y),
        (KernelRidge(kernel="rbf", gamma=1e-6), X.astype(np.float32), y),
        (KernelRidge(kernel="laplacian"), X * 1e-5, y + 1e8),
    ],
)
def test_kernel_ridge_agrees_down_to_tiny_penalties(estimator, columns, targets):
    grid = {"alpha": np.logspace(-8, 2, 6)}
    compare(estimator, grid, columns, targets, cv=2, tolerance=1e-4)


@pytest.mark.parametrize(
    ("solver", "columns"),
    [
        ("lbfgs", TUMOURS),
        ("lbfgs", np.vander(15 + 4 * scale(TUMOURS[:, 2]), 5).astype(np.float32)),
        ("lbfgs", scale(TUMOURS).astype(np.float32)),
        ("newton-cholesky", TUMOURS.astype(np.float32)),
    ],
    ids=["unscaled", "float32 powers", "float32", "float32 by newton"],
)
def test_logistic_regression_agrees_where_rounding_grows(solver, columns):
    estimator, grid = LogisticRegression(solver=solver), {"C": np.logspace(-6, 8, 6)}
    compare(estimator, grid, columns, DIAGNOSES, cv=2, scoring="neg_log_loss", tolerance=2e-3)
