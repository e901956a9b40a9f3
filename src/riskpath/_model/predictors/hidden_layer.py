"""A layer of rectified linear units, as a basis."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._model.parts import Basis, require, require_array, require_part
from riskpath._model.predictors.standardizer import Standardizer


@dataclass(frozen=True, eq=False)
class HiddenLayer(Basis):
    kind = "hidden"

    inputs: Standardizer
    weights: Floats
    """(units, inputs)"""
    biases: Floats

    @property
    def width(self) -> int:
        return len(self.weights)

    def transform(self, features: Floats) -> Floats:
        return np.maximum(self.inputs.transform(features) @ self.weights.T + self.biases, 0)

    def check(self, columns: int, classes: int) -> None:
        require_part(self.inputs, Standardizer, columns, classes)
        require_array("weights", self.weights, np.float64, None, self.inputs.width)
        require(self.width, "there are no hidden units")
        require_array("biases", self.biases, np.float64, self.width)
