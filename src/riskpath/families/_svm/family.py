"""Support vector machines, by the price of a margin violation."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from riskpath._core.arrays import Array
from riskpath._core.dataset import Shape
from riskpath._core.errors import RiskPathError
from riskpath._core.family import CAVITY, Effort, Fit
from riskpath._core.objectives import Logistic, Objective, Softmax
from riskpath._core.path import Path
from riskpath.families._adaptation import Adaptation
from riskpath.families._kernel_family import KernelFamily, Recipe
from riskpath.families._levels import given_or, store_levels
from riskpath.families._svm.path import SVMPath

# Where no multiplier reaches this, the solution is exactly the hard margin's.
_HARD_COST = 1e6
_MOST_ROWS = 16_000
_MOST_ROWS_UNASKED = 3000


@dataclass(frozen=True, kw_only=True)
class SVM(KernelFamily):
    """A support vector machine on standardised columns. A level is C.

    `kernel` is "gaussian", "laplace", "polynomial" (of `degree`), "linear", a `riskpath.kernels`
    object or a function of two arrays. Each `gamma` is a path of its own; None tries a few. "auto"
    also adapts the columns to the rows, unless `gamma` is given: then it means "gaussian".

    `hard_margin` allows no violation. Regression is on the standardised target, and ignores
    misses up to `epsilon`.
    """

    name = "svm"
    _level_name = "C"

    epsilon: float = 0.1
    hard_margin: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        store_levels(self, whole=False)
        if not isinstance(self.epsilon, Real) or not 0 <= self.epsilon < np.inf:
            raise RiskPathError(f"epsilon must be a number of at least 0, not {self.epsilon!r}.")
        if self.hard_margin and self.levels is not None:
            raise RiskPathError("A hard margin has no C to choose: leave out levels.")

    def _plan(self, shape: Shape) -> Array:
        if self.hard_margin:
            return np.array([_HARD_COST])
        return given_or(self, 2.0 ** np.arange(-3, 8 if shape.classes else 6))

    def _recipes(self, shape: Shape, effort: Effort) -> Sequence[Recipe]:
        factors = (1, 0.25, 4) if effort == "thorough" else (1,)
        return [("gaussian", factor, Adaptation(0.6, 0.5)) for factor in factors]

    def _offers(self, shape: Shape) -> set[str]:
        return {"dimension", "description", CAVITY}

    def _objectives(self) -> tuple[type[Objective], ...]:
        """It minimises a hinge or a tube in their place, for the same targets."""
        return (Logistic, Softmax) if self.hard_margin else super()._objectives()

    def _obstacle(self, shape: Shape) -> str | None:
        if shape.rows > _MOST_ROWS:
            return f"its Gram matrix is limited to {_MOST_ROWS:,} rows; kernel-ridge takes more"
        return super()._obstacle(shape)

    def _reason_to_skip(self, shape: Shape) -> str | None:
        if shape.rows > _MOST_ROWS_UNASKED:
            return "its Gram matrix would be large"
        return None

    def _fit(self, fit: Fit) -> Path:
        data = fit.training()
        order = np.arange(data.rows)
        if data.objective.outputs > 1:
            data = data.take(order := np.argsort(data.targets, kind="stable"))
        return SVMPath(
            data,
            self._basis(data, fit.rng),
            fit.levels,
            self._function(),
            self._shown_kernel() | ({} if data.classes else {"epsilon": float(self.epsilon)}),
            is_hard=self.hard_margin,
            order=order if fit.rows is None else None,
        )
