"""Standardised columns, each bent and stretched to suit a kernel."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._model.parts import Part, require_array, require_part, require_within
from riskpath._model.predictors.standardizer import FARTHEST, Standardizer


@dataclass(frozen=True, eq=False)
class Metric(Part):
    """z becomes slope·z plus a function that is linear between knots and flat outside them."""

    kind = "metric"

    standardizer: Standardizer
    slopes: Floats
    knots: Floats
    """(width, knots), rising."""
    heights: Floats

    @property
    def width(self) -> int:
        return self.standardizer.width

    def bounded(self, features: Floats) -> Floats:
        scores = self.standardizer.bounded(features)
        points = scores * self.slopes
        for at in np.flatnonzero(self.heights.any(axis=1)):
            points[:, at] += np.interp(scores[:, at], self.knots[at], self.heights[at])
        return points

    def check(self, columns: int, classes: int) -> None:
        require_part(self.standardizer, Standardizer, columns, classes)
        require_array("slopes", self.slopes, np.float64, self.width)
        require_array("knots", self.knots, np.float64, self.width, None)
        require_array("heights", self.heights, np.float64, *self.knots.shape)
        for name in ("slopes", "knots", "heights"):
            require_within(name, getattr(self, name), -FARTHEST, FARTHEST)
