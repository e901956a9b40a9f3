"""What linear classifiers' paths share. A model is (outputs, columns + 1), the intercept last."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight

from riskpath._core.arrays import Array, Bools, Floats
from riskpath._sklearn.paths.contract import (
    FittedPath,
    UnfaithfulError,
    Weights,
    as_rows,
    served_among,
    with_params,
)

_SLACK_IN_DRIFTS = 30
_BALANCES_BY_WEIGHT = "sample_weight" in signature(compute_class_weight).parameters


@dataclass(frozen=True)
class Solved:
    fitted: Any
    """One of scikit-learn's own fits, for its classes and its precision."""
    models: list[Floats]
    is_steady: Bools
    shortfall: str | None = None
    shadows: Floats | None = None
    """One for each model. Where given, a row that rounding could misplace is not guessed at."""

    def path(self, values: list[Any], order: int = 1) -> FittedPath:
        """`order` is -1 if the models run against the values."""
        is_served, classes = self.is_steady[::order], self.fitted.classes_
        served, unsteady = served_among(values, is_served, "rounding would move some of the fits")
        # Log loss clips probabilities at their type's precision, so the type matters.
        models = np.array(self.models[::order], self.fitted.coef_.dtype)[is_served]
        shadows = None if self.shadows is None else self.shadows[::order][is_served]

        def answers(X: Any, method: str) -> Iterator[Array | UnfaithfulError]:
            rows = as_rows(X, [np.float64, np.float32])
            for level, model in enumerate(models):
                scores = scores_of(rows, model)
                if (
                    method == "predict"
                    and shadows is not None
                    and _is_close(scores, scores_of(rows, shadows[level]))
                ):
                    yield UnfaithfulError("rounding could give a row to another class")
                else:
                    yield _answer(scores, classes, method)

        return FittedPath(served, answers, classes, unsteady or self.shortfall)


def _answer(scores: Floats, classes: Array, method: str) -> Array:
    if method == "decision_function":
        return scores
    if method == "predict":
        return classes[(scores > 0) * 1 if scores.ndim == 1 else scores.argmax(axis=1)]
    if scores.ndim == 1:
        chances = expit(scores)
        return np.column_stack([1 - chances, chances])
    return softmax(scores, axis=1)


def _is_close(scores: Floats, shadows: Floats) -> bool:
    """Whether any row that rounding moves at all is near a boundary."""
    drifts = (scores - shadows).reshape(len(scores), -1)
    leads = np.abs(scores) if scores.ndim == 1 else np.ptp(np.sort(scores)[:, -2:], axis=1)
    slack = _SLACK_IN_DRIFTS * np.sqrt(np.mean(drifts**2))
    return bool(drifts[leads < slack].any())


def model_of(fitted: Any) -> Floats:
    return np.column_stack([fitted.coef_, np.broadcast_to(fitted.intercept_, len(fitted.coef_))])


def scores_of(rows: Any, model: Floats) -> Floats:
    scores = rows @ model[:, :-1].T + model[:, -1]
    return scores[:, 0] if len(model) == 1 else scores


def size_of(rows: Any, model: Floats) -> float:
    """The root mean square of its scores."""
    return float(np.sqrt(np.mean(scores_of(rows, model) ** 2)))


def class_weights(fitted: Any, y: Array, weights: Weights) -> Floats:
    given = {"sample_weight": weights} if _BALANCES_BY_WEIGHT else {}
    return compute_class_weight(fitted.class_weight, classes=fitted.classes_, y=y, **given)


def first_steps(estimator: Any, X: Any, y: Array, weights: Weights) -> Any:
    """A short real fit: it checks the options and the targets, and shows the steps to expect."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        rehearsal = with_params(estimator, max_iter=min(estimator.max_iter, 2))
        return rehearsal.fit(X, y, sample_weight=weights)


def warn_of_stopping(fitted: Any, solver: str, is_stopped: Bools) -> None:
    if is_stopped.any():
        message = (
            f"{solver} failed to converge in {fitted.max_iter} iterations for {is_stopped.sum()} "
            f"of {len(is_stopped)} fits. Raise max_iter, or scale the columns."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
