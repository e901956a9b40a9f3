"""From a path's predictions to its tallies. Some losses need all the held-out rows at once.

Pooled, the folds give each level one calibration and one threshold. A rank or an F1 is then taken
over all their rows, so it does not matter that a fold lacks a class.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, cast

import numpy as np

from riskpath._core.arrays import Bools, Floats
from riskpath._core.dataset import Dataset
from riskpath._core.metric import Metric
from riskpath._core.out_of_fold import OutOfFold
from riskpath._core.path import Predictions
from riskpath._core.tally import Tally
from riskpath._core.weights import weighted
from riskpath._model.adjusting import Adjustment, Calibrated, adjustment

# For each level. More rows would hardly sharpen the comparison, and would fill the memory.
_MOST_CELLS, _FEWEST_OF_A_CLASS = 100_000, 20

Summary: TypeAlias = Tally | OutOfFold
"""As much of one fold's predictions as a loss needs."""


@dataclass(frozen=True, eq=False)
class Pooled:
    loss: Metric
    tallies: list[Tally]
    """One for each fold. They add up to the loss on all of them."""
    adjustments: Sequence[Adjustment] = ()
    """One for each level, if the loss is pooled."""
    held: OutOfFold | None = None

    def scores(self, level: int, fold: OutOfFold) -> Floats:
        """A fold's probabilities or values, on a scale that other levels and paths share."""
        adjusted = self.adjustments[level] if self.adjustments else Adjustment(self.loss)
        if self.held is not None and self.loss.reads_only_ranks:
            adjusted = Calibrated.fit(self.loss, self.held.at(level))
        return adjusted.scores(fold.raw, fold.link)

    def tally(self, rows: OutOfFold) -> Tally:
        """The tally of further rows, which have no say in the adjustments."""
        losses = [each.losses(rows.at(level)) for level, each in enumerate(self.adjustments)]
        return Tally.of(np.array(losses), rows.weights)


def summarise(predictions: Predictions, data: Dataset, loss: Metric) -> Summary:
    if not loss.is_pooled:
        return predictions.tally(data, loss)
    scored, path = data.take(predictions.rows), predictions.path
    is_kept, weights = _thinned(scored, scored.rows / data.rows)
    kept = np.flatnonzero(is_kept)
    raw = np.concatenate([predictions.raw(scored, kept[at]) for at in path.blocks(len(kept))], 1)
    rows = predictions.row_numbers(data)[kept]
    return OutOfFold(rows, raw, path.link, scored.targets[kept], weights)


def pool(loss: Metric, summaries: Sequence[Summary]) -> Pooled:
    if not loss.is_pooled:
        return Pooled(loss, cast(list[Tally], list(summaries)))
    folds = cast(Sequence[OutOfFold], summaries)
    held = OutOfFold.joined(folds)
    levels = [held.at(level) for level in range(len(held.raw))]
    adjustments = [adjustment(loss, level) for level in levels]
    pairs = list(zip(adjustments, levels, strict=True))
    cuts = np.cumsum([len(fold) for fold in folds])[:-1]

    def tallies(losses: Floats) -> list[Tally]:
        parts = np.split(losses, cuts, axis=1)
        weights = [None] * len(parts) if held.weights is None else np.split(held.weights, cuts)
        return [Tally.of(*each) for each in zip(parts, weights, strict=True)]

    losses = np.array([each.losses(level) for each, level in pairs])
    if loss.reads != "labels":
        return Pooled(loss, tallies(losses), adjustments, held)
    # Decisions are too noisy to pick a level by themselves: the Brier score gets an equal say.
    briers = np.array([_briers(each, level) for each, level in pairs])
    least, least_brier = (weighted(each, held.weights).sum(1).min() for each in (losses, briers))
    guides = tallies(briers * (least / least_brier if least > 0 else 0))
    guided = zip(tallies(losses), guides, strict=True)
    return Pooled(
        loss, [replace(tally, brier=guide.sums) for tally, guide in guided], adjustments, held
    )


def _briers(adjusted: Adjustment, rows: OutOfFold) -> Floats:
    misses = adjusted.scores(rows.raw, rows.link)
    misses[np.arange(len(misses)), rows.targets] -= 1
    return np.vecdot(misses, misses)


def _thinned(data: Dataset, share: float) -> tuple[Bools, Floats | None]:
    """The first rows of each class, and weights by which they stand for all of it."""
    codes = data.objective.strata(data.targets)
    most = math.ceil(share * max(_MOST_CELLS / max(data.classes, 2) ** 2, _FEWEST_OF_A_CLASS))
    counts, is_kept = np.bincount(codes), np.ones(data.rows, bool)
    if counts.max() <= most:
        return is_kept, data.weights
    for code in np.flatnonzero(counts > most):
        is_kept[np.flatnonzero(codes == code)[most:]] = False
    return is_kept, weighted(np.maximum(counts / most, 1)[codes], data.weights)[is_kept]
