"""Linear models, by their penalty."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Array
from riskpath._core.dataset import Shape
from riskpath._core.family import CAVITY, LEFT_OUT, Family, Fit
from riskpath._core.path import Path
from riskpath.families._levels import given_or, store_levels
from riskpath.families._limits import too_many_cells, too_many_indicators
from riskpath.families._linear.constrained import ClassesPath, MarginPath, ValuesPath
from riskpath.families._linear.paths import LogisticPath, RidgePath


@dataclass(frozen=True, kw_only=True)
class Linear(Family):
    """Ridge or logistic regression on standardised columns. A level is the penalty per row.

    For m rows, scikit-learn's `alpha` is m·penalty and its `C` is 1/(m·penalty). With
    `constrained=True` a level is instead the largest norm allowed to the weights, and for two
    classes the srm rule gives the margin bound.
    """

    name = "linear"
    _is_readable = True

    constrained: bool = False

    def __post_init__(self) -> None:
        store_levels(self, whole=False, falling=not self.constrained)

    @property
    def _level_name(self) -> str:  # type: ignore[override]
        return "norm" if self.constrained else "penalty"

    def _plan(self, shape: Shape) -> Array:
        if self.constrained:
            return given_or(self, 2.0 ** np.arange(-4, 5.5 if shape.classes else 2.5, 0.5))
        if shape.classes:
            return given_or(self, np.logspace(1, -6, 22))
        return given_or(self, np.logspace(3, -7, 51))

    def _offers(self, shape: Shape) -> set[str]:
        if self.constrained:
            return {"dimension", "description"} | ({"margin"} if shape.classes == 2 else set())
        extra = {0: {LEFT_OUT, "spectrum"}, 2: {"growth", CAVITY}}.get(shape.classes, {CAVITY})
        return {"dimension", "description"} | extra

    def _reason_to_skip(self, shape: Shape) -> str | None:
        # Ridge needs one fit and no folds; logistic regression, many steps for each output.
        return too_many_indicators(shape, allowance={0: 12, 2: 3}.get(shape.classes, 1))

    def _obstacle(self, shape: Shape) -> str | None:
        return too_many_cells(shape)

    def _is_richest(self, level: float, shape: Shape) -> bool:
        return level <= 1e-6 and not self.constrained

    def _fit(self, fit: Fit) -> Path:
        if self.constrained and fit.data.classes == 2:
            return MarginPath(fit.training(), fit.levels)
        if self.constrained:
            return (ClassesPath if fit.data.classes else ValuesPath)(fit.training(), fit.levels)
        if fit.data.classes:
            return LogisticPath(fit.training(), fit.levels)
        return RidgePath(fit.training(), fit.levels, is_final=fit.rows is None)
