"""The first rows of a table in random order, which alone fix how the others are measured."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar, cast

import numpy as np

from riskpath._core.dataset import UNSEEN_CATEGORY, Dataset
from riskpath._model.predictors.metric import Metric
from riskpath._model.predictors.standardizer import Standardizer

Inputs = TypeVar("Inputs", bound=Standardizer | Metric)


def aside_count(rows: int) -> int:
    return max(1, rows // 2)


def fitted_aside(data: Dataset, count: int, fit: Callable[[Dataset], Inputs]) -> Inputs:
    """`fit` on the first rows, with their categories numbered in order of appearance.

    The usual codes rank the categories by their counts in all the rows, which would break ties.
    A category that occurs once here counts as unseen, since later rows decide whether it is kept.
    """
    aside = data.take(np.arange(count))
    features, categories, codes = aside.features.copy(), aside.categories.copy(), {}
    for column in np.flatnonzero(categories):
        seen, counts = np.unique(features[:, column], return_counts=True, equal_nan=False)
        features[np.isin(features[:, column], seen[counts == 1]), column] = UNSEEN_CATEGORY
        known = features[:, column] >= 0
        values, first, places = np.unique(
            features[known, column], return_index=True, return_inverse=True
        )
        order = np.argsort(first)
        features[known, column] = np.argsort(order)[places]
        codes[column], categories[column] = values[order], max(1, len(values))

    def restored(inputs: Standardizer) -> Standardizer:
        centres = inputs.centres.copy()
        for at in np.flatnonzero(~inputs.is_number & ~inputs.marks_missing):
            centres[at] = codes[inputs.sources[at]][int(centres[at])]
        return replace(inputs, centres=centres)

    fitted = fit(replace(aside, features=features, categories=categories))
    if isinstance(fitted, Metric):
        return cast(Inputs, replace(fitted, standardizer=restored(fitted.standardizer)))
    return cast(Inputs, restored(fitted))


def first_scored(data: Dataset, count: int) -> int:
    """The row from which a bound scores: after those set aside, and once both classes are named."""
    others = np.flatnonzero(data.targets != data.targets[0])
    return max(count, int(others[0]) + 1) if len(others) else data.rows
