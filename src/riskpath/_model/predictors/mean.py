"""The mean of like predictors' raw outputs."""

from dataclasses import dataclass
from typing import cast

from riskpath._core.arrays import Floats
from riskpath._core.links import Link
from riskpath._core.path import Predictor
from riskpath._model.parts import Part, require, require_predictor


@dataclass(frozen=True, eq=False)
class Mean(Part):
    kind = "mean"

    members: tuple[Part, ...]

    @property
    def link(self) -> Link:
        return self._predictors[0].link

    @property
    def _predictors(self) -> tuple[Predictor, ...]:
        return cast(tuple[Predictor, ...], self.members)

    def raw(self, features: Floats) -> Floats:
        first, *rest = self._predictors
        return sum((each.raw(features) for each in rest), first.raw(features)) / len(self.members)

    def check(self, columns: int, classes: int) -> None:
        require(isinstance(self.members, tuple) and self.members, "the mean has no members")
        for member in self.members:
            require_predictor(member, columns, classes)
        require(all(each.link == self.link for each in self._predictors), "the links differ")
