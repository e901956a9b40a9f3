"""A family from one function that fits a whole path: the public way to add one."""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import RiskPathError
from riskpath._core.family import WEIGHTS
from riskpath._core.text import counted
from riskpath.families._catalogue import FAMILIES
from riskpath.families._foreign import ForeignFamily, blaming, is_number, plain_values

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
_TAKEN = ("auto", "blend", "sweep", *FAMILIES)


@dataclass(frozen=True)
class Custom(ForeignFamily):
    """A family of your own. `fit_path(X, y, levels)` returns one fitted model for each level.

    `levels` are numbers, from simple to complex. `X` is the matrix that `Sweep` gives, and `y`
    holds values, or class codes from 0. A model needs `predict(X)`; a classifier may add
    `predict_proba(X)`, with `classes_` for its columns' codes. If `fit_path` has the argument
    `sample_weight` or `random_state`, it is given that too. The model can be certified, but not
    saved.
    """

    _level_name = "level"

    name: str  # type: ignore[misc]
    fit_path: Callable[..., Iterable[Any]]
    levels: Sequence[float] = field(kw_only=True)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and _NAME.fullmatch(self.name)):
            raise RiskPathError(
                f"A family's name is a short word such as lasso, not {self.name!r}."
            )
        if self.name in _TAKEN:
            raise RiskPathError(f"The name '{self.name}' is riskpath's own. Choose another.")
        if not callable(self.fit_path):
            raise RiskPathError("fit_path must be a function of X, y and levels.")
        levels = plain_values(self.levels)
        if not (levels and all(map(is_number, levels)) and len(set(levels)) == len(levels)):
            raise RiskPathError("levels must be a list of distinct numbers, the simplest first.")
        object.__setattr__(self, "levels", levels)

    def _plan(self, shape: Shape) -> Array:
        return np.array(self.levels)

    def _takes(self) -> set[str]:
        return {WEIGHTS} if self._has_argument("sample_weight") else set()

    def _has_argument(self, argument: str) -> bool:
        return argument in inspect.signature(self.fit_path).parameters

    def _models(self, design: Floats, data: Dataset, seed: int) -> list[Any]:
        weights = None if data.weights is None else data.weights.copy()
        offered = {"sample_weight": weights, "random_state": seed}
        extra = {name: value for name, value in offered.items() if self._has_argument(name)}
        with blaming(f"The {self.name} family failed"):
            models = list(self.fit_path(design, data.targets.copy(), list(self.levels), **extra))
        if len(models) != len(self.levels):
            raise RiskPathError(
                f"The {self.name} family's fit_path returned {counted(len(models), 'model')} for "
                f"{counted(len(self.levels), 'level')}. It must return one for each."
            )
        return models

    def _describe(self, index: int) -> str:
        return f"The {self.name} family's model at level {self.levels[index]:g} cannot predict"

    def _params(self, index: int) -> dict[str, Any]:
        return {"level": self.levels[index]}
