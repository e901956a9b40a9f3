"""The mean size of a miss, in the target's own units."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.text import amount
from riskpath._metrics.mean_loss import MeanLoss


@dataclass(frozen=True)
class Absolute(MeanLoss):
    name, task, reads, measure = "absolute", "regression", "values", "mean absolute error"
    power, needs_cap = 1, True

    def losses(self, said: Array, truth: Array, weights: Floats | None = None) -> Floats:
        misses = said - truth
        return np.abs(misses, out=misses)

    def promise(self, subject: str, bound: str, rows: str) -> str:
        cap = f"{self.ceiling:,.12g}"
        return (
            f"{subject} misses by at most {bound} on average on {rows}, counting any miss above "
            f"{cap} as {cap}"
        )

    def outcome(self, observed: str, tested: str, misses: int | None) -> str:
        return (
            f"Counted so, it missed by {observed} on average on {tested}, {misses:,} of them "
            "over the cap."
        )

    def comparison(self, answer: str | float, baseline: str) -> str:
        median = amount(float(answer))
        return (
            f"Always answering the median, {median}, misses by about {baseline} on average, with "
            "the same cap (an estimate)"
        )
