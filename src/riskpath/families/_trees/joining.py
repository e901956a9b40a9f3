"""Several trees as one set of arrays."""

from collections.abc import Sequence

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.links import Link
from riskpath._model.predictors.trees import LEAF, Nodes, TreeEnsemble
from riskpath.families._trees.nested import NestedTree


def joined_trees(trees: Sequence[tuple[Nodes, Floats]]) -> tuple[Nodes, Floats, Ints]:
    """The nodes, their values, and each tree's root."""
    sizes = np.array([len(nodes) for nodes, _ in trees])
    named = np.array([len(nodes.members) for nodes, _ in trees])
    roots = np.cumsum(sizes) - sizes
    column, threshold, left, missing_left, member_span, members = (
        np.concatenate(arrays)
        for arrays in zip(*(nodes.arrays() for nodes, _ in trees), strict=True)
    )
    left += np.repeat(roots, sizes) * (column != LEAF)
    member_span += np.repeat(np.cumsum(named) - named, sizes)[:, None]
    nodes = Nodes(column, threshold, left, missing_left, member_span, members)
    return nodes, np.concatenate([values for _, values in trees]), roots


def mean_of_trees(trees: Sequence[NestedTree], level: int, link: Link) -> TreeEnsemble:
    nodes, values, roots = joined_trees([tree.cut(level) for tree in trees])
    base, first_outputs = np.zeros(values.shape[1]), np.zeros_like(roots)
    return TreeEnsemble(nodes, values / len(roots), roots, first_outputs, base, link)
