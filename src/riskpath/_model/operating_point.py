"""The one number that sealed rows may set: a threshold, an abstention, or the size of a set."""

import math
import sys
from dataclasses import dataclass, replace

import numpy as np

from riskpath._core.arrays import Array, Bools, Floats
from riskpath._core.metric import ABSTAINED, Answers
from riskpath._model.parts import Part, require

UNBOUNDED = sys.float_info.max
"""The width of an interval that is the whole line."""


@dataclass(frozen=True, eq=False)
class OperatingPoint(Part):
    kind = "setting"

    use: str
    """ "threshold", "abstention", "set" or "interval"."""
    value: float
    """The least score that is flagged, answered or in a set; or an interval's width."""
    positive: int | None = None

    def decisions(self, usual: Array | None, scores: Floats) -> Array:
        """`usual` are the class codes that would be answered without it."""
        if self.use == "threshold" and self.positive is not None:
            others = np.delete(np.arange(scores.shape[1]), self.positive)
            best_other = others[scores[:, others].argmax(axis=1)]
            return np.where(scores[:, self.positive] >= self.value, self.positive, best_other)
        assert usual is not None
        if self.use == "abstention":
            return np.where(scores.max(axis=1) >= self.value, usual, ABSTAINED)
        return usual

    def sets(self, scores: Floats) -> Bools:
        """The best class is always in, which can only raise the coverage."""
        return (scores >= self.value) | (np.arange(scores.shape[1]) == scores.argmax(1)[:, None])

    def applied(self, rows: Answers) -> Answers:
        if self.use in ("threshold", "abstention"):
            assert rows.scores is not None
            return replace(rows, predicted=self.decisions(rows.predicted, rows.scores))
        assert rows.conformity is not None
        if rows.scores is None:
            return replace(rows, covered=rows.conformity >= -self.value)
        is_best = rows.scores.argmax(axis=1) == rows.truth
        return replace(rows, covered=(rows.conformity >= self.value) | is_best)

    def check(self, columns: int, classes: int) -> None:
        uses = ("threshold", "abstention", "set") if classes else ("interval",)
        require(self.use in uses, "the setting does not suit the task")
        require(
            isinstance(self.value, float) and math.isfinite(self.value), "a setting is no number"
        )
        is_class = type(self.positive) is int and 0 <= self.positive < classes
        require(is_class or self.use != "threshold", "the positive class is unknown")


def class_conformity(scores: Floats, truth: Array, scored_classes: Bools) -> Floats:
    """Each row's score for its true class. No set holds a class that has no score."""
    own = scores[np.arange(len(truth)), truth]
    return np.where(scored_classes[truth], own, -np.inf)
