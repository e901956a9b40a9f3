"""Metrics that count misses among the rows that a condition picks."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from riskpath._core.arrays import Array, Bools, Floats
from riskpath._core.metric import ABSTAINED, Answers, Metric, Reads, Statistic
from riskpath._metrics.statistics import Count


@dataclass(frozen=True)
class Share(Metric):
    """What the metrics that count misses among some of the rows have in common."""

    task: ClassVar[str | None] = "classification"
    reads: ClassVar[Reads] = "labels"
    is_rate, more_is_better = True, True

    @abstractmethod
    def counted(self, said: Array, truth: Array) -> tuple[Bools, Bools]:
        """The rows that count, and those that would count as misses."""

    def losses(self, said: Array, truth: Array, weights: Floats | None = None) -> Floats:
        among, missed = np.broadcast_arrays(*self.counted(said, truth))
        share, misses = (
            np.average(each, axis=-1, weights=weights, keepdims=True)
            for each in (among, among & missed)
        )
        divisor = np.where(share > 0, share, 1)
        loss = np.where(share > 0, misses / divisor, 1)
        return loss + among * (missed - loss) / divisor

    def statistic(self, rows: Answers) -> Statistic:
        among, missed = self.counted(self.said_in(rows), rows.truth)
        return Count.of(missed, rows.weights, among)


@dataclass(frozen=True)
class Recall(Share):
    """The share of the positive rows that a model finds."""

    name = measure = "recall"
    needs_positive, only_rows = True, "positive"

    def counted(self, said: Array, truth: Array) -> tuple[Bools, Bools]:
        return truth == self.terms.positive, said != self.terms.positive


@dataclass(frozen=True)
class Precision(Share):
    """The share of the rows that a model flags that are positive."""

    name = measure = "precision"
    needs_positive = True

    def counted(self, said: Array, truth: Array) -> tuple[Bools, Bools]:
        return said == self.terms.positive, truth != self.terms.positive


@dataclass(frozen=True)
class Specificity(Share):
    """The share of the rows that are not positive that a model leaves unflagged."""

    name = measure = "specificity"
    needs_positive, only_rows = True, "negative"

    def counted(self, said: Array, truth: Array) -> tuple[Bools, Bools]:
        has_failed = (said < 0) & (said != ABSTAINED)
        return truth != self.terms.positive, (said == self.terms.positive) | has_failed


@dataclass(frozen=True)
class Answered(Share):
    """The share of the rows on which a model does not abstain."""

    name, measure = "answered", "share of rows answered"

    def counted(self, said: Array, truth: Array) -> tuple[Bools, Bools]:
        return np.ones(said.shape, bool), said == ABSTAINED


@dataclass(frozen=True)
class AnsweredError(Share):
    """The error rate among the rows on which a model does not abstain."""

    name, measure = "answered-error", "error rate when it answers"
    more_is_better = False

    def counted(self, said: Array, truth: Array) -> tuple[Bools, Bools]:
        return said != ABSTAINED, said != truth


@dataclass(frozen=True)
class Coverage(Share):
    """The share of the rows whose interval, or set of classes, holds the truth."""

    name = measure = "coverage"
    task, reads = None, "sets"

    def counted(self, said: Array, truth: Array) -> tuple[Bools, Bools]:
        return np.ones(said.shape, bool), ~said
