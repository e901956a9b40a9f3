"""The paths that retrace LIBLINEAR and SAGA end where those end, however far from the optimum."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso
from sklearn.metrics import make_scorer
from sklearn.svm import LinearSVC

import riskpath as rp
from riskpath._sklearn.paths import retracing
from tests.sklearn_api.comparing import ROUNDS_ALIKE, compare, logistic, table, weights_for

CLASSIFIERS = {
    "svc": LinearSVC(),
    "liblinear l2": logistic(0, solver="liblinear"),
    "liblinear l1": logistic(1, solver="liblinear"),
    "saga l1": logistic(1, solver="saga"),
    "saga elastic": logistic(0.3, solver="saga"),
    "saga l2": logistic(0, solver="saga"),
}
REGRESSORS = {"lasso": Lasso(), "elastic net": ElasticNet(l1_ratio=0.2)}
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
EXTREME = np.logspace(-8, 8, 5)


def squashed(y, margins):
    return np.tanh(margins.reshape(len(y), -1)[:, 0] / 3) @ np.cos(np.arange(len(y))) / len(y)


SCORING = {
    "scoring": {
        "margins": make_scorer(squashed, response_method="decision_function"),
        "right": "accuracy",
    },
    "refit": False,
    "cv": 2,
}


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize(
    "options",
    [{}, {"tol": 0.05, "class_weight": "balanced"}, {"max_iter": 3, "fit_intercept": False}],
    ids=["default", "loose", "cut short"],
)
def test_they_stop_where_their_solvers_stop(name, options):
    X, y = table(3, columns=6)
    y = y * (X[:, 2] > -1) if options and "liblinear" not in name else y // 2
    fit = {"sample_weight": weights_for(y)} if "tol" in options else None
    estimator = clone(CLASSIFIERS[name]).set_params(**options)
    search = compare(estimator, {"C": [0.02, 0.5, 20]}, X + 0.5, y, fit=fit, **SCORING)
    assert search.route_ == "path" or not ROUNDS_ALIKE, search.route_reason_


@pytest.mark.parametrize("name", ["liblinear l1", "liblinear l2"])
def test_liblinear_keeps_its_path_on_sparse_indicators(name):
    X, y = table(2, rows=200)
    X = sparse.csr_matrix(AWKWARD["indicators"](X))
    search = compare(CLASSIFIERS[name], {"C": [0.3, 3]}, X, y, tolerance=1e-6, **SCORING)
    assert search.route_ == "path" or not ROUNDS_ALIKE, search.route_reason_


def check_awkward(name, change, seed):
    is_regressor = name in REGRESSORS
    X, y = table(0 if is_regressor else 2, columns=6, seed=seed)
    if is_regressor:
        tolerance = 1e-3 if change == "float32" else 1e-6
        grid = {"alpha": EXTREME}
        return compare(REGRESSORS[name], grid, AWKWARD[change](X), y, cv=2, tolerance=tolerance)
    return compare(
        CLASSIFIERS[name], {"C": EXTREME}, AWKWARD[change](X), y, tolerance=1e-5, **SCORING
    )


@pytest.mark.parametrize("change", AWKWARD)
@pytest.mark.parametrize("name", ["svc", "liblinear l1", "saga elastic", "lasso"])
def test_awkward_columns_and_extreme_grids_agree(name, change):
    check_awkward(name, change, 0)


@pytest.mark.slow
@pytest.mark.parametrize("change", AWKWARD)
@pytest.mark.parametrize("name", CLASSIFIERS | REGRESSORS)
def test_many_awkward_tables_agree(name, change):
    for seed in range(1, 6):
        check_awkward(name, change, seed)


def test_a_solver_that_takes_other_steps_is_left_to_itself(monkeypatch):
    monkeypatch.setattr(retracing.Problem, "seed", lambda self, least: 7)
    search = compare(CLASSIFIERS["saga l1"], {"C": [1, 2]}, *table(2), tolerance=0, **SCORING)
    assert "other steps" in search.route_reason_


def test_it_warns_when_a_run_is_cut_short_and_needs_no_seed():
    estimator = clone(CLASSIFIERS["saga l1"]).set_params(max_iter=3, random_state=None)
    search = rp.PathSearchCV(estimator, {"C": [1, 2]}, cv=2, refit=False)
    with pytest.warns(ConvergenceWarning, match="saga failed to converge"):
        assert search.fit(*table(2)).route_ == "path"
