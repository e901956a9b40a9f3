"""Whether probabilities can be believed: the expected calibration error."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from numpy.random import Generator

from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._core.metric import Answers, Metric, Statistic

BINS = 10


class CalibrationError(Metric):
    """The mean absolute gap between probability and frequency, over ten bins of equal width.

    It is about the positive class, or with none about each row's likeliest class.
    """

    name, task, reads, measure = "calibration", "classification", "scores", "calibration error"
    is_rate = uses_positive = True

    def losses(self, said: Array, truth: Array, weights: Floats | None = None) -> Floats:
        if said.ndim > 2:
            return np.array([self.losses(each, truth, weights) for each in said])
        stated, is_hit, bins = binned(said, truth, self.terms.positive)
        residuals = is_hit - stated
        totals = np.bincount(bins, residuals if weights is None else weights * residuals)
        return np.sign(totals)[bins] * residuals

    def statistic(self, rows: Answers) -> Statistic:
        return BinnedResiduals(self, rows)

    def baseline(self, known: Answers, rows: Answers) -> float:
        return 0.0


def binned(scores: Floats, truth: Ints, positive: int | None) -> tuple[Floats, Bools, Ints]:
    """Each row's stated probability, whether it came true, and its bin."""
    about = scores.argmax(axis=1) if positive is None else np.full(len(truth), positive)
    stated = scores[np.arange(len(truth)), about].clip(0, 1)
    return stated, truth == about, np.minimum(stated * BINS, BINS - 1).astype(int)


@dataclass(frozen=True, eq=False)
class BinnedResiduals:
    metric: CalibrationError
    answers: Answers

    @property
    def rows(self) -> int:
        return len(self.answers)

    @property
    def observed(self) -> float | None:
        rows = self.answers
        if not len(rows) or (rows.weights is not None and not rows.weights.any()):
            return None
        losses = self.metric.losses(rows.outputs("scores"), rows.truth, rows.weights)
        return max(0.0, round(float(np.average(losses, weights=rows.weights)), 14))

    def upper(self, delta: float, rng: Generator) -> tuple[float, str]:
        from riskpath.bounds._calibration import calibration_upper

        upper = calibration_upper(*self._drawn(rng), delta)
        return max(upper, self.observed or 0), "signed bins"

    def lower(self, delta: float, rng: Generator) -> float:
        from riskpath.bounds._calibration import calibration_lower

        return min(calibration_lower(*self._drawn(rng), BINS, delta), self.observed or 0)

    def gap(self, other: object, delta: float, rng: Generator) -> NoReturn:
        raise TypeError("Models are compared only on a loss that can choose one.")

    def _drawn(self, rng: Generator) -> tuple[Floats, Ints]:
        rows, kept = self.answers, self.answers.thinned(rng)
        stated, is_hit, bins = binned(
            rows.outputs("scores")[kept], rows.truth[kept], self.metric.terms.positive
        )
        return is_hit - stated, bins
