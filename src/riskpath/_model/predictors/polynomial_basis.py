"""Products of polynomials that are orthonormal on the training rows, a column at a time."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._model.parts import Basis, require, require_array, require_part, require_within
from riskpath._model.predictors.standardizer import Standardizer

_LARGEST = 1e150


@dataclass(frozen=True, eq=False)
class PolynomialBasis(Basis):
    """Each input's polynomials follow p₀ = 1 and normₖ·pₖ₊₁ = (x − shiftₖ)·pₖ − normₖ₋₁·pₖ₋₁."""

    kind = "polynomial"

    inputs: Standardizer
    shifts: Floats
    """(degree, inputs)"""
    norms: Floats
    factors: Ints
    """(terms, most factors): each is degree·inputs + input, so that 0 stands for the constant 1."""

    @property
    def width(self) -> int:
        return len(self.factors)

    def transform(self, features: Floats) -> Floats:
        points = self.inputs.transform(features).T
        values = np.ones((len(self.shifts) + 1, *points.shape))
        with np.errstate(over="ignore", invalid="ignore"):
            for degree, (shift, norm) in enumerate(zip(self.shifts, self.norms, strict=True)):
                following = (points - shift[:, None]) * values[degree]
                if degree:
                    following -= self.norms[degree - 1, :, None] * values[degree - 1]
                values[degree + 1] = following / norm[:, None]
            flat = values.reshape(len(values) * len(points), -1)
            terms = flat[self.factors[:, 0]]
            for factor in self.factors.T[1:]:
                terms *= flat[factor]
        return np.nan_to_num(terms, copy=False).clip(-_LARGEST, _LARGEST).T

    def check(self, columns: int, classes: int) -> None:
        require_part(self.inputs, Standardizer, columns, classes)
        require_array("shifts", self.shifts, np.float64, None, self.inputs.width)
        require_array("norms", self.norms, np.float64, *self.shifts.shape)
        require((self.norms > 0).all(), "a norm is not positive")
        require_array("factors", self.factors, np.int64, None, None)
        require(self.factors.size, "there are no terms")
        require_within("factors", self.factors, 0, self.shifts.size + self.inputs.width)
