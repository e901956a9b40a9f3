"""Searches over the size of a pipeline's PCA or SelectKBest."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, chi2, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import riskpath as rp
from tests.sklearn_api.comparing import compare, table, weights_for

X, y = table(0, rows=160, columns=6)
LABELS = table(3, rows=160, columns=6)[1]
REDUCERS = {
    "covariance": (PCA(), "reduce__n_components"),
    "svd": (PCA(svd_solver="full", whiten=True), "reduce__n_components"),
    "best": (SelectKBest(f_regression), "reduce__k"),
}


def pipeline(reducer, *rest):
    later = [(f"step{at}", step) for at, step in enumerate(rest[:-1])]
    return Pipeline([("scale", StandardScaler()), ("reduce", reducer), *later, ("last", rest[-1])])


@pytest.mark.parametrize("name", REDUCERS)
@pytest.mark.parametrize(
    ("last", "targets", "scoring"),
    [(Ridge(30), y, None), (LogisticRegression(), LABELS, "neg_log_loss")],
    ids=["ridge", "logistic"],
)
def test_a_linear_last_step_shares_its_fit_too(name, last, targets, scoring):
    reducer, key = REDUCERS[name]
    grid = {key: [5, 1, 3], "last__fit_intercept": [True, False]}
    options = {"fit": {"last__sample_weight": weights_for(y)}, "return_train_score": True}
    search = compare(pipeline(reducer, last), grid, X, targets, scoring=scoring, cv=2, **options)
    assert search.route_ == "path", search.route_reason_


@pytest.mark.parametrize("name", REDUCERS)
@pytest.mark.parametrize("dtype", [float, np.float32])
def test_any_other_step_gets_the_very_same_columns(name, dtype):
    reducer, key = REDUCERS[name]
    estimator = pipeline(reducer, StandardScaler(), DecisionTreeRegressor(random_state=0))
    grid = {key: [1, 4, 0, 9, "all", None, 0.7, "mle"]}
    search = compare(estimator, grid, X.round().astype(dtype), y, cv=2, tolerance=0)
    assert f"One fit per fold and setting for {key}" in search.route_reason_


@pytest.mark.parametrize("name", REDUCERS)
def test_badly_scaled_and_repeated_columns_agree(name):
    reducer, key = REDUCERS[name]
    columns = np.hstack([X * np.geomspace(1e-5, 1e5, 6) + 1e3, X[:, :1], X[:, :1]])
    for last, targets in [(Ridge(1e-9), y), (LogisticRegression(max_iter=20), LABELS)]:
        estimator = Pipeline([("reduce", reducer), ("last", last)])
        compare(estimator, {key: [1, 4, 8, 20]}, columns, targets, cv=2, tolerance=1e-6)


def test_the_reducer_is_fitted_once_a_fold_beside_the_last_steps_own_path():
    calls = []

    def counted(X, y):
        calls.append(len(y))
        return f_regression(X, y)

    estimator = pipeline(SelectKBest(counted), Ridge())
    grid = {"reduce__k": [2, 4], "last__alpha": [1, 10, 100]}
    assert "last__alpha of Ridge" in compare(estimator, grid, X, y, cv=2).route_reason_
    calls.clear()
    rp.PathSearchCV(estimator, grid, cv=2, refit=False).fit(X, y)
    assert calls == [80, 80]


@pytest.mark.parametrize("name", REDUCERS)
def test_frames_and_swapped_reducers_agree(name):
    reducer, key = REDUCERS[name]
    estimator = pipeline("passthrough", Ridge())
    estimator[0].set_output(transform="pandas")
    grid = [{"reduce": [clone(reducer).set_output(transform="pandas")], key: [2, 3]}, {}]
    search = compare(estimator, grid, pd.DataFrame(X).add_prefix("x"), y, cv=2)
    assert f"{key} of Ridge" in search.route_reason_


def test_sparse_counts_keep_the_path():
    estimator = Pipeline([("reduce", SelectKBest(chi2)), ("last", LogisticRegression())])
    counts = sparse.csr_matrix(X.clip(0).round())
    search = compare(
        estimator, {"reduce__k": [1, 3, 6]}, counts, LABELS, scoring="neg_log_loss", cv=2
    )
    assert search.route_ == "path"


def test_an_inexact_solver_or_a_prying_scorer_gets_real_fits():
    grid = {"reduce__n_components": [2, 3]}
    rough = pipeline(PCA(svd_solver="randomized", random_state=0), Ridge())
    assert "not exact" in compare(rough, grid, X, y, cv=2, tolerance=0).route_reason_

    def noise(model, X, y):
        return model["reduce"].noise_variance_

    assert compare(pipeline(PCA(), Ridge()), grid, X, y, cv=2, scoring=noise).route_ == "refit"
