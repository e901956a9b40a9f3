"""A weighted sum of several predictors' scores."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.links import Link
from riskpath._core.path import Predictor
from riskpath._model.parts import Part, checked_outputs, require, require_array, require_predictor

# No member may rule a class out by more log-odds than this.
_DEEPEST = -14.0


@dataclass(frozen=True, eq=False)
class Blend(Part):
    kind = "blend"

    members: tuple[Part, ...]
    weights: Floats
    offsets: Floats
    link: Link
    """Identity or softmax."""

    def raw(self, features: Floats) -> Floats:
        return self.summed(self.scores(features))

    def scores(self, features: Floats) -> list[Floats]:
        members = cast(tuple[Predictor, ...], self.members)
        return [blendable(member.raw(features), member.link) for member in members]

    def summed(self, scores: list[Floats]) -> Floats:
        out = np.tile(self.offsets, (len(scores[0]), 1))
        for each, weight in zip(scores, self.weights, strict=True):
            out += weight * each
        return out

    def check(self, columns: int, classes: int) -> None:
        require(isinstance(self.members, tuple) and self.members, "the blend has no members")
        for member in self.members:
            require(not isinstance(member, Blend), "a member has the wrong type")
            require_predictor(member, columns, classes)
        require(self.link in ("identity", "softmax"), "the link does not suit a blend")
        require_array("weights", self.weights, np.float64, len(self.members))
        require_array("offsets", self.offsets, np.float64, checked_outputs(self.link, classes))


def blendable(raw: Floats, link: Link) -> Floats:
    """The value, or a score for each class."""
    if link in ("identity", "shares"):
        return raw
    if link == "logistic":
        raw = np.hstack([np.zeros_like(raw), raw])
    return np.maximum(raw - raw.max(axis=1, keepdims=True), _DEEPEST)
