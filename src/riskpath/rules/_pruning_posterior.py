"""The Gibbs posterior over the prunings of one tree, summed exactly in two passes.

The teacher is some pruning, whose leaves draw their means around their parents'. The tree was
grown on the same labels, so each split pays for the search that found it: in its prior, and again
in the risk, as noise that it fitted. The constants were tuned on real and synthetic tables.
"""

import math
from collections.abc import Callable

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.capacity import Prunings
from riskpath._core.dataset import Shape
from riskpath._numerics.jit import interpreted, kernel

# Both are multiples of ln(columns × rows), the log of the number of splits that were tried.
_CLASS_SPLIT_NATS, _CLASS_NOISE_FITTED = 0.65, 0.3
_VALUE_SPLIT_NATS, _VALUE_NOISE_FITTED = 0.8, 0.57
# What a node's prior is worth, in rows: for its class shares, its mean and its variance.
_SHARES_ROWS, _MEAN_ROWS, _VARIANCE_ROWS = 2.0, 1.0, 6.0
_OUTLIER_ROWS = 3.0
_LEAST_VARIANCE = 1e-12
_FEWEST_TO_COMPILE = 200


def pruning_risks(tree: Prunings, shape: Shape, levels: int) -> Floats:
    """Each level's expected error rate or squared error on new rows."""
    parents, rows, values = tree.parents, tree.rows, tree.values
    search = np.log(shape.columns * rows)
    evidence, means = np.empty(len(rows)), np.empty(values.shape)
    if shape.objective.classifies:
        _sized(_class_leaves, means)(parents, rows, values, evidence, means)
        reach, teacher = _posterior(tree, evidence, _CLASS_SPLIT_NATS * search, means)
        losses = rows * (1 - teacher[np.arange(len(rows)), values.argmax(axis=1)])
        noise = (tree.impurity / rows)[parents] * _CLASS_NOISE_FITTED / math.sqrt(shape.classes - 1)
        unit, fixed = 1.0, 0.0
    else:
        unit = max(float(tree.impurity[0] / rows[0]), 1e-300)
        values, impurity = (values - values[0]) / math.sqrt(unit), tree.impurity / unit
        _sized(_value_leaves, means)(parents, rows, values, impurity, evidence, means)
        reach, teacher = _posterior(tree, evidence, _VALUE_SPLIT_NATS * search, means)
        losses = rows * (values * (values - 2 * teacher))[:, 0]
        noise = impurity / rows * _VALUE_NOISE_FITTED
        fixed = impurity[0] * (1 + 1 / rows[0])

    fitted = (reach * noise * search[parents])[1:].sum()
    changes = losses[1:] - losses[parents[1:]] / 2
    steps = np.bincount(tree.opens_at[parents[1:]], changes, minlength=levels)[:levels]
    return unit * (fixed + fitted + losses[0] + np.cumsum(steps)) / rows[0]


def _posterior(
    tree: Prunings, evidence: Floats, split_nats: Floats, means: Floats
) -> tuple[Floats, Floats]:
    """The chance that the teacher has each node, and its mean output on that node's rows."""
    stops, reach = np.ones(len(evidence)), np.ones(len(evidence))
    teacher, above = np.zeros(means.shape), np.zeros(means.shape)
    _sized(_sum_upwards, means)(
        tree.parents, tree.rows, evidence, -split_nats, means, stops, teacher
    )
    _sized(_sum_downwards, means)(tree.parents, stops, means, reach, above, teacher)
    return reach, teacher


def _sized(compiled: Callable[..., None], means: Floats) -> Callable[..., None]:
    """By the tree's size alone, since Python's logarithms may round in another way."""
    return interpreted(compiled) if means.size < _FEWEST_TO_COMPILE else compiled


@kernel
def _class_leaves(
    parents: Ints, rows: Floats, shares: Floats, evidence: Floats, means: Floats
) -> None:
    """Each node as a leaf, under a Dirichlet prior halfway between its parent and uniform."""
    classes = shares.shape[1]
    for node in range(len(rows)):
        total = rows[node] + _SHARES_ROWS
        evidence[node] = math.lgamma(_SHARES_ROWS) - math.lgamma(total)
        for label in range(classes):
            inherited = means[parents[node], label] if node else 1 / classes
            prior = _SHARES_ROWS * (inherited + 1 / classes) / 2
            count = rows[node] * shares[node, label]
            if count > 0:
                evidence[node] += math.lgamma(prior + count) - math.lgamma(prior)
            means[node, label] = (prior + count) / total


@kernel
def _value_leaves(
    parents: Ints, rows: Floats, values: Floats, impurity: Floats, evidence: Floats, means: Floats
) -> None:
    """Each node as a leaf, under a normal-inverse-gamma prior centred on its parent."""
    variances, log_variances = np.empty(len(rows)), np.empty(len(rows))
    # What depends on the number of rows alone is worked out once for each.
    by_size = np.zeros(int(rows[0]) + 1)
    for node in range(len(rows)):
        parent, size = parents[node], rows[node]
        centre = means[parent, 0] if node else 0.0
        prior, log_prior = (variances[parent], log_variances[parent]) if node else (1.0, 0.0)
        shift, weight = values[node, 0] - centre, _VARIANCE_ROWS + size
        squares = impurity[node] + shift * shift * _MEAN_ROWS * size / (_MEAN_ROWS + size)
        variances[node] = max((_VARIANCE_ROWS * prior + squares) / weight, _LEAST_VARIANCE)
        log_variances[node] = math.log(variances[node])
        if by_size[int(size)] == 0:
            spread = weight * math.log(weight) + math.log1p(size / _MEAN_ROWS)
            ratio = math.lgamma(weight / 2) - math.lgamma(_VARIANCE_ROWS / 2)
            by_size[int(size)] = ratio + (_VARIANCE_ROWS * math.log(_VARIANCE_ROWS) - spread) / 2
        fit = _VARIANCE_ROWS * log_prior - weight * log_variances[node]
        evidence[node] = by_size[int(size)] + fit / 2
        # A mean far from its parent's is shrunk less, unless it may be a few outliers.
        pull = _MEAN_ROWS * max(
            variances[node] / max(shift * shift, variances[node]), _OUTLIER_ROWS / size
        )
        means[node, 0] = centre + shift * size / (size + pull)


@kernel
def _sum_upwards(
    parents: Ints,
    rows: Floats,
    as_leaf: Floats,
    as_split: Floats,
    means: Floats,
    stops: Floats,
    teacher: Floats,
) -> None:
    """Given that the teacher has a node: the chance that it stops there, and its mean output."""
    is_split = np.zeros(len(rows), np.bool_)
    for node in range(len(rows) - 1, -1, -1):
        parent, evidence = parents[node], as_leaf[node]
        if is_split[node]:
            lead = as_split[node] - evidence
            odds = math.exp(-abs(lead))
            stops[node] = (odds if lead > 0 else 1.0) / (1 + odds)
            evidence += max(lead, 0.0) + math.log(1 + odds)
        for output in range(means.shape[1]):
            teacher[node, output] += stops[node] * (means[node, output] - teacher[node, output])
            if node:
                teacher[parent, output] += teacher[node, output] * rows[node] / rows[parent]
        if node:
            is_split[parent] = True
            as_split[parent] += evidence


@kernel
def _sum_downwards(
    parents: Ints, stops: Floats, means: Floats, reach: Floats, above: Floats, teacher: Floats
) -> None:
    """Adds the teachers that stop above each node."""
    for node in range(1, len(parents)):
        parent = parents[node]
        stopped = reach[parent] * stops[parent]
        reach[node] = reach[parent] - stopped
        for output in range(means.shape[1]):
            above[node, output] = above[parent, output] + stopped * means[parent, output]
            teacher[node, output] = above[node, output] + reach[node] * teacher[node, output]
