"""Weakest-link pruning (Breiman et al. 1984), as the order in which a tree's splits return."""

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._model.predictors.trees import LEAF
from riskpath._numerics.jit import for_steps, kernel
from riskpath.families._trees.grower import GrownTree, to_grain

NEVER = np.iinfo(np.int64).max
# Many subtrees fix the same number of errors; a little impurity settles their order.
_TIE_BREAK = 1e-3


def pruning_costs(tree: GrownTree, classes: int) -> Floats:
    """What each node would cost as a leaf."""
    if not classes:
        return tree.impurity
    errors = to_grain(tree.weight * (1 - tree.values.max(axis=1)))
    return errors + _TIE_BREAK * tree.impurity


def leaves_needed(tree: GrownTree, costs: Floats) -> Ints:
    """For each node, the fewest leaves of a pruned tree that splits it; NEVER for a leaf."""
    count = len(costs)
    gains, sizes, heads = np.zeros(count), np.zeros(count, np.int64), np.arange(count)
    heap = np.full(count, -1), np.full((count, 2), -1), np.zeros(count)
    link = for_steps(_link_splits, 6 * count)
    link(tree.nodes.column, tree.nodes.left, costs, gains, sizes, heads, heap)
    inner = tree.nodes.column != LEAF
    links = np.flatnonzero(inner & (heads == np.arange(count)))
    # A parent's number is below its children's, so a stable sort keeps it first in a tie.
    links = links[np.argsort(-gains[links] / sizes[links], kind="stable")]
    needed = np.full(count, NEVER)
    needed[links] = 1 + np.cumsum(sizes[links])
    return needed[heads]


@kernel
def _link_splits(
    column: Ints,
    left: Ints,
    costs: Floats,
    gains: Floats,
    sizes: Ints,
    heads: Ints,
    heap: tuple[Ints, Ints, Floats],
) -> None:
    """Groups the splits that are pruned together, in O(n log n).

    From the bottom up, a split absorbs the links below it that gain more per split than it
    does. The links that remain below a node are kept in a skew heap, best first.
    """
    count, (heaps, branches, rates) = len(costs), heap
    for node in range(count - 1, -1, -1):
        if column[node] == LEAF:
            continue
        child = left[node]
        gains[node], sizes[node] = costs[node] - costs[child] - costs[child + 1], 1
        best = _merge(heaps[child], heaps[child + 1], rates, branches)
        while best >= 0 and rates[best] > gains[node] / sizes[node]:
            gains[node] += gains[best]
            sizes[node] += sizes[best]
            heads[best] = node
            best = _merge(branches[best, 0], branches[best, 1], rates, branches)
        rates[node] = gains[node] / sizes[node]
        heaps[node], branches[node, 0] = node, best
    for node in range(count):
        heads[node] = heads[heads[node]]


@kernel
def _merge(one: int, other: int, rates: Floats, branches: Ints) -> int:
    root, tail = -1, -1
    while one >= 0 or other >= 0:
        if one < 0 or (other >= 0 and rates[other] > rates[one]):
            one, other = other, one
        if tail < 0:
            root = one
        else:
            branches[tail, 0] = one
        if other < 0:
            break
        tail, one = one, branches[one, 1]
        branches[tail, 1] = branches[tail, 0]
    return root
