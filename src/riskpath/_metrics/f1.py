"""The harmonic mean of precision and recall.

With many classes and no positive one, it is the mean of the classes' F1 (macro F1).
"""

import numpy as np

from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._core.links import cheapest
from riskpath._core.metric import Answers, Metric, Statistic
from riskpath._core.weights import weighted
from riskpath._metrics.statistics import Average, Overlap

_MACRO_ROUNDS = 4
# A held-out row counts as this share of its probability, and the rest of its label. Labels alone
# give a noisy threshold, and probabilities alone would trust the calibration too far.
_SMOOTHING = 0.75
# Among the other classes F1 does not care, and the likeliest should win.
_TIE_BREAK = 1e-9


class F1(Metric):
    name, task, reads, measure = "f1", "classification", "labels", "F1"
    more_is_better = uses_positive = True

    @property
    def averaged_classes(self) -> list[int]:
        return self.terms.judged if self.terms.positive is None else []

    def losses(self, said: Array, truth: Array, weights: Floats | None = None) -> Floats:
        total = np.zeros(said.shape)
        for code in self.terms.judged:
            flagged, is_positive = said == code, truth == code
            wrong, size = 1.0 * (flagged != is_positive), 1.0 * flagged + is_positive
            mean_wrong, mean_size = (
                np.average(each, axis=-1, weights=weights, keepdims=True) for each in (wrong, size)
            )
            divisor = np.where(mean_size > 0, mean_size, 1)
            loss = np.where(mean_size > 0, mean_wrong / divisor, 1)
            total += loss + (wrong - loss * size) / divisor
        return total / len(self.terms.judged)

    def best_prices(self, calibrated: Floats, truth: Ints, weights: Floats | None) -> Floats:
        weights, positive = weighted(np.ones(len(truth)), weights), self.terms.positive
        if positive is None:
            return _macro_prices(calibrated, truth, weights)
        threshold = _best_threshold(calibrated[:, positive], truth == positive, weights)
        prices = np.full((calibrated.shape[1],) * 2, _TIE_BREAK if calibrated.shape[1] > 2 else 0.0)
        prices[positive], prices[:, positive] = 1 - threshold, threshold
        np.fill_diagonal(prices, 0)
        return prices

    def statistic(self, rows: Answers) -> Statistic:
        said = rows.outputs(self.reads)
        is_named = self.terms.positive is None and self.terms.scored is None
        named = len(self.terms.judged) if is_named else None
        parts = tuple(
            Overlap(rows.truth, said, code, rows.weights, named) for code in self.terms.judged
        )
        return Average(parts, len(rows)) if self.terms.positive is None else parts[0]

    def fixed_answer(self, targets: Array, weights: Floats | None = None) -> float:
        positive = self.terms.positive
        return super().fixed_answer(targets, weights) if positive is None else positive


def _best_threshold(probabilities: Floats, is_positive: Bools, weights: Floats) -> float:
    """Halfway between the lowest probability that is best flagged and the next one down."""
    if not is_positive.any():
        return 0.5
    # Rounded, so that the noise in equal scores cannot set rows apart.
    distinct, places = np.unique(probabilities.round(9), return_inverse=True)
    positives = _SMOOTHING * probabilities + (1 - _SMOOTHING) * is_positive
    found, flagged = (
        np.cumsum(np.bincount(places, each)[::-1])[::-1] for each in (weights * positives, weights)
    )
    best = int(np.argmax(found / (flagged + found[0])))
    return float(distinct[best - 1 : best + 1].mean()) if best else 0.0


def _macro_prices(probabilities: Floats, truth: Ints, weights: Floats) -> Floats:
    """Answering k raises its F1 by about (2·probability − F1) / (rows flagged + rows of k).

    So each round prices the answers by the figures of the last, and the best round wins.
    """
    classes = probabilities.shape[1]
    prices, rounds = 1 - np.eye(classes), []
    true_sizes = np.bincount(truth, weights, classes)
    for _ in range(_MACRO_ROUNDS):
        said = cheapest(probabilities, prices)
        sizes = np.maximum(true_sizes + np.bincount(said, weights, classes), weights.mean())
        scores = 2 * np.bincount(truth, weights * (said == truth), classes) / sizes
        rounds.append((scores.mean(), prices))
        gains = (2 * np.eye(classes) - scores) * sizes.min() / sizes
        prices = gains.max(axis=1, keepdims=True) - gains
    return max(rounds, key=lambda each: each[0])[1]
