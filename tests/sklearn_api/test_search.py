"""GridSearchCV's contract, apart from the paths themselves."""

import copy
import inspect
import os
import pickle
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import loguniform
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Lasso, LassoLars, LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import riskpath as rp
from tests.sklearn_api.comparing import SKLEARN, compare, table, weights_for

ALPHAS = {"alpha": [0.1, 10.0, 100.0]}
X, y = table(0)


class Shifted(Ridge):
    def predict(self, X):
        return super().predict(X) + 1


class CountingScaler(StandardScaler):
    fits = 0

    def fit(self, X, y=None):
        CountingScaler.fits += 1
        return super().fit(X)


def test_the_signatures_are_scikit_learns():
    randomised = rp.RandomizedPathSearchCV
    assert str(inspect.signature(randomised)) == str(inspect.signature(RandomizedSearchCV))
    assert str(inspect.signature(rp.PathSearchCV)) == str(inspect.signature(GridSearchCV))


@pytest.mark.parametrize(
    ("why", "estimator", "grid", "data", "options"),
    [
        ("subclass of Ridge", Shifted(), ALPHAS, (X, y), {}),
        ("no path is known for LassoLars", LassoLars(), ALPHAS, (X, y), {}),
        ("positive=True", Ridge(positive=True), ALPHAS, (X, y), {}),
        ("does not vary alpha", Ridge(), {"fit_intercept": [True, False]}, (X, y), {}),
        ("float32", Ridge(), ALPHAS, (sparse.csr_array(X, dtype="f4"), y), {}),
        ("too sparse", SVR(), {"C": [1, 2]}, (sparse.eye_array(90, 900).tocsr(), y), {}),
        ("single vector", Ridge(), ALPHAS, (X, np.c_[y, -y]), {}),
        ("weights", Ridge(), ALPHAS, (X, y), {"fit": {"sample_weight": 2.0}}),
        ("metadata", Lasso(), ALPHAS, (X, y), {"fit": {"check_input": True}}),
        ("make_scorer", Ridge(), ALPHAS, (X, y), {"scoring": lambda m, X, y: m.coef_[0]}),
        ("precomputed", SVR(kernel="precomputed"), {"C": [0.1, 1]}, (X @ X.T, y), {}),
        ("no target", KMeans(n_init=1, random_state=0), {"n_clusters": [2, 3]}, (X, None), {}),
    ],
)
def test_what_has_no_path_is_refitted_and_says_why(why, estimator, grid, data, options):
    search = compare(estimator, grid, *data, tolerance=0, cv=2, **options)
    assert search.route_ == "refit"
    assert why in search.route_reason_


class Narrowing(rp.PathSearchCV):
    def _run_search(self, evaluate_candidates):
        scores = evaluate_candidates([{"alpha": 1}, {"alpha": 900}])["mean_test_score"]
        evaluate_candidates([{"alpha": 2 if scores[0] > scores[1] else 800}])


class Contrary(rp.PathSearchCV):
    @staticmethod
    def _select_best_index(refit, refit_metric, results):
        return results["mean_test_score"].argmin()


class Renamed(rp.PathSearchCV):
    pass


def test_a_subclass_may_steer_the_search():
    narrowed = Narrowing(Ridge(), ALPHAS).fit(X, y)
    assert narrowed.cv_results_["param_alpha"].tolist() == [1, 900, 2]
    assert "Narrowing has its own _run_search" in narrowed.route_reason_
    assert Contrary(Ridge(), ALPHAS).fit(X, y).best_params_ == {"alpha": 100.0}
    assert Renamed(Ridge(), ALPHAS).fit(X, y).route_ == "path"


def test_a_list_of_grids_may_swap_any_step():
    pipeline = Pipeline([("reduce", PCA()), ("model", Ridge())])
    grids = [
        {"reduce__n_components": [2, 3], "model__alpha": np.logspace(-1, 2, 3)},
        {
            "reduce": ["passthrough", None],
            "model": [KNeighborsRegressor()],
            "model__n_neighbors": [1, 9],
        },
        {"model": [LassoLars()], "model__alpha": [0.01, 0.1]},
        {},
    ]
    search = compare(pipeline, grids, X, y, cv=3, return_train_score=True)
    assert search.route_ == "mixed"
    assert "model__n_neighbors of KNeighborsRegressor" in search.route_reason_


@pytest.mark.parametrize("last", [Ridge(), LassoLars(copy_X=False)])
def test_earlier_steps_are_fitted_once_per_fold_and_setting(last):
    pipeline = Pipeline([("scale", CountingScaler()), ("model", last)])
    grid = {
        "scale__with_mean": [True, False],
        "model__alpha": [0.01, 0.1, 1],
        "model__fit_intercept": [True, False],
    }
    compare(pipeline, grid, X + 3, y, cv=3)
    CountingScaler.fits = 0
    rp.PathSearchCV(pipeline, grid, cv=3, refit=False).fit(X, y)
    assert CountingScaler.fits == 2 * 3


UNSHUFFLED = {"cv": KFold(2)} if SKLEARN >= (1, 9) else {"cv": 2, "shuffle": False}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "encoder", [TargetEncoder(**UNSHUFFLED), OneHotEncoder(handle_unknown="ignore")]
)
def test_frames_pass_through_encoders(frame, encoder):
    if frame is pl.DataFrame and isinstance(encoder, OneHotEncoder) and SKLEARN < (1, 8):
        pytest.skip("this scikit-learn cannot join a polars frame to sparse columns")
    rows = frame({"size": X[:, 0], "town": [f"t{at % 30}" for at in range(len(X))]})
    columns = make_column_transformer((encoder, ["town"]), remainder="passthrough")
    grid = {"ridge__alpha": [0.1, 10]}
    search = compare(make_pipeline(columns, Ridge()), grid, rows, y, cv=2, return_train_score=True)
    assert search.route_ == "path", search.route_reason_
    assert list(search.feature_names_in_) == ["size", "town"]


def test_refit_may_be_a_callable_or_off():
    search = compare(
        Ridge(), ALPHAS, X, y, refit=lambda results: results["mean_test_score"].argmin()
    )
    assert search.best_params_ == {"alpha": 100.0} == {"alpha": search.best_estimator_.alpha}
    compare(Ridge(), ALPHAS, X, y, refit=False)
    compare(Ridge(), ALPHAS, X, y, refit=False, scoring=("r2", "explained_variance"))


def test_a_callable_may_return_several_scores():
    def scoring(model, X, y):
        return {"fit": model.score(X, y), "size": model[-1].coef_[0]}

    pipeline = make_pipeline(StandardScaler(), Ridge())
    compare(pipeline, {"ridge__alpha": [-1, 1, 9]}, X, y, scoring=scoring, refit="fit")


@pytest.mark.parametrize("error_score", [np.nan, -7])
def test_failures_get_the_error_score(error_score):
    search = compare(Ridge(), {"alpha": [1, -1, 2, "x", 0]}, X, y, error_score=error_score)
    assert search.route_ == "mixed"
    compare(Ridge(), {"alpha": [1, 2], "tol": [1, -1]}, X, y, error_score=error_score)
    compare(
        KNeighborsRegressor(), {"n_neighbors": [1, 2, 45, 46]}, X, y, cv=2, error_score=error_score
    )
    holed = X.copy()
    holed[0, 0] = np.nan
    compare(Ridge(), ALPHAS, holed, y, error_score=error_score, refit=False)
    with (
        pytest.warns(FitFailedWarning, match="5 fits failed out of a total of 15"),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "One or more")
        rp.PathSearchCV(Ridge(), {"alpha": [1, 2, -1]}, error_score=error_score).fit(X, y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "grid", "options"),
    [
        (Ridge(), {"alpha": [1, 2, -1]}, {"error_score": "raise"}),
        (Ridge(tol=-1), ALPHAS, {}),
        (Ridge(), {"alpha": [1, 2], "beta": [1]}, {}),
        (Ridge(), {"alpha": 1}, {}),
        (Ridge(), ALPHAS, {"scoring": "r3"}),
        (Ridge(), ALPHAS, {"scoring": mean_squared_error, "error_score": "raise"}),
        (Ridge(), ALPHAS, {"scoring": ["r2", "explained_variance"]}),
        (Ridge(), ALPHAS, {"scoring": "accuracy", "error_score": "raise"}),
        (Ridge(), ALPHAS, {"error_score": "ignore"}),
        (Ridge(), ALPHAS, {"refit": lambda results: 3}),
        (Ridge(), ALPHAS, {"cv": 1}),
        (Ridge(), ALPHAS, {"cv": "five"}),
        (Ridge(), ALPHAS, {"cv": []}),
        (Ridge(), ALPHAS, {"cv": GroupKFold(2)}),
        (Ridge(), ALPHAS, {"n_jobs": 0}),
        (KNeighborsClassifier(), {"n_neighbors": [1, 2]}, {}),
        (LogisticRegression(), {"C": [1, 2]}, {}),
    ],
)
def test_a_wrong_call_raises_what_grid_search_raises(estimator, grid, options):
    with pytest.raises((ValueError, TypeError, IndexError)) as theirs:
        GridSearchCV(estimator, grid, **options).fit(X, y)
    with pytest.raises(theirs.type) as ours:
        rp.PathSearchCV(estimator, grid, **options).fit(X, y)
    assert str(ours.value)[:20].replace("Path", "Grid") == str(theirs.value)[:20]


def test_constant_and_single_row_folds_score_as_usual():
    compare(Ridge(), ALPHAS, X, np.ones(len(X)), cv=2)
    compare(Ridge(), ALPHAS, X[:6], y[:6], cv=6)


def test_metadata_is_routed():
    groups, weights = np.arange(len(y)) % 5, np.abs(y)
    with config_context(enable_metadata_routing=True):
        search = compare(Ridge(), ALPHAS, X, y, cv=GroupKFold(2), fit={"groups": groups})
        assert search.route_ == "path"
        scorer = make_scorer(mean_squared_error).set_score_request(sample_weight="importance")
        search = compare(Ridge(), ALPHAS, X, y, scoring=scorer, fit={"importance": weights})
        assert search.route_ == "path"
        asking = (
            Ridge()
            .set_fit_request(sample_weight="importance")
            .set_score_request(sample_weight=False)
        )
        assert compare(asking, ALPHAS, X, y, fit={"importance": weights}).route_ == "path"
        pipeline = Pipeline([("scale", MinMaxScaler()), ("model", asking)])
        search = compare(pipeline, {"model__alpha": [1, 9]}, X, y, fit={"importance": weights})
        assert search.route_ == "refit"


@pytest.mark.parametrize("weighted", [["scale"], ["model"], ["scale", "model"]])
def test_a_pipelines_weights_reach_the_steps_that_they_name(weighted):
    pipeline = Pipeline([("scale", StandardScaler()), ("model", Ridge())])
    fit = {f"{step}__sample_weight": pd.Series(weights_for(y))[::-1] for step in weighted}
    assert compare(pipeline, {"model__alpha": [0, 1, 90]}, X, y, fit=fit, cv=2).route_ == "mixed"


def test_weights_reach_only_the_scorers_that_take_them():
    options = {"scoring": ["r2", "neg_max_error"], "refit": "r2", "return_train_score": True}
    fit = {"sample_weight": weights_for(y).tolist()}
    assert compare(Ridge(), {"alpha": [0, 1, 90]}, X, y, fit=fit, cv=2, **options).route_ == "mixed"


@pytest.mark.parametrize("random_state", [3, np.random.RandomState(3)], ids=["seed", "generator"])
@pytest.mark.parametrize(
    ("others", "route"),
    [
        ({}, "path"),
        ({"fit_intercept": [True, False]}, "path"),
        ({"tol": loguniform(1e-5, 1)}, "refit"),
    ],
)
def test_a_randomised_search_draws_and_scores_the_same_candidates(random_state, others, route):
    drawn = {"alpha": loguniform(1e-3, 1)} | others
    search = compare(Lasso(), drawn, X, y, n_iter=8, cv=2, random_state=copy.deepcopy(random_state))
    assert search.route_ == route, search.route_reason_


@pytest.mark.parametrize("options", [{"n_iter": 0}, {"n_iter": 2.0}, {"random_state": "seed"}])
def test_a_randomised_search_refuses_what_its_peer_refuses(options):
    with pytest.raises(ValueError, match=f"The '{min(options)}' parameter of"):
        rp.RandomizedPathSearchCV(Ridge(), ALPHAS, **options).fit(X, y)


def test_it_nests_pickles_and_takes_a_generator_of_splits(capsys):
    search = rp.PathSearchCV(DecisionTreeRegressor(random_state=0), {"ccp_alpha": [0, 0.1]})
    peer = GridSearchCV(search.estimator, search.param_grid)
    assert (
        cross_val_score(search, X, y, cv=2).tolist() == cross_val_score(peer, X, y, cv=2).tolist()
    )
    copy = pickle.loads(pickle.dumps(clone(search).fit(X.tolist(), y.tolist())))
    assert copy.score(X, y) == peer.fit(X, y).score(X, y)
    search.set_params(cv=KFold(5).split(X), verbose=2).fit(X, y)
    assert search.best_score_ == pytest.approx(peer.best_score_)
    assert capsys.readouterr().out.count("ccp_alpha=(2 values)") == 5


def test_workers_change_nothing():
    from joblib import parallel_config

    pipeline = make_pipeline(StandardScaler(), Ridge())
    with parallel_config(backend="threading"):
        grid = {"ridge__alpha": [1, 9], "ridge__fit_intercept": [True, False]}
        assert compare(pipeline, grid, X, y, cv=2, n_jobs=4).route_ == "path"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_estimator_checks_that_grid_search_passes():
    def failed(kind):
        search = kind(Ridge(), {"alpha": [0.1, 1.0]}, cv=2, error_score="raise")
        results = check_estimator(search, on_fail=None)
        return {each["check_name"] for each in results if each["status"] == "failed"}

    assert failed(rp.PathSearchCV) <= failed(GridSearchCV)


@pytest.mark.slow
def test_scikit_learns_own_tests_pass_with_ours_in_their_place():
    theirs = "sklearn.model_selection.tests.test_search"
    plugins = ["-p", "tests.sklearn_api.in_their_place", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", "-q", "-c", os.devnull, *plugins, "--pyargs", theirs]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
    assert int(re.search(r"(\d+) searches followed a path", done.stdout)[1]) > 10
