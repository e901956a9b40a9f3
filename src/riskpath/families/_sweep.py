"""Any scikit-learn estimator as a family, by plain refits."""

import inspect
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import RiskPathError, unknown_name
from riskpath._core.family import Family, Fit, Path
from riskpath._core.text import printable
from riskpath._model.predictors.foreign import ForeignPredictor
from riskpath._model.predictors.standardizer import Standardizer
from riskpath.families._limits import too_many_cells

_SIGNATURE_ROWS = 100


@dataclass(frozen=True)
class Sweep(Family):
    """`estimator`, refitted for each of the `values` of its `parameter`, from simple to complex.

    It gets a matrix of the numbers as they are, their gaps filled with the mean, followed by 0/1
    columns for categories and for gaps. The model can be certified, but not saved.
    """

    name = "sweep"
    _holds_rows = True

    estimator: Any
    parameter: str
    values: Sequence[Any]

    def __post_init__(self) -> None:
        methods = ("fit", "predict", "get_params")
        if isinstance(self.estimator, type) or not all(hasattr(self.estimator, m) for m in methods):
            raise RiskPathError("Sweep needs a scikit-learn estimator, such as Ridge().")
        if self.parameter not in list(known := self.estimator.get_params()):
            raise unknown_name("parameter", self.parameter, known)
        is_list = isinstance(self.values, Iterable) and not isinstance(self.values, str)
        given = self.values if is_list else []
        values = [value.item() if isinstance(value, np.generic) else value for value in given]
        if not values or self.levels is not None:
            raise RiskPathError("Sweep takes its levels as `values`, a list of one or more.")
        object.__setattr__(self, "values", tuple(values))

    @property
    def _level_name(self) -> str:  # type: ignore[override]
        return self.parameter if self._is_numeric() else f"place in the list of {self.parameter}"

    def _plan(self, shape: Shape) -> Array:
        return np.array(self.values) if self._is_numeric() else np.arange(1, len(self.values) + 1)

    def _obstacle(self, shape: Shape) -> str | None:
        from sklearn import base

        wrong = base.is_regressor if shape.classes else base.is_classifier
        if hasattr(self.estimator, "__sklearn_tags__") and wrong(self.estimator):
            task = "classification" if shape.classes else "regression"
            return f"{type(self.estimator).__name__} is not for {task}"
        return too_many_cells(shape)

    def _takes_weights(self) -> bool:
        return "sample_weight" in inspect.signature(self.estimator.fit).parameters

    def _foreign(self) -> str | None:
        return ForeignPredictor.foreign

    def _is_richest(self, level: float, shape: Shape) -> bool:
        return not self._is_numeric()

    def _is_numeric(self) -> bool:
        return all(_is_number(value) for value in self.values)

    def _fit(self, fit: Fit) -> Path:
        data, seed = fit.training(), int(fit.rng.integers(2**31))
        inputs = Standardizer.fit(data)
        return _SweepPath(
            fit.levels, self, [self._refit(data, inputs, v, seed) for v in self.values]
        )

    def _refit(
        self, data: Dataset, inputs: Standardizer, value: Any, seed: int
    ) -> ForeignPredictor:
        from sklearn import base, dummy

        try:
            estimator = base.clone(self.estimator).set_params(**{self.parameter: value})
            estimator = base.clone(estimator)  # the value may be an estimator too
            for name, given in estimator.get_params().items():
                if name.endswith("random_state") and given is None:
                    estimator.set_params(**{name: seed})
            if data.classes and not np.ptp(data.targets):  # a fold with a single class
                estimator = dummy.DummyClassifier()
            extra = {} if data.weights is None else {"sample_weight": data.weights.copy()}
            estimator.fit(inputs.unscaled(data.features), data.targets.copy(), **extra)
            predictor = ForeignPredictor(inputs, estimator, data.classes, np.empty(0))
            return replace(predictor, signature=predictor.raw(data.features[:_SIGNATURE_ROWS]))
        except Exception as error:  # an estimator may fail in any way
            raise RiskPathError(
                f"{type(self.estimator).__name__} failed with {self.parameter}={value!r}: "
                f"{printable(error)}"
            ) from error


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


class _SweepPath(Path):
    def __init__(self, levels: Array, sweep: Sweep, predictors: list[ForeignPredictor]) -> None:
        self.levels, self.sweep, self.predictors = levels, sweep, predictors
        self.link, self.outputs = predictors[0].link, max(1, predictors[0].classes)

    def raw(self, features: Floats) -> Floats:
        return np.stack([predictor.raw(features) for predictor in self.predictors])

    def predictor(self, index: int) -> ForeignPredictor:
        return self.predictors[index]

    def params(self, index: int) -> dict[str, Any]:
        value = self.sweep.values[index]
        is_plain = value is None or isinstance(value, str | bool) or _is_number(value)
        name = type(self.sweep.estimator).__name__
        return {"estimator": name, self.sweep.parameter: value if is_plain else repr(value)}
