"""A blend, and a second model that reads its members' scores beside the columns."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.links import Link
from riskpath._core.path import Predictor
from riskpath._model.parts import Part, require_array, require_part, require_predictor
from riskpath._model.predictors.blend import Blend, blendable


@dataclass(frozen=True, eq=False)
class Stacked(Part):
    kind = "stacked"

    blend: Blend
    second: Part
    """Reads the `opinions`, and then the columns."""
    weights: Floats
    """Of the blend, and of the second model."""
    offsets: Floats

    @property
    def link(self) -> Link:
        return self.blend.link

    def raw(self, features: Floats) -> Floats:
        second, scores = cast(Predictor, self.second), self.blend.scores(features)
        blended = self.blend.summed(scores)
        revised = second.raw(np.hstack([opinions([*scores, blended]), features]))
        both = np.array([blended, blendable(revised, second.link)])
        return np.tensordot(self.weights, both, 1) + self.offsets

    def check(self, columns: int, classes: int) -> None:
        require_part(self.blend, Blend, columns, classes)
        width = (len(self.blend.members) + 1) * (classes if classes > 2 else 1)
        require_predictor(self.second, width + columns, classes)
        require_array("weights", self.weights, np.float64, 2)
        require_array("offsets", self.offsets, np.float64, len(self.blend.offsets))


def opinions(scores: list[Floats]) -> Floats:
    """Several models' scores side by side. Only the differences between classes mean anything."""
    if (outputs := scores[0].shape[1]) == 1:
        return np.hstack(scores)
    centred = (each - each.mean(axis=1, keepdims=True) for each in scores)
    return np.hstack([each[:, 1:] if outputs == 2 else each for each in centred])
