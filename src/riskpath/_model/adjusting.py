"""The last step from a predictor's raw outputs to answers, which is fitted on held-out rows.

Levels, paths and blends are compared after this step, as they would be delivered. Raw
outputs and targets are on the scale that the predictor was fitted on.
"""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.links import Link, cheapest, decide, from_logs, probabilities
from riskpath._core.metric import Metric, raw_losses
from riskpath._core.out_of_fold import OutOfFold
from riskpath._model.calibration import Calibration
from riskpath._model.predictors.composite import LARGEST_LOG, Unlogging

# In logarithms. No row pulls the offset further than this, and no answer is over ten times the
# largest target.
_LARGEST_RATIO, _HEADROOM = 2.0, float(np.log(10))


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The step that changes nothing. Subclasses are fitted."""

    loss: Metric

    def scores(self, raw: Floats, link: Link) -> Floats:
        """Class probabilities, or values on the fitted scale."""
        if link in ("identity", "log"):
            return decide(raw, link)[..., None]
        return probabilities(raw, link)

    def losses(self, rows: OutOfFold) -> Floats:
        return raw_losses(self.loss, rows.raw, rows.link, rows.targets, rows.weights)


@dataclass(frozen=True, eq=False)
class Calibrated(Adjustment):
    calibration: Calibration
    prices: Floats

    @classmethod
    def fit(cls, loss: Metric, held: OutOfFold) -> "Calibrated":
        calibration = Calibration.fit(
            held.targets, held.raw, held.link, held.weights, is_one_of_many=True
        )
        probs = calibration.apply(probabilities(np.nan_to_num(held.raw), held.link))
        return cls(loss, calibration, loss.best_prices(probs, held.targets, held.weights))

    def scores(self, raw: Floats, link: Link) -> Floats:
        return self.calibration.apply(probabilities(raw, link))

    def losses(self, rows: OutOfFold) -> Floats:
        probs = self.scores(rows.raw, rows.link)
        said = probs if self.loss.reads == "scores" else cheapest(probs, self.prices)
        return self.loss.losses(said, rows.targets, rows.weights)


@dataclass(frozen=True, eq=False)
class Unlogged(Adjustment):
    unlogging: Unlogging

    @classmethod
    def fit(cls, loss: Metric, held: OutOfFold) -> "Unlogged":
        """The best factor is the best fixed answer for the ratios of truth to prediction."""
        assert loss.log_shift is not None
        log_ratios = np.nan_to_num(held.targets - held.raw[:, 0]).clip(
            -_LARGEST_RATIO, _LARGEST_RATIO
        )
        offset = float(np.log(loss.fixed_answer(np.exp(log_ratios), held.weights)))
        return cls(loss, Unlogging(loss.log_shift, offset, highest_log(held.targets.max())))

    def losses(self, rows: OutOfFold) -> Floats:
        truth = from_logs(rows.targets, self.unlogging.shift)
        return self.loss.losses(self.unlogging.apply(rows.raw[:, 0]), truth, rows.weights)


def highest_log(largest: float) -> float:
    """Of any answer, from that of the largest target. Rounded up, so as not to tell that."""
    return min(float(np.ceil(4 * (largest + _HEADROOM)) / 4), LARGEST_LOG)


def adjustment(loss: Metric, held: OutOfFold) -> Adjustment:
    if loss.log_shift is not None:
        return Unlogged.fit(loss, held)
    # Calibration keeps the order of two classes' scores.
    if not loss.is_pooled or (loss.reads_only_ranks and len(loss.terms.classes) == 2):
        return Adjustment(loss)
    return Calibrated.fit(loss, held)


def delivered_losses(loss: Metric, held: OutOfFold) -> Floats:
    return adjustment(loss, held).losses(held)
