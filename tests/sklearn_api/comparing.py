"""Running GridSearchCV and PathSearchCV side by side."""

import copy
import platform
import warnings

import numpy as np
import sklearn
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV

import riskpath as rp

SKLEARN = tuple(map(int, sklearn.__version__.split(".")[:2]))
# Elsewhere scikit-learn's compiler may fuse operations, and a path that must round alike refits.
ROUNDS_ALIKE = platform.machine().lower() in ("x86_64", "amd64")


def table(classes, *, rows=90, columns=4, seed=0, coarse=False):
    """`classes` is 0 for regression. Coarse values make many rows equally distant."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    signal = X[:, 0] + X[:, 1] * X[:, -1] + rng.normal(size=rows) / 2
    X = X.round() if coarse else X
    return X, signal.argsort().argsort() * classes // rows if classes else signal


def weights_for(y):
    """Uneven, and some of them zero."""
    return np.random.default_rng(1).exponential(size=len(y)) * (np.arange(len(y)) % 11 > 0)


def compare(estimator, grid, X, y, *, tolerance=1e-9, fit=None, **options):
    """Asserts that the two searches agree, and returns ours. With `n_iter`, they are randomised."""
    peer, kind = GridSearchCV, rp.PathSearchCV
    if "n_iter" in options:
        peer, kind = RandomizedSearchCV, rp.RandomizedPathSearchCV
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = peer(estimator, grid, **copy.deepcopy(options)).fit(X, y, **(fit or {}))
        ours = kind(estimator, grid, **options).fit(X, y, **(fit or {}))
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for key, expected in theirs.cv_results_.items():
        got = ours.cv_results_[key]
        if key == "params":
            assert repr(got) == repr(expected)
            continue
        assert (got.shape, got.dtype) == (expected.shape, expected.dtype), key
        if key.startswith("param_"):
            assert repr(got.tolist()) == repr(expected.tolist())
        elif key.startswith("rank_"):
            means = key.replace("rank_", "mean_")
            if np.array_equal(ours.cv_results_[means], theirs.cv_results_[means], equal_nan=True):
                assert got.tolist() == expected.tolist()
        elif not key.endswith("_time"):
            np.testing.assert_allclose(got, expected, tolerance, tolerance, err_msg=key)

    def fitted(search):
        return {name for name in vars(search) if name.endswith("_") and name[0] != "_"}

    assert fitted(ours) == fitted(theirs) | {"route_", "route_reason_"}
    assert (ours.n_splits_, ours.multimetric_) == (theirs.n_splits_, theirs.multimetric_)
    assert repr(ours.scorer_) == repr(theirs.scorer_)
    if hasattr(theirs, "best_score_"):
        np.testing.assert_allclose(ours.best_score_, theirs.best_score_, tolerance, tolerance)
    if hasattr(theirs, "best_estimator_") and ours.best_index_ == theirs.best_index_:
        assert type(ours.best_estimator_) is type(theirs.best_estimator_)
        np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    return ours
