"""Metrics on the order of the scores."""

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.metric import Answers, Metric, Statistic
from riskpath._metrics.ranking import imprecision, misranked, rank_losses
from riskpath._metrics.statistics import Average, Estimate, PairedRanks


class AUC(Metric):
    """The area under the ROC curve: how often a positive row outscores a negative one.

    With more than two classes, it is the mean of each class's AUC against the rest.
    """

    name, task, reads, measure = "auc", "classification", "scores", "AUC"
    more_is_better = reads_only_ranks = True

    @property
    def _codes(self) -> list[int]:
        classes, positive = self.terms.scored or len(self.terms.classes), self.terms.positive
        return [1 if positive is None else positive] if classes == 2 else list(range(classes))

    def losses(self, said: Array, truth: Array, weights: Floats | None = None) -> Floats:
        return rank_losses(misranked, said, truth, weights, self._codes)

    def statistic(self, rows: Answers) -> Statistic:
        parts = tuple(PairedRanks(self.terms.by_side(rows, code), code) for code in self._codes)
        return parts[0] if len(parts) == 1 else Average(parts, len(rows))

    @property
    def averaged_classes(self) -> list[int]:
        return self._codes if len(self._codes) > 1 else []

    def baseline(self, known: Answers, rows: Answers) -> float:
        return 0.5


class AveragePrecision(Metric):
    """The mean of the precision at each positive row's score. No tight bound on it is known.

    With many classes and no positive one, it is the mean over the classes.
    """

    name, measure = "average-precision", "average precision"
    task, reads = "classification", "scores"
    more_is_better = reads_only_ranks = uses_positive = True
    is_estimated = True

    @property
    def averaged_classes(self) -> list[int]:
        return self.terms.judged if self.terms.positive is None else []

    def losses(self, said: Array, truth: Array, weights: Floats | None = None) -> Floats:
        return rank_losses(imprecision, said, truth, weights, self.terms.judged)

    def statistic(self, rows: Answers) -> Statistic:
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        if not weights[np.isin(rows.truth, self.terms.judged)].any():
            return Estimate(len(rows), None)
        losses = self.losses(rows.outputs(self.reads), rows.truth, weights)
        return Estimate(len(rows), float(np.average(losses, weights=weights)))
