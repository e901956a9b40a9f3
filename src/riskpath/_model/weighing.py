"""How a model decides when mistakes do not all count the same."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.costs import Costs
from riskpath._core.metric import Metric
from riskpath._metrics.catalogue import LOSSES
from riskpath._model.parts import Part, require, require_array, require_part, require_within


@dataclass(frozen=True, eq=False)
class StatedCost(Part):
    kind = "cost"

    true: str
    predicted: str | None
    cost: float

    def check(self, columns: int, classes: int) -> None:
        are_text = isinstance(self.true, str) and isinstance(self.predicted, str | None)
        require(are_text, "a cost names no class")
        require(isinstance(self.cost, float) and 0 <= self.cost < 1e100, "a cost is out of range")


@dataclass(frozen=True, eq=False)
class Weighing(Part):
    kind = "weighing"

    loss: str
    matrix: Floats
    """(true, predicted): the model answers the class with the least expected entry."""
    stated: tuple[StatedCost, ...]
    calibrated: bool = True
    """Whether it expects by the calibrated probabilities, or by the predictor's own."""

    @classmethod
    def of(cls, loss: Metric, prices: Floats) -> "Weighing":
        mistakes = loss.terms.costs.mistakes if loss.terms.costs else ()
        return cls(loss.name, prices, tuple(StatedCost(*mistake) for mistake in mistakes))

    @property
    def costs(self) -> Costs | None:
        mistakes = tuple((each.true, each.predicted, each.cost) for each in self.stated)
        return Costs(mistakes) if mistakes else None

    def check(self, columns: int, classes: int) -> None:
        require(self.loss in LOSSES, "the loss is unknown")
        require_array("matrix", self.matrix, np.float64, classes, classes)
        require_within("matrix", self.matrix, 0, 1e100)
        for each in self.stated:
            require_part(each, StatedCost, columns, classes)


CalibratedWeighing = Weighing
