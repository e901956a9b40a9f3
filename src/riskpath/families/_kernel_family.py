"""The settings that kernel machines share."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np

from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import RiskPathError, require_positive, require_whole, unknown_name
from riskpath._core.family import Effort, Family
from riskpath._model.predictors.kernel import (
    CentredBasis,
    Distance,
    FunctionBasis,
    is_built_in,
    kernel_basis,
)
from riskpath._model.predictors.standardizer import Standardizer
from riskpath.families._adaptation import Adaptation
from riskpath.families._levels import is_wide, too_many_cells
from riskpath.kernels._functions import (
    MERCER_KERNELS,
    MOST_DEGREE,
    Kernel,
    KernelFunction,
    Sigmoid,
    check_mercer,
)

Recipe: TypeAlias = tuple[str, float, Adaptation]
"""A kernel's name, its gamma times the number of columns, and how its distance is adapted."""

_BY_NAME: dict[str, Any] = MERCER_KERNELS | {"sigmoid": Sigmoid}
# Times 1/columns: two rows are then about one width apart.
_USUAL_GAMMAS = {"gaussian": (0.25, 1, 4), "laplace": (0.25, 1)}
_MERCER_SAMPLE = 300
_LARGEST_DIAGONAL = 1e15


@dataclass(frozen=True, kw_only=True)
class KernelFamily(Family):
    _is_costly = True
    _holds_rows = True

    kernel: str | KernelFunction = "auto"
    gamma: float | Sequence[float] | None = None
    degree: int = 3
    _adaptation: Adaptation | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.kernel) and self.kernel not in ["auto", *_BY_NAME]:
            raise unknown_name("kernel", self.kernel, MERCER_KERNELS)
        require_whole("degree", self.degree, least=1, most=MOST_DEGREE)
        if self.gamma is None:
            return
        if self.kernel == "auto":
            object.__setattr__(self, "kernel", "gaussian")
        if not self._has_gamma():
            raise RiskPathError("gamma goes only with a kernel that is named and not linear.")
        given = self.gamma if isinstance(self.gamma, Iterable) else [self.gamma]
        gammas = sorted({require_positive("gamma", gamma) for gamma in given})
        if not gammas:
            raise RiskPathError("gamma is empty. Give a number or several, or leave it out.")
        object.__setattr__(self, "gamma", gammas[0] if len(gammas) == 1 else tuple(gammas))

    def _variants(self, shape: Shape, effort: Effort = "normal") -> Mapping[str, Family]:
        if self.kernel == "auto" and is_wide(shape):  # too many columns to tell which matter
            return replace(self, gamma=_scaled_gamma(1, shape))._variants(shape)
        if self.kernel == "auto":
            adapted = [self._adapted(shape, *recipe) for recipe in self._recipes(shape, effort)]
            return {f"{each.kernel}, gamma={each.gamma:g}": each for each in adapted}
        if not self._has_gamma() or isinstance(self.gamma, float):
            return {self._settings_label(self.gamma): self}
        gammas = self.gamma if isinstance(self.gamma, tuple) else self._usual_gammas(shape)
        return {self._settings_label(gamma): replace(self, gamma=gamma) for gamma in gammas}

    @abstractmethod
    def _recipes(self, shape: Shape, effort: Effort) -> Sequence[Recipe]:
        """What the kernel "auto" stands for."""

    def _adapted(self, shape: Shape, kernel: str, factor: float, adaptation: Adaptation) -> Self:
        variant = replace(self, kernel=kernel, gamma=_scaled_gamma(factor, shape))
        object.__setattr__(variant, "_adaptation", adaptation)
        return variant

    def _obstacle(self, shape: Shape) -> str | None:
        return too_many_cells(shape)

    def _foreign(self) -> str | None:
        is_ours = isinstance(self.kernel, str) or is_built_in(self.kernel)
        return None if is_ours else FunctionBasis.foreign

    def _has_gamma(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel != "linear"

    def _usual_gammas(self, shape: Shape) -> list[float]:
        factors = _USUAL_GAMMAS.get(str(self.kernel), (1,))
        return [_scaled_gamma(factor, shape) for factor in factors]

    def _settings_label(self, gamma: Any) -> str:
        name = self._kernel_name()
        words = [name] * (name != "gaussian") + ([f"gamma={gamma:g}"] if gamma else [])
        return ", ".join(words)

    def _kernel_name(self) -> str:
        if isinstance(self.kernel, str):
            return self.kernel
        return self.kernel._name if isinstance(self.kernel, Kernel) else "custom"

    def _function(self) -> KernelFunction:
        if not isinstance(self.kernel, str):
            return self.kernel
        settings = {"gamma": self.gamma} if self._has_gamma() else {}
        degree = {"degree": self.degree} if self.kernel == "polynomial" else {}
        return _BY_NAME[self.kernel](**settings, **degree)

    def _shown_kernel(self) -> dict[str, Any]:
        function = self._function()
        settings = vars(function) if is_built_in(function) else {}
        numbers = {name: (int if name == "degree" else float)(v) for name, v in settings.items()}
        columns = "adapted" if self._adaptation else "standardised"
        return {"kernel": self._kernel_name(), **numbers, "columns": columns}

    def _inputs(self, data: Dataset, rng: np.random.Generator) -> Standardizer | Distance:
        if self._adaptation is None:
            return Standardizer.fit(data)
        return self._adaptation.distance(data, rng, squared=self.kernel == "gaussian")

    def _basis(self, data: Dataset, rng: np.random.Generator) -> CentredBasis:
        """The kernel basis that has every row of `data` as a centre."""
        function, inputs = self._function(), self._inputs(data, rng)
        basis = kernel_basis(function, inputs, inputs.bounded(data.features))
        if not is_built_in(function):
            spread = np.linspace(0, data.rows - 1, min(data.rows, _MERCER_SAMPLE)).astype(int)
            if not (check := check_mercer(function, basis.centres[spread])):
                raise RiskPathError(f"The kernel cannot be used. On the training rows, {check}.")
        longest = basis.centres[[np.vecdot(basis.centres, basis.centres).argmax()]]
        if replace(basis, centres=longest).against(longest)[0, 0] > _LARGEST_DIAGONAL:
            raise RiskPathError("The kernel's values are too large. Lower its degree or gamma.")
        return basis


def _scaled_gamma(factor: float, shape: Shape) -> float:
    return float(f"{factor / shape.columns:.2g}")
