"""Growing one tree whose cuts are drawn at random.

It reads only the columns that it tries. The presorted grower moves every column at every split,
which on a wide table takes more than twice as long.
"""

import math
from typing import NamedTuple

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.weights import weighted
from riskpath._model.predictors.trees import LEAF, Nodes
from riskpath._numerics.jit import borrowing_reordering_kernel
from riskpath.families._binning import Bins
from riskpath.families._trees.grower import GrownTree

_COLUMN_SHARE, _MOST_TRIED = 0.3, 16
_DRAWS = 20_011


def grow_random_tree(
    data: Dataset, bins: Bins, binned: Array, leaf_size: float, rng: np.random.Generator
) -> GrownTree:
    """`binned` is (columns, rows), in these `bins`."""
    objective, most = data.objective, 2 * data.rows
    weights = weighted(np.ones(data.rows), data.weights)
    centre, scale = objective.units(data.targets, data.weights)
    tree = _Growing(
        column=np.empty(most, np.int32),
        cut=np.zeros(most, np.uint8),
        left=np.zeros(most, np.int32),
        span=np.empty((most, 2), np.int64),
        sums=np.zeros((most, objective.averaged_outputs)),
        weight=np.empty(most),
    )
    count = _grow(
        binned,
        objective.strata(data.targets).astype(np.uint32),
        weights if objective.classifies else weights * (data.targets - centre) / scale,
        weights,
        float(leaf_size),
        min(math.ceil(_COLUMN_SHARE * len(binned)), _MOST_TRIED),
        rng.random(min(_DRAWS, 8 * data.rows + 3)),
        np.arange(data.rows, dtype=np.uint32),
        np.arange(len(binned)),
        tree,
    )
    column, weight = tree.column[:count].copy(), tree.weight[:count]
    is_inner = column != LEAF
    threshold = np.where(is_inner, bins.edges[column, tree.cut[:count]], 0.0)
    missing_left = is_inner & ~(bins.fills[column] > threshold)
    no_members = np.zeros((count, 2), np.int32), np.zeros(0, np.int32)
    nodes = Nodes(column, threshold, tree.left[:count].copy(), missing_left, *no_members)
    values = tree.sums[:count] / weight[:, None] * scale + centre
    return GrownTree(nodes, weight, values, np.zeros(0))


class _Growing(NamedTuple):
    """One entry for each node, children after their parent and next to each other."""

    column: Ints
    cut: Array
    left: Ints
    span: Ints
    """(nodes, 2): where its rows lie in the order."""
    sums: Floats
    """(nodes, outputs)"""
    weight: Floats


@borrowing_reordering_kernel
def _grow(
    bins: Array,
    outputs: Ints,
    amounts: Floats,
    weights: Floats,
    leaf_size: float,
    tried: int,
    draws: Floats,
    order: Array,
    columns: Ints,
    tree: _Growing,
) -> int:
    """Returns the number of nodes.

    A row adds its amount to one output: its weight to its class's, or its weighted value to the
    only one. `draws` are uniform, and used round and round.
    """
    width, count, node, drawn = tree.sums.shape[1], 1, 0, 0
    tree.span[0, 0], tree.span[0, 1] = 0, len(order)
    while node < count:
        start, stop = np.uint64(tree.span[node, 0]), np.uint64(tree.span[node, 1])
        first, is_pure, mass = order[start], True, 0.0
        for at in range(start, stop):
            row = order[at]
            tree.sums[node, outputs[row]] += amounts[row]
            mass += weights[row]
            is_pure &= outputs[row] == outputs[first]
            is_pure &= amounts[row] * weights[first] == amounts[first] * weights[row]
        tree.weight[node], tree.column[node] = mass, LEAF
        best, seen, spare = -1.0, 0, len(tree.sums) - 1
        for place in range(0 if is_pure or mass <= leaf_size else len(columns)):
            drawn = drawn + 2 if drawn + 3 < len(draws) else 1 - drawn % 2
            other = place + int(draws[drawn] * (len(columns) - place))
            column, columns[other] = columns[other], columns[place]
            columns[place], low, high = column, 255, 0
            for at in range(start, stop):
                value = bins[column, order[at]]
                low, high = value if value < low else low, value if value > high else high
            if low == high:
                continue
            cut, left_mass, merit = low + int(draws[drawn + 1] * (high - low)), 0.0, 0.0
            for output in range(width):
                tree.sums[spare, output] = 0.0
            for at in range(start, stop):
                row = order[at]
                goes_left = bins[column, row] <= cut
                tree.sums[spare, outputs[row]] += amounts[row] * goes_left
                left_mass += weights[row] * goes_left
            for output in range(width):
                part = tree.sums[spare, output]
                rest = tree.sums[node, output] - part
                merit += part * part / left_mass + rest * rest / (mass - left_mass + 1e-9)
            if merit > best:
                best, tree.column[node], tree.cut[node] = merit, column, cut
            seen += 1
            if seen == tried:
                break
        if tree.column[node] != LEAF:
            middle, column, cut = start, tree.column[node], tree.cut[node]
            for at in range(start, stop):
                row = order[at]
                order[at], order[middle] = order[middle], row
                middle += np.uint64(bins[column, row] <= cut)
            tree.left[node] = count
            tree.span[count, 0], tree.span[count, 1] = start, middle
            tree.span[count + 1, 0], tree.span[count + 1, 1] = middle, stop
            count += 2
        node += 1
    return count
