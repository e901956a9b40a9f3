"""Any scikit-learn estimator as a family, by plain refits."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import RiskPathError, unknown_name
from riskpath._core.family import WEIGHTS
from riskpath._core.objectives import Logistic, Objective, Softmax, SquaredLoss
from riskpath.families._foreign import ForeignFamily, blaming, is_number, plain_values


@dataclass(frozen=True)
class Sweep(ForeignFamily):
    """`estimator`, refitted for each of the `values` of its `parameter`, from simple to complex.

    It gets a matrix of the numbers as they are, their gaps filled with the mean, followed by 0/1
    columns for categories and for gaps. The model can be certified, but not saved.
    """

    name = "sweep"

    estimator: Any
    parameter: str
    values: Sequence[Any]

    def __post_init__(self) -> None:
        methods = ("fit", "predict", "get_params")
        if isinstance(self.estimator, type) or not all(hasattr(self.estimator, m) for m in methods):
            raise RiskPathError("Sweep needs a scikit-learn estimator, such as Ridge().")
        if self.parameter not in list(known := self.estimator.get_params()):
            raise unknown_name("parameter", self.parameter, known)
        values = plain_values(self.values)
        if not values or self.levels is not None:
            raise RiskPathError("Sweep takes its levels as `values`, a list of one or more.")
        object.__setattr__(self, "values", values)

    @property
    def _level_name(self) -> str:  # type: ignore[override]
        return self.parameter if self._is_numeric() else f"place in the list of {self.parameter}"

    def _plan(self, shape: Shape) -> Array:
        return np.array(self.values) if self._is_numeric() else np.arange(1, len(self.values) + 1)

    def _objectives(self) -> tuple[type[Objective], ...]:
        from sklearn import base

        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        if has_tags and base.is_regressor(self.estimator):
            return (SquaredLoss,)
        if has_tags and base.is_classifier(self.estimator):
            return Logistic, Softmax
        return super()._objectives()

    def _takes(self) -> set[str]:
        arguments = inspect.signature(self.estimator.fit).parameters
        return {WEIGHTS} if "sample_weight" in arguments else set()

    def _is_richest(self, level: float, shape: Shape) -> bool:
        return not self._is_numeric()

    def _is_numeric(self) -> bool:
        return all(is_number(value) for value in self.values)

    def _models(self, design: Floats, data: Dataset, seed: int) -> list[Any]:
        from sklearn import base

        models = []
        for index, value in enumerate(self.values):
            with blaming(self._describe(index)):
                estimator = base.clone(self.estimator).set_params(**{self.parameter: value})
                estimator = base.clone(estimator)  # the value may be an estimator too
                for name, given in estimator.get_params().items():
                    if name.endswith("random_state") and given is None:
                        estimator.set_params(**{name: seed})
                extra = {} if data.weights is None else {"sample_weight": data.weights.copy()}
                estimator.fit(design.copy(), data.targets.copy(), **extra)
            models.append(estimator)
        return models

    def _describe(self, index: int) -> str:
        name = type(self.estimator).__name__
        return f"{name} failed with {self.parameter}={self.values[index]!r}"

    def _params(self, index: int) -> dict[str, Any]:
        value, name = self.values[index], type(self.estimator).__name__
        is_plain = value is None or isinstance(value, str | bool) or is_number(value)
        return {"estimator": name, self.parameter: value if is_plain else repr(value)}
