"""The rounds of boosting. Rows lie on the last axis, the training rows before the held-out ones."""

import math
from typing import NamedTuple

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._numerics.jit import (
    borrowing_reordering_kernel,
    kernel,
    reordering_kernel,
)
from riskpath.families._binning import NO_CUT

# A row's gradient and curvature share one integer, so a histogram takes one exact addition a row.
# Either half sums to at most this.
_WHOLE = 1e9
# In log-odds, or logarithms.
_LONGEST_STEP = 4.0
# The curvature of the squared loss is scaled to that of a fair coin, so one penalty suits both.
_FLAT_CURVATURE = 0.25
_RECENT_TREES = 100
_POOLING_SWEEPS = 8


class Rows(NamedTuple):
    bins: Array
    """(columns, rows), uint8."""
    last_bins: Ints
    shifts: Ints
    directions: Array
    """(columns, cuts): 1 where the fit may only rise across the cut, and -1 only fall."""
    wanted: Floats
    """(outputs, training rows)"""
    weights: Floats
    state: Floats
    """(outputs, rows): the fit or, under a link, its exponential, which spares each row an exp."""
    is_classification: bool
    power: float
    """1 for the Poisson loss, 1.5 for Tweedie's, and otherwise 0."""


class Trees(NamedTuple):
    columns: Ints
    cuts: Array
    leaves: Array
    rate: float
    penalty: float
    tried: int
    """Columns, at each depth."""
    loyalty: float
    """The chance that a column to try is taken from a recent test."""


class Workspace(NamedTuple):
    slopes: Array
    curvatures: Array
    totals: Floats
    packed: Ints
    nodes: Array
    slots: Array
    histogram: Ints
    sums: Floats
    """(3, nodes of a tree): slopes, curvatures and steps."""
    last_tried: Ints
    random: Array
    """The state of a generator."""


@kernel
def _uniform(state: Array) -> float:
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.float64(state[0] >> np.uint64(11)) / 2.0**53


@reordering_kernel
def _gradients(rows: Rows, scratch: Workspace) -> int:
    """Returns the output that picks the next tree's tests, drawn by its squared gradient."""
    outputs, count = rows.wanted.shape
    totals, state, chosen, energy = scratch.totals, rows.state, 0, 0.0
    for output in range(outputs if rows.is_classification else 0):
        for row in range(count):
            totals[row] = (totals[row] if output else 1.0 * (outputs == 1)) + state[output, row]
    for output in range(outputs):
        own = 0.0
        for row in range(count):
            fit = state[output, row] / totals[row]
            slope = (rows.wanted[output, row] - fit) * rows.weights[row]
            curvature = fit * (1 - fit) if rows.is_classification else _FLAT_CURVATURE
            if rows.power == 1:
                curvature = fit
            elif rows.power > 1:
                slope /= math.sqrt(fit)
                curvature = (fit + rows.wanted[output, row]) / (2 * math.sqrt(fit))
            scratch.slopes[output, row] = slope
            scratch.curvatures[output, row] = curvature * rows.weights[row]
            own += slope * slope
        energy += own
        if _uniform(scratch.random) * energy < own:
            chosen = output
    return chosen


@reordering_kernel
def _pack(scratch: Workspace, output: int) -> tuple[float, float]:
    """Returns, in the packed units, a unit of curvature and what a useless test gains."""
    slopes, curvatures = scratch.slopes, scratch.curvatures
    size, mass, energy = 1e-30, 1e-30, 0.0
    for row in range(len(scratch.packed)):
        slope = np.float64(slopes[output, row])
        size, energy = size + abs(slope), energy + slope * slope
        mass += curvatures[output, row]
    high, low = _WHOLE / size, _WHOLE / mass
    for row in range(len(scratch.packed)):
        upper = np.int64(np.int32(slopes[output, row] * high)) << 32
        scratch.packed[row] = upper + np.int32(curvatures[output, row] * low)
    return low, energy * high * high / _WHOLE


@reordering_kernel
def _merit(packed: int, penalty: np.float32) -> np.float32:
    slope = np.float32(np.int32(packed >> 32))
    return slope * slope / (np.float32(np.int32(packed)) + penalty)


@reordering_kernel
def _newton_step(packed: int, penalty: np.float32) -> np.float32:
    return np.float32(np.int32(packed >> 32)) / (np.float32(np.int32(packed)) + penalty)


@reordering_kernel
def _best_cut(
    rows: Rows, scratch: Workspace, column: int, depth: int, penalty: np.float32
) -> tuple[float, int]:
    """Among a few evenly spaced cuts, at a random offset: its gain over all nodes, and the cut."""
    shift, width, histogram = rows.shifts[column], 1 << depth, scratch.histogram
    offset = int(_uniform(scratch.random) * (1 << shift))
    last = (rows.last_bins[column] + offset) >> shift
    for slot in range((last + 1) * width):
        histogram[slot] = 0
    added, dropped, spared = np.uint32(offset), np.uint32(shift), np.uint32(depth)
    for row in range(len(scratch.packed)):
        coarse = np.uint32(np.uint32(rows.bins[column, row] + added) >> dropped)
        scratch.slots[row] = np.uint32(coarse << spared) + scratch.nodes[row]
    for row in range(len(scratch.packed)):
        histogram[scratch.slots[row]] += scratch.packed[row]
    for slot in range(last * width):
        histogram[np.uint64(slot + width)] += histogram[slot]

    best, best_cut = 0.0, NO_CUT
    for coarse_cut in range(last):
        gain, cut = np.float32(0), ((coarse_cut + 1) << shift) - 1 - offset
        direction = rows.directions[column, cut]
        for node in range(width):
            left = histogram[np.uint64(coarse_cut * width + node)]
            both = histogram[np.uint64(last * width + node)]
            gain += _merit(left, penalty) + _merit(both - left, penalty) - _merit(both, penalty)
        for node in range(width if direction else 0):  # a step the wrong way will not be taken
            left = histogram[np.uint64(coarse_cut * width + node)]
            right = histogram[np.uint64(last * width + node)] - left
            if direction * (_newton_step(right, penalty) - _newton_step(left, penalty)) < 0:
                gain -= _merit(left, penalty) + _merit(right, penalty)
                gain += _merit(left + right, penalty)
        if gain > best:
            best, best_cut = float(gain), cut
    return best, best_cut


@kernel
def _put_in_order(rows: Rows, trees: Trees, sums: Floats, tree: int) -> None:
    """Makes each constrained test move the step the allowed way, whatever the other tests say.

    Pairs of leaves that are out of order are pooled, which may upset others. So the last sweep
    only raises leaves, which leaves the depths that it has passed in order.
    """
    depths, leaves = trees.columns.shape[1], trees.leaves.shape[2]
    for sweep in range(_POOLING_SWEEPS + 1):
        for depth in range(depths):
            direction = rows.directions[trees.columns[tree, depth], trees.cuts[tree, depth]]
            bit = leaves >> (depth + 1)
            for high in range(leaves, 2 * leaves if direction else 0):
                low = high ^ bit
                if direction * (high - low) < 0 or sums[2, high] >= sums[2, low]:
                    continue
                if sweep < _POOLING_SWEEPS:
                    own, other = sums[1, high] + trees.penalty, sums[1, low] + trees.penalty
                    sums[2, low] = (own * sums[2, high] + other * sums[2, low]) / (own + other)
                sums[2, high] = sums[2, low]


@reordering_kernel
def _add_leaves(rows: Rows, trees: Trees, scratch: Workspace, tree: int, output: int) -> None:
    """Newton steps, each shrunk towards that of the node above, since small leaves are noisy."""
    leaves, sums, nodes = trees.leaves.shape[2], scratch.sums, scratch.nodes
    for node in range(2 * leaves):
        sums[0, node] = sums[1, node] = sums[2, node] = 0.0
    for row in range(len(scratch.packed)):
        sums[0, np.uint64(leaves + nodes[row])] += scratch.slopes[output, row]
        sums[1, np.uint64(leaves + nodes[row])] += scratch.curvatures[output, row]
    for node in range(2 * leaves - 1, 1, -1):
        sums[0, node >> 1] += sums[0, node]
        sums[1, node >> 1] += sums[1, node]
    for node in range(1, 2 * leaves):
        pull = trees.penalty * sums[2, node >> 1]
        sums[2, node] = (sums[0, node] + pull) / (sums[1, node] + trees.penalty)
    _put_in_order(rows, trees, sums, tree)
    is_exponential = rows.is_classification or rows.power > 0
    for leaf in range(leaves):
        step = sums[2, leaves + leaf]
        if not is_exponential:
            step *= _FLAT_CURVATURE
        elif abs(step) > _LONGEST_STEP:
            step = math.copysign(_LONGEST_STEP, step)
        trees.leaves[tree, output, leaf] = trees.rate * step
        step = trees.leaves[tree, output, leaf]
        sums[0, leaf], sums[1, leaf] = (math.exp(step), 0.0) if is_exponential else (1.0, step)
    for row in range(len(nodes)):
        leaf = nodes[row]
        rows.state[output, row] = rows.state[output, row] * sums[0, leaf] + sums[1, leaf]


@borrowing_reordering_kernel
def boost(rows: Rows, trees: Trees, scratch: Workspace, start: int, stop: int) -> None:
    """Grows the trees from `start` to `stop`. Each has a value for every output in every leaf."""
    depths, random, nodes = trees.columns.shape[1], scratch.random, scratch.nodes
    for tree in range(start, stop):
        unit, chance_gain = _pack(scratch, _gradients(rows, scratch))
        penalty = np.float32(trees.penalty * unit)
        for row in range(len(nodes)):
            nodes[row] = 0
        for depth in range(depths):
            best, best_column, best_cut = -math.inf, 0, NO_CUT
            for _ in range(trees.tried):
                column = int(_uniform(random) * len(rows.bins))
                if tree > 3 and _uniform(random) < trees.loyalty:
                    back = int(_uniform(random) * (tree if tree < _RECENT_TREES else _RECENT_TREES))
                    column = trees.columns[tree - 1 - back, int(_uniform(random) * depths)]
                if scratch.last_tried[column] == tree * depths + depth:
                    continue
                scratch.last_tried[column] = tree * depths + depth
                gain, cut = _best_cut(rows, scratch, column, depth, penalty)
                # Noise of the size of chance gains keeps the trees from all chasing the same luck.
                gain += 3.5 * (_uniform(random) - 0.5) * chance_gain * math.sqrt(1 << depth)
                if cut != NO_CUT and gain > best:
                    best, best_column, best_cut = gain, column, cut
            trees.columns[tree, depth], trees.cuts[tree, depth] = best_column, best_cut
            limit = trees.cuts[tree, depth]
            for row in range(len(nodes)):
                nodes[row] = 2 * nodes[row] + (rows.bins[best_column, row] > limit)
        for output in range(len(rows.state)):
            _add_leaves(rows, trees, scratch, tree, output)
