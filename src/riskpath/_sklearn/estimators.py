"""`select` as a scikit-learn classifier and regressor."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskpath._api.select import select
from riskpath._core.arrays import Array, Bools, Floats
from riskpath._core.errors import RiskPathError
from riskpath._core.table import label_key
from riskpath._table.formats.frames import as_cells


class _Selecting(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked_rows(self, X: Any, *, reset: bool) -> Any:
        """A frame is kept as it is, so that its columns keep their types."""
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)
        checks = {"dtype": None, "ensure_all_finite": False, "ensure_min_samples": 1 + reset}
        X = validate_data(self, X, reset=reset, **checks)
        if X.dtype == object and not all(isinstance(cell, Hashable) for cell in X.flat):
            raise TypeError("Each cell of the X argument must be a string or a number.")
        return X

    def _checked_pair(self, X: Any, y: Any) -> tuple[Any, Array]:
        if y is None:
            raise RiskPathError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = self._checked_rows(X, reset=True)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(X, y)
        return X, y

    def _select(self, X: Any, y: Any, sample_weight: Any, **given: Any) -> None:
        # One number, as scikit-learn allows, weighs every row alike.
        is_even = sample_weight is None or isinstance(sample_weight, int | float)
        weights = None if is_even else _checked_weights(sample_weight)
        self.selection_ = select(X, y, weights=weights, **given, **self.get_params(deep=False))
        self.certificate_ = self.selection_.certificate

    def _ask(self, method: str, X: Any) -> Any:
        check_is_fitted(self, "selection_")
        return getattr(self.selection_.model, method)(self._checked_rows(X, reset=False))


def _checked_weights(given: Any) -> Floats:
    """`select` checks the rest; these are the errors that scikit-learn's callers expect."""
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.ndim != 1:
        raise RiskPathError(f"sample_weight needs one number for each row, not {weights.shape}.")
    if not weights.any():
        raise RiskPathError("Every sample weight is zero.")
    return weights


class RiskPathClassifier(ClassifierMixin, _Selecting):  # type: ignore[misc]
    """Chooses, fits and certifies a classifier. The parameters are those of `riskpath.select`.

    Attributes:
        selection_: What `select` returned.
        certificate_: Its certificate, or None. It does not cover a pipeline whose earlier steps
            learnt from the rows, since they saw the sealed ones.
        classes_: The classes, in the order of `predict_proba`'s columns.
    """

    def __init__(
        self,
        *,
        families: Any = "auto",
        rule: Any = "cv",
        loss: str = "auto",
        costs: Mapping[Any, float] | None = None,
        positive: Any = None,
        claims: str | Sequence[str] = (),
        require: str | None = None,
        refit: bool = False,
        confidence: float = 0.95,
        attempts: int = 1,
        certify: bool | str = True,
        effort: str = "normal",
        blend: bool | None = None,
        keep: Sequence[str] = (),
        store_rows: bool | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.families = families
        self.rule = rule
        self.loss = loss
        self.costs = costs
        self.positive = positive
        self.claims = claims
        self.require = require
        self.refit = refit
        self.confidence = confidence
        self.attempts = attempts
        self.certify = certify
        self.effort = effort
        self.blend = blend
        self.keep = keep
        self.store_rows = store_rows
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        by: Any = None,
        groups: Any = None,
        time: Any = None,
        unlabelled: Any = None,
    ) -> Self:
        """`sample_weight` is `select`'s `weights`, and the other options are as there."""
        X, y = self._checked_pair(X, y)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) < 2:
            raise RiskPathError("y has only one class, so there is nothing to predict.")
        # Every label is a class here, however it is spelled.
        labels = replace(as_cells(y, "y"), declared="category") if y.dtype.kind in "OUS" else y
        self._select(
            X,
            labels,
            sample_weight,
            task="classification",
            by=by,
            groups=groups,
            time=time,
            unlabelled=unlabelled,
        )
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> Array:
        """None where the model abstains, as it may after `require="answered-error<=..."`."""
        labels, model = self._ask("predict", X).tolist(), self.selection_.model
        place_of = dict(zip(model.classes, self._places(), strict=True)) | {None: -1}
        answers = (
            np.append(self.classes_.astype(object), [None]) if None in labels else self.classes_
        )
        return answers[[place_of[label] for label in labels]]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, an abstention counting as a mistake."""
        predicted = self.predict(X)
        check_consistent_length(predicted, y, sample_weight)
        return float(np.average(predicted == column_or_1d(y), weights=sample_weight))

    def predict_proba(self, X: Any) -> Floats:
        """Estimates, which no certificate covers. A class seen only in sealed rows gets 0."""
        return self._for_all_classes(self._ask("predict_proba", X))

    def predict_set(self, X: Any) -> Bools:
        """After `require="coverage>=..."`: which of `classes_` each row's set holds."""
        return self._for_all_classes(self._ask("predict_set", X))

    def _for_all_classes(self, known: Array) -> Array:
        widened = np.zeros((len(known), len(self.classes_)), known.dtype)
        widened[:, self._places()] = known
        return widened

    def _places(self) -> Array:
        """Where each of the model's classes stands in `classes_`."""
        given = as_cells(self.classes_, "y").texts
        place_of = {label_key(text): at for at, text in enumerate(given) if text is not None}
        return np.array([place_of[label_key(label)] for label in self.selection_.model.classes])


class RiskPathRegressor(RegressorMixin, _Selecting):  # type: ignore[misc]
    """Chooses, fits and certifies a regressor. The parameters are those of `riskpath.select`.

    Attributes:
        selection_: What `select` returned.
        certificate_: Its certificate, or None. It does not cover a pipeline whose earlier steps
            learnt from the rows, since they saw the sealed ones.
    """

    def __init__(
        self,
        *,
        families: Any = "auto",
        rule: Any = "cv",
        loss: str = "auto",
        claims: str | Sequence[str] = (),
        require: str | None = None,
        refit: bool = False,
        confidence: float = 0.95,
        attempts: int = 1,
        certify: bool | str = True,
        effort: str = "normal",
        blend: bool | None = None,
        keep: Sequence[str] = (),
        store_rows: bool | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.families = families
        self.rule = rule
        self.loss = loss
        self.claims = claims
        self.require = require
        self.refit = refit
        self.confidence = confidence
        self.attempts = attempts
        self.certify = certify
        self.effort = effort
        self.blend = blend
        self.keep = keep
        self.store_rows = store_rows
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        by: Any = None,
        groups: Any = None,
        time: Any = None,
        unlabelled: Any = None,
    ) -> Self:
        """`sample_weight` is `select`'s `weights`, and the other options are as there."""
        self._select(
            *self._checked_pair(X, y),
            sample_weight,
            task="regression",
            by=by,
            groups=groups,
            time=time,
            unlabelled=unlabelled,
        )
        return self

    def predict(self, X: Any) -> Array:
        return self._ask("predict", X)

    def predict_interval(self, X: Any) -> tuple[Floats, Floats]:
        """After `require="coverage>=..."`: each row's low and high end."""
        return self._ask("predict_interval", X)
