"""A predictor that is linear in a basis."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.links import Link
from riskpath._model.parts import Basis, Part, checked_outputs, require_array, require_part


@dataclass(frozen=True, eq=False)
class LinearPredictor(Part):
    kind = "linear"

    basis: Basis
    weights: Floats
    """(outputs, basis width)"""
    intercepts: Floats
    link: Link

    def raw(self, features: Floats) -> Floats:
        out = np.empty((len(features), len(self.weights)))
        for rows, design in self.basis.blocks(features):
            out[rows] = design @ self.weights.T + self.intercepts
        return out

    def check(self, columns: int, classes: int) -> None:
        require_part(self.basis, Basis, columns, classes)
        outputs = checked_outputs(self.link, classes)
        require_array("weights", self.weights, np.float64, outputs, self.basis.width)
        require_array("intercepts", self.intercepts, np.float64, outputs)
