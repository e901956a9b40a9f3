"""What the families that run somebody else's models have in common."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import RiskPathError
from riskpath._core.family import Family, Fit
from riskpath._core.path import Path
from riskpath._core.text import printable
from riskpath._model.predictors.foreign import ForeignPredictor
from riskpath._model.predictors.standardizer import Standardizer
from riskpath.families._limits import too_many_cells

_SIGNATURE_ROWS = 100


@dataclass(frozen=True, kw_only=True)
class ForeignFamily(Family):
    _holds_rows = True

    @abstractmethod
    def _models(self, design: Floats, data: Dataset, seed: int) -> Sequence[Any]:
        """One for each level, with scikit-learn's methods for predicting."""

    @abstractmethod
    def _params(self, index: int) -> dict[str, Any]: ...

    @abstractmethod
    def _describe(self, index: int) -> str:
        """The start of the message for a level that fails."""

    def _obstacle(self, shape: Shape) -> str | None:
        return too_many_cells(shape)

    def _foreign(self) -> str | None:
        return ForeignPredictor.foreign

    def _fit(self, fit: Fit) -> Path:
        data, seed = fit.training(), int(fit.rng.integers(2**31))
        inputs, predictors = Standardizer.fit(data), []
        design = inputs.unscaled(data.features)
        if data.classes and not np.ptp(data.targets):  # a fold with a single class
            from sklearn.dummy import DummyClassifier

            models: Sequence[Any] = [DummyClassifier().fit(design, data.targets)] * len(fit.levels)
        else:
            models = self._models(design, data, seed)
        for index, model in enumerate(models):
            predictor = ForeignPredictor(inputs, model, data.classes, np.empty(0))
            with blaming(self._describe(index)):
                signature = predictor.raw(data.features[:_SIGNATURE_ROWS])
            predictors.append(replace(predictor, signature=signature))
        return _ForeignPath(fit.levels, self, predictors)


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # their code may fail in any way
        raise RiskPathError(f"{culprit}: {printable(error)}") from error


def plain_values(given: Any) -> tuple[Any, ...]:
    """Empty unless `given` is a list."""
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else []
    return tuple(value.item() if isinstance(value, np.generic) else value for value in values)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


class _ForeignPath(Path):
    def __init__(
        self, levels: Array, family: ForeignFamily, predictors: list[ForeignPredictor]
    ) -> None:
        self.levels, self.family, self.predictors = levels, family, predictors
        self.link, self.outputs = predictors[0].link, max(1, predictors[0].classes)

    def raw(self, features: Floats) -> Floats:
        return np.stack([predictor.raw(features) for predictor in self.predictors])

    def predictor(self, index: int) -> ForeignPredictor:
        return self.predictors[index]

    def params(self, index: int) -> dict[str, Any]:
        return self.family._params(index)
