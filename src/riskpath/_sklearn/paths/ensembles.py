"""Forests and boosting: the smaller ensembles are the first members of the largest."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils.validation import validate_data

from riskpath._core.arrays import Array
from riskpath._sklearn.paths.contract import (
    FittedPath,
    Recipe,
    Weights,
    is_count,
    unsupported,
    with_params,
)


def _forest(estimator: Any, X: Any, y: Array, weights: Weights, sizes: list[int]) -> FittedPath:
    forest = with_params(estimator, n_estimators=sizes[-1]).fit(X, y, sample_weight=weights)
    classes = getattr(forest, "classes_", None)

    def answers(X: Any, method: str) -> Iterator[Array]:
        rows = validate_data(
            forest, X, reset=False, accept_sparse="csr", dtype=np.float32, ensure_all_finite=False
        )
        if sparse.issparse(rows) or not np.isfinite(rows).all():
            forest.predict(X)  # raises unless this forest takes such values
        total: Any = 0.0
        for size, tree in enumerate(forest.estimators_, 1):
            ask = tree.predict_proba if is_classifier(forest) else tree.predict
            total = total + ask(rows, check_input=False)
            if size in sizes:
                mean = total / size
                yield (
                    classes[mean.argmax(1)] if classes is not None and method == "predict" else mean
                )

    return FittedPath(sizes, answers, classes)


def _staged(
    parameter: str, estimator: Any, X: Any, y: Array, weights: Weights, sizes: list[int]
) -> FittedPath:
    model = with_params(estimator, **{parameter: sizes[-1]}).fit(X, y, sample_weight=weights)

    def answers(X: Any, method: str) -> Iterator[Array]:
        for stage in _at_sizes(getattr(model, f"staged_{method}")(X), sizes):
            # Gradient boosting's stages keep an axis that its `decision_function` drops.
            yield (
                stage[:, 0] if method == "decision_function" and stage.shape[1:] == (1,) else stage
            )

    return FittedPath(sizes, answers, getattr(model, "classes_", None))


def _at_sizes(stages: Iterable[Array], sizes: list[int]) -> Iterator[Array]:
    """Where boosting stopped early, the larger sizes get its last stage."""
    served = 0
    for size, stage in enumerate(stages, 1):
        if size == sizes[served]:
            served += 1
            yield stage
    for _ in sizes[served:]:
        yield stage


def _medians(estimator: Any, X: Any, y: Array, weights: Weights, sizes: list[int]) -> FittedPath:
    """AdaBoostRegressor's own stages ask every member again at each size."""
    model = with_params(estimator, n_estimators=sizes[-1]).fit(X, y, sample_weight=weights)

    def answers(X: Any, method: str) -> Iterator[Array]:
        rows = validate_data(model, X, reset=False, accept_sparse=["csr", "csc"], dtype=None)
        guesses = np.array([member.predict(rows) for member in model.estimators_]).T
        every_row = np.arange(len(guesses))
        for size in sizes:
            order = guesses[:, :size].argsort(axis=1)
            below = model.estimator_weights_[order].cumsum(axis=1)
            middle = (below >= below[:, -1:] / 2).argmax(axis=1)
            yield guesses[every_row, order[every_row, middle]]

    return FittedPath(sizes, answers)


def _lightgbm(estimator: Any, X: Any, y: Array, weights: Weights, sizes: list[int]) -> FittedPath:
    """LightGBM drops a round that finds no split, so we count what it has kept after each."""
    kept: list[int] = []
    counting = [lambda state: kept.append(state.model.current_iteration())]
    model = with_params(estimator, n_estimators=sizes[-1])
    model.fit(X, y, sample_weight=weights, callbacks=counting)

    def answers(X: Any, method: str) -> Iterator[Array]:
        return (getattr(model, method)(X, num_iteration=kept[size - 1]) for size in sizes)

    return FittedPath(sizes, answers, getattr(model, "classes_", None))


def _xgboost(estimator: Any, X: Any, y: Array, weights: Weights, sizes: list[int]) -> FittedPath:
    model = with_params(estimator, n_estimators=sizes[-1]).fit(X, y, sample_weight=weights)

    def answers(X: Any, method: str) -> Iterator[Array]:
        return (getattr(model, method)(X, iteration_range=(0, int(size))) for size in sizes)

    return FittedPath(sizes, answers, getattr(model, "classes_", None))


def _extra_keyword(estimator: Any, *harmless: str) -> str | None:
    """Further keywords may be other names for the number of rounds or the kind of boosting."""
    extra = estimator.get_params().keys() - type(estimator)().get_params().keys() - set(harmless)
    return f"the keyword {min(extra)} has no path" if extra else None


def _lightgbm_obstacle(estimator: Any) -> str | None:
    harmless = ("verbose", "verbosity", "max_bin", "deterministic", "force_row_wise")
    return _extra_keyword(estimator, *harmless) or unsupported(estimator, boosting_type=("gbdt",))


def _xgboost_obstacle(estimator: Any) -> str | None:
    harmless = ("use_label_encoder", "eta", "alpha", "lambda", "seed", "nthread", "num_class")
    return _extra_keyword(estimator, *harmless) or unsupported(
        estimator, booster=(None, "gbtree"), early_stopping_rounds=(None,), callbacks=(None,)
    )


FOREST = Recipe("n_estimators", is_count, _forest)
STAGES = Recipe("n_estimators", is_count, partial(_staged, "n_estimators"))
ITERATIONS = Recipe("max_iter", is_count, partial(_staged, "max_iter"))
MEDIANS = Recipe("n_estimators", is_count, _medians)
LIGHTGBM = Recipe("n_estimators", is_count, _lightgbm, _lightgbm_obstacle)
XGBOOST = Recipe("n_estimators", is_count, _xgboost, _xgboost_obstacle)
