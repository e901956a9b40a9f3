"""Fitting what a network reads."""

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.dataset import Dataset
from riskpath._model.predictors.mlp import ClippedInputs, indicators
from riskpath.families._folded.enriching import with_means

MOST_INDICATORS = 30
"""Per column. One with more categories is also read as a count and target means."""


def fit_inputs(data: Dataset, rng: np.random.Generator) -> tuple[ClippedInputs, Floats]:
    """Also gives the (rows, width) to train on, whose target means are cross-fitted."""
    kept, flags = [], []
    for column, values in enumerate(data.features.T):
        distinct, counts = np.unique(values[values == values], return_counts=True)
        if len(distinct) <= 2:
            flags += [(column, value) for value in distinct[1:]]
        elif data.categories[column]:
            commonest = np.argsort(-counts, kind="stable")[:MOST_INDICATORS]
            flags += [(column, value) for value in distinct[commonest]]
        else:
            kept.append(column)
        if 0 < counts.sum() < data.rows:
            flags.append((column, np.nan))
    many = np.flatnonzero(data.categories > MOST_INDICATORS)
    numbers, own = with_means(data, np.array(kept or [0] * (not len(many)), np.int64), many, rng)

    flagged = np.array([column for column, _ in flags], np.int64)
    values = np.array([value for _, value in flags], float)
    medians, spreads = np.array([_median_and_spread(each) for each in own]).T
    centres = np.concatenate([medians, indicators(data.features, flagged, values).mean(axis=0)])
    scales = np.concatenate([1 / spreads, np.ones(len(flags))])
    inputs = ClippedInputs(numbers, flagged, values, centres, scales)
    return inputs, inputs.beside(own, data.features)


def _median_and_spread(values: Floats) -> tuple[float, float]:
    """The spread is between the quartiles, unless they are equal."""
    ordered = np.sort(values[values == values])
    if not len(ordered):
        return 0.0, 1.0
    low, median, high = ordered[np.arange(1, 4) * len(ordered) // 4]
    spread = high - low or 2 * ordered.std()
    return median, spread if spread > 1e-100 else 1.0
