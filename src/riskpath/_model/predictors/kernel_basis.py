"""A row's kernel with each of some training rows, as a basis."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from riskpath._core.arrays import Floats
from riskpath._core.errors import RiskPathError
from riskpath._model.parts import (
    Basis,
    InconsistentError,
    require,
    require_array,
    require_part,
    require_within,
)
from riskpath._model.predictors.metric import Metric
from riskpath._model.predictors.standardizer import FARTHEST, Standardizer
from riskpath.kernels._functions import MERCER_KERNELS, Kernel, KernelFunction, checked_gram

# Far from the training rows a polynomial kernel can overflow.
_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class CentredBasis(Basis):
    holds_training_rows = True

    inputs: Standardizer | Metric
    centres: Floats

    @property
    def width(self) -> int:
        return len(self.centres)

    def transform(self, features: Floats) -> Floats:
        return self.against(self.inputs.bounded(features))

    @abstractmethod
    def against(self, points: Floats, dtype: DTypeLike = np.float64) -> Floats:
        """The kernel of standardised points with the centres."""

    def check(self, columns: int, classes: int) -> None:
        require_part(self.inputs, Standardizer | Metric, columns, classes)
        require_array("centres", self.centres, np.float64, None, self.inputs.width)
        require(self.width, "there are no centres")
        require_within("centres", self.centres, -FARTHEST, FARTHEST)


@dataclass(frozen=True, eq=False)
class KernelBasis(CentredBasis):
    kind = "kernel"

    name: str
    gamma: float = 1.0
    degree: int = 1
    offset: float = 0.0

    @cached_property
    def _kernel(self) -> Kernel:
        kind = MERCER_KERNELS[self.name]
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})

    def against(self, points: Floats, dtype: DTypeLike = np.float64) -> Floats:
        gram = self._kernel._gram(points, self.centres, dtype)
        return gram.clip(-_LARGEST, _LARGEST, out=gram) if self.name == "polynomial" else gram

    def check(self, columns: int, classes: int) -> None:
        super().check(columns, classes)
        require(isinstance(self.name, str) and self.name in MERCER_KERNELS, "the kernel is unknown")
        try:
            self._kernel  # noqa: B018
        except RiskPathError as error:
            raise InconsistentError("the kernel's settings are out of range") from error


@dataclass(frozen=True, eq=False)
class SyntheticBasis(KernelBasis):
    """Its centres were drawn at random, and are no training rows."""

    kind = "synthetic-kernel"
    holds_training_rows = False


@dataclass(frozen=True, eq=False)
class FunctionBasis(CentredBasis):
    kind = "function"
    foreign = "a kernel function of your own"

    function: KernelFunction

    def against(self, points: Floats, dtype: DTypeLike = np.float64) -> Floats:
        return checked_gram(self.function, points, self.centres).astype(dtype, copy=False)


def is_built_in(kernel: KernelFunction) -> bool:
    return type(kernel) in MERCER_KERNELS.values()


def kernel_basis(
    kernel: KernelFunction, inputs: Standardizer | Metric, centres: Floats
) -> CentredBasis:
    if not (isinstance(kernel, Kernel) and is_built_in(kernel)):
        return FunctionBasis(inputs, centres, kernel)
    settings = {name: float(value) for name, value in vars(kernel).items()}
    degree = int(settings.pop("degree", 1))
    return KernelBasis(inputs, centres, kernel._name, degree=degree, **settings)
