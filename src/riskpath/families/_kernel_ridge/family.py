"""Kernel ridge regression, by its penalty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Array
from riskpath._core.dataset import Shape
from riskpath._core.errors import require_whole
from riskpath._core.family import LEFT_OUT, Effort, Fit, Path
from riskpath.families._adaptation import Adaptation
from riskpath.families._kernel_family import KernelFamily, Recipe
from riskpath.families._kernel_ridge.centres import with_synthetic_centres
from riskpath.families._kernel_ridge.paths import ExactPath, NystromPath, with_sampled_centres
from riskpath.families._levels import given_or, store_levels
from riskpath.families._limits import FEW_ROWS, MOST_EXACT_ROWS, too_many_indicators

_USUAL_CENTRES = 1000
_MOST_CENTRES = 8000
_MOST_ROWS_UNASKED = 100_000


@dataclass(frozen=True, kw_only=True)
class KernelRidge(KernelFamily):
    """Least squares in a kernel's feature space. A level is the penalty per row.

    `kernel`, `gamma` and `degree` are as for `SVM`. With more rows than `centres`, a
    random sample of that many spans the fit (Nyström); None means all of up to 3,000 rows, and
    1,000 beyond. For m rows, scikit-learn's `alpha` is m·penalty.
    """

    name = "kernel-ridge"
    _level_name = "penalty"

    centres: int | None = None
    synthetic: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        store_levels(self, whole=False, falling=True)
        if self.centres is not None:
            require_whole("centres", self.centres, least=1, most=_MOST_CENTRES)

    @property
    def _holds_rows(self) -> bool:  # type: ignore[override]
        return not self.synthetic

    def _plan(self, shape: Shape) -> Array:
        least = -7 if shape.rows > MOST_EXACT_ROWS else -6
        return given_or(self, np.logspace(0, least, 1 - 3 * least))

    def _recipes(self, shape: Shape, effort: Effort) -> Sequence[Recipe]:
        usual, further = ("laplace", 2.5, Adaptation(0.6, 0.5)), ("laplace", 0.25, Adaptation(0, 1))
        recipes = [
            ("laplace", 1, Adaptation(0.6, 0.5 if shape.classes else 0.75)),
            ("gaussian", 1, Adaptation(0.6, 0.75)),
            *((usual, further) if shape.classes else (further, usual)),
            ("gaussian", 0.25, Adaptation(0, 0.5)),
            ("gaussian", 3, Adaptation(0.6, 0.5)),
        ]
        if effort == "normal" and shape.rows > FEW_ROWS:  # each now takes as long as a network
            return recipes[1:3] if shape.rows <= MOST_EXACT_ROWS else recipes[2:3]
        if effort == "thorough" and shape.rows > MOST_EXACT_ROWS:  # enough rows for a narrow one
            return [*recipes[1:4], ("laplace", 6, Adaptation(0.6, 0.3))]
        return recipes[: {"quick": 1, "normal": 5}.get(effort)]

    def _offers(self, shape: Shape) -> set[str]:
        return {"dimension", "description", "spectrum", LEFT_OUT}

    def _reluctance(self, shape: Shape) -> str | None:
        is_slow = shape.rows > _MOST_ROWS_UNASKED
        return "it would be slow on so many rows" if is_slow else too_many_indicators(shape)

    def _is_richest(self, level: float, shape: Shape) -> bool:
        return level <= 1e-6 and self.kernel == "laplace"

    def _fit(self, fit: Fit) -> Path:
        data, is_final = fit.training(), fit.rows is None
        basis, settings = self._basis(data, fit.rng), self._shown_kernel()
        if self.synthetic:
            settings["centres"] = count = self.centres or min(2 * data.rows, _USUAL_CENTRES)
            basis = with_synthetic_centres(basis, count, fit.rng)
            return NystromPath(data, basis, fit.levels, settings, is_final=is_final)
        # By the whole table's size, so that its folds are fitted the same way.
        usual = _USUAL_CENTRES if fit.data.rows > MOST_EXACT_ROWS else data.rows
        centres = self.centres or usual
        if centres >= data.rows:
            return ExactPath(data, basis, fit.levels, settings, is_final=is_final)
        basis = with_sampled_centres(basis, centres, fit.rng)
        settings["centres"] = centres
        return NystromPath(data, basis, fit.levels, settings, is_final=is_final)
