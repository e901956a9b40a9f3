"""What a bound pays for the things that a model read off the rows that it scores."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from riskpath._core.arrays import Floats
from riskpath._core.capacity import GrowthBound
from riskpath._core.dataset import Dataset, Shape
from riskpath._model.predictors.standardizer import Standardizer


def count_cost(count: ArrayLike) -> Floats:
    """Nats to state a count c ≥ 0 that the data decided: the weights 1/((c+1)(c+2)) sum to 1."""
    count = np.asarray(count, dtype=float)
    return np.log((count + 1) * (count + 2))


def subset_cost(size: int, among: int) -> float:
    """Nats to state a subset, or whichever of it and the rest is smaller."""
    return math.log(2 * math.comb(among, size)) + float(count_cost(min(size, among - size)))


def dropped_columns_cost(shape: Shape) -> float:
    """Nats to state how many of the offered columns were dropped, and which."""
    dropped = shape.offered_columns - shape.columns
    return float(count_cost(dropped)) + dropped * math.log(shape.offered_columns)


def growth_in_columns(
    data: Dataset, inputs: Standardizer, dimensions: Callable[[int], Sequence[int]]
) -> GrowthBound | None:
    """`dimensions` bounds each level's VC dimension for a number of input variables.

    Each level's class must be closed under affine maps of its inputs. Then, whatever the means and
    scales, it is that class on each column's value (0 if missing) and missingness and on the
    named categories. The categories and both classes are paid for. None unless there are two.
    """
    if not data.objective.is_binary:
        return None
    named, columns = inputs.named_categories, data.offered_columns
    numbers = columns - int(np.count_nonzero(data.categories))
    # Past any number of rows, a dimension's size no longer matters.
    dimension = np.array([min(each, 1e15) for each in dimensions(numbers + columns + named)], float)
    # Each name is a column and, there, a value of one of the rows.
    offset = count_cost(named) + named * np.log(columns)
    each = np.ones(len(dimension))
    return GrowthBound(offset * each, (named + 2) * each, dimension)
