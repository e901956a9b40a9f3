"""A predictor that was fitted on the logarithm of the target, read in the target's own units."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.links import Link, from_logs
from riskpath._core.path import Predictor
from riskpath._model.parts import Part, require, require_predictor

LARGEST_LOG = 700.0


@dataclass(frozen=True, eq=False)
class Unlogging(Part):
    """exp(output + offset) − shift, and never below 0."""

    kind = "unlogging"

    shift: int
    offset: float
    highest: float
    """Of the exponent: a straight line in logarithms soon runs wild."""

    def apply(self, logs: Floats) -> Floats:
        return from_logs(np.minimum(logs + self.offset, self.highest), self.shift)

    def check(self, columns: int, classes: int) -> None:
        require(type(self.shift) is int and self.shift in (0, 1), "the shift is out of range")
        for value in (self.offset, self.highest):
            is_usable = isinstance(value, float) and -2 * LARGEST_LOG < value <= LARGEST_LOG
            require(is_usable, "a logarithm is out of range")


@dataclass(frozen=True, eq=False)
class Exponential(Part):
    kind = "exponential"

    inner: Part
    unlogging: Unlogging

    @property
    def link(self) -> Link:
        return "identity"

    def raw(self, features: Floats) -> Floats:
        return self.unlogging.apply(cast(Predictor, self.inner).raw(features))

    def check(self, columns: int, classes: int) -> None:
        require(isinstance(self.unlogging, Unlogging), "a part has the wrong type")
        require(not classes, "a logarithm does not suit the task")
        require_predictor(self.inner, columns, classes)
        self.unlogging.check(columns, classes)
