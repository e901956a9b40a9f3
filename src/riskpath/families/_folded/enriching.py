"""Choosing the columns that trees are given: what they would need many splits to find."""

from collections.abc import Sequence

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._model.predictors.enrichment import Enrichment, Lookup
from riskpath.families._folded.target_means import TargetMeans

_SAMPLE = 2000
_FEWEST_VALUES, _LEAST_CORRELATION = 10, 0.5
# Over all of one fold's combinations, so that the model's file stays small.
_MOST_KEYS = 250_000


def enrich(data: Dataset, pairs: int, rng: np.random.Generator) -> tuple[Enrichment, Floats]:
    """With up to `pairs` pairs of numbers, and as many combinations of categories.

    Also gives the (width, rows) to train on, whose target means are cross-fitted.
    """
    means, categories = TargetMeans(data, rng), np.flatnonzero(data.categories > 2)
    found = [means.lookup([column]) for column in categories.tolist()]
    if pairs and found:
        two_valued = np.nan_to_num(data.features.T[data.categories == 2])
        singles, keys = np.vstack([two_valued, *(own for _, own in found)]), 0
        for columns in means.combinations(singles, pairs):
            lookup, own = means.lookup(columns)
            if (keys := keys + len(lookup.keys)) <= _MOST_KEYS:
                found.append((lookup, own))
    kept = np.flatnonzero(data.categories <= 2)
    return _assembled(data, kept, _arithmetic(data, pairs), found)


def with_means(
    data: Dataset, kept: Ints, categories: Ints, rng: np.random.Generator
) -> tuple[Enrichment, Floats]:
    """As `enrich`, for these columns and with no pairs."""
    means = TargetMeans(data, rng)
    found = [means.lookup([column]) for column in categories.tolist()]
    return _assembled(data, kept, _arithmetic(data, 0), found)


def _assembled(
    data: Dataset,
    kept: Ints,
    arithmetic: tuple[Ints, Ints, Floats],
    found: Sequence[tuple[Lookup, Floats]],
) -> tuple[Enrichment, Floats]:
    inputs = Enrichment(kept, *arithmetic, tuple(lookup for lookup, _ in found))
    return inputs, np.vstack([*inputs.numbers(data.features), *(own for _, own in found)])


def _arithmetic(data: Dataset, most: int) -> tuple[Ints, Ints, Floats]:
    """Ratios and differences of the most correlated numbers. No target is read.

    Where two columns move together, what sets them apart lies across the axes that trees cut along.
    """
    columns, ranks, spreads = [], [], np.ones(data.shape.columns)
    for column in np.flatnonzero(data.categories == 0) if most else ():
        values = data.features[:_SAMPLE, column]
        ordered = np.sort(values[values == values])
        if np.count_nonzero(np.diff(ordered)) >= _FEWEST_VALUES:
            twice = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
            centred = np.where(values == values, twice - len(ordered), 0)
            ranks.append(centred / np.linalg.norm(centred))
            columns.append(column)
            tail = len(ordered) // 10
            spreads[column] = ordered[-1 - tail] - ordered[tail] or np.ptp(ordered)
    scores = np.array(ranks).reshape(len(ranks), min(data.rows, _SAMPLE))
    firsts, seconds = np.triu_indices(len(columns), 1)
    correlations = (scores @ scores.T)[firsts, seconds]
    best = np.argsort(-np.abs(correlations), kind="stable")[:most]
    best = best[np.abs(correlations[best]) >= _LEAST_CORRELATION]
    pairs = np.array(columns, np.int64)[np.column_stack([firsts[best], seconds[best]])]
    signs = np.sign(correlations[best])
    logs = np.log(spreads[pairs[:, 0]]) - np.log(spreads[pairs[:, 1]])
    # Columns of a like size are probably in one unit, and their plain difference means something.
    multiples = np.where(np.abs(logs) < np.log(2), 1, np.exp(logs.clip(-200, 200)))
    return pairs[signs > 0], pairs, signs * multiples
