"""Linear models, by their penalty."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.family import CAVITY, LEFT_OUT, Family, Fit
from riskpath._core.objectives import Logistic, Objective, Softmax, SquaredLoss
from riskpath._core.path import Path
from riskpath.families._levels import given_or, store_levels, too_many_cells, too_many_indicators
from riskpath.families._linear.constrained import ClassesPath, MarginPath, ValuesPath
from riskpath.families._linear.paths import LinearPath, LogisticPath, RidgePath


class _Form(NamedTuple):
    """How one objective is fitted."""

    path: Callable[[Dataset, Floats], LinearPath]
    levels: Floats
    offers: set[str]


_PENALTIES, _NORMS = np.logspace(1, -6, 22), 2.0 ** np.arange(-4, 5.5, 0.5)
_PENALISED: dict[type[Objective], _Form] = {
    SquaredLoss: _Form(RidgePath, np.logspace(3, -7, 51), {LEFT_OUT, "spectrum"}),
    Logistic: _Form(LogisticPath, _PENALTIES, {CAVITY, "growth"}),
    Softmax: _Form(LogisticPath, _PENALTIES, {CAVITY}),
}
_CONSTRAINED: dict[type[Objective], _Form] = {
    SquaredLoss: _Form(ValuesPath, _NORMS[_NORMS <= 4], set()),
    Logistic: _Form(MarginPath, _NORMS, {"margin"}),
    Softmax: _Form(ClassesPath, _NORMS, set()),
}


@dataclass(frozen=True, kw_only=True)
class Linear(Family):
    """Ridge or logistic regression on standardised columns. A level is the penalty per row.

    For m rows, scikit-learn's `alpha` is m·penalty and its `C` is 1/(m·penalty).

    Args:
        levels: The penalties to try, or the norms; None for a wide grid.
        constrained: Whether a level is instead the largest norm allowed to the weights. For two
            classes, the srm rule then gives the margin bound.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(80, 2))
        >>> family = rp.families.Linear(levels=[10, 0.001])
        >>> rp.select(X, X[:, 0] - X[:, 1], families=family).params
        {'penalty': 0.001}
    """

    name = "linear"
    _is_readable = True

    constrained: bool = False

    def __post_init__(self) -> None:
        store_levels(self, whole=False, falling=not self.constrained)

    @property
    def _level_name(self) -> str:  # type: ignore[override]
        return "norm" if self.constrained else "penalty"

    @property
    def _forms(self) -> dict[type[Objective], _Form]:
        return _CONSTRAINED if self.constrained else _PENALISED

    def _objectives(self) -> tuple[type[Objective], ...]:
        return tuple(self._forms)

    def _plan(self, shape: Shape) -> Array:
        return given_or(self, self._forms[type(shape.objective)].levels)

    def _offers(self, shape: Shape) -> set[str]:
        return {"dimension", "description"} | self._forms[type(shape.objective)].offers

    def _reason_to_skip(self, shape: Shape) -> str | None:
        # Ridge needs one fit and no folds; logistic regression, many steps for each output.
        return too_many_indicators(
            shape, allowance={SquaredLoss: 12, Logistic: 3}.get(type(shape.objective), 1)
        )

    def _obstacle(self, shape: Shape) -> str | None:
        return too_many_cells(shape)

    def _is_richest(self, level: float, shape: Shape) -> bool:
        return level <= 1e-6 and not self.constrained

    def _fit(self, fit: Fit) -> Path:
        path = self._forms[type(fit.data.objective)].path(fit.training(), fit.levels)
        return path if fit.rows is None else path.without_rows()
