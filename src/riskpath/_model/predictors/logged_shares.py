"""A predictor of the classes' shares, read as logarithms so that it blends with log-odds."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.links import Link
from riskpath._core.path import Predictor
from riskpath._model.parts import Part, require, require_predictor

# A share of 0 only says that a class is rare nearby.
_FLOOR = 0.05


def logged(shares: Floats) -> Floats:
    return np.log(np.maximum(shares, 0) + _FLOOR)


@dataclass(frozen=True, eq=False)
class LoggedShares(Part):
    kind = "logged-shares"

    inner: Part

    @property
    def link(self) -> Link:
        return "softmax"

    def raw(self, features: Floats) -> Floats:
        return logged(cast(Predictor, self.inner).raw(features))

    def check(self, columns: int, classes: int) -> None:
        require_predictor(self.inner, columns, classes)
        require(cast(Predictor, self.inner).link == "shares", "the predictor gives no shares")
