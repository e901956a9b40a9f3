"""A predictor that is linear in the n-grams of texts and in the other columns."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.links import Link
from riskpath._model.parts import Part, require, require_array, require_part
from riskpath._model.predictors.linear import LinearPredictor
from riskpath._model.predictors.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class TextPredictor(Part):
    kind = "text"

    vocabularies: tuple[Vocabulary, ...]
    weights: Floats
    """(the vocabularies' widths together, outputs), in float32."""
    unit: float
    """Of the weights, since float32 could not hold every target's size."""
    limits: Floats
    """(2, other columns): the least and the most that each counts as."""
    rest: LinearPredictor
    """The intercepts, and the other columns' part."""

    @property
    def link(self) -> Link:
        return self.rest.link

    def raw(self, features: Floats) -> Floats:
        out, start = self.rest.raw(clipped(features, self.limits)), 0
        for vocabulary in self.vocabularies:
            weights = self.weights[start : (start := start + vocabulary.width)]
            out += self.unit * vocabulary.read(features).times(weights).astype(float)
        return out

    def check(self, columns: int, classes: int) -> None:
        require(isinstance(self.rest, LinearPredictor), "a part is in the wrong place")
        require_array("limits", self.limits, np.float64, 2, None)
        require(self.limits.shape[1] <= columns, "the limits have the wrong shape")
        self.rest.check(self.limits.shape[1], classes)
        require(isinstance(self.vocabularies, tuple), "the vocabularies have the wrong type")
        for vocabulary in self.vocabularies:
            require_part(vocabulary, Vocabulary, columns, classes)
        require(isinstance(self.unit, float) and 0 < self.unit < 1e200, "the unit is out of range")
        width = sum(vocabulary.width for vocabulary in self.vocabularies)
        require_array("weights", self.weights, np.float32, width, len(self.rest.weights))


def clipped(features: Floats, limits: Floats) -> Floats:
    return np.clip(features[:, : limits.shape[1]], *limits)
