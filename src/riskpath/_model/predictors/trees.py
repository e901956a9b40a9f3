"""Sums of decision trees: one pruned tree, a forest or a boosted model."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._core.links import Link
from riskpath._model.expression import Expression, total
from riskpath._model.parts import (
    Part,
    checked_outputs,
    require,
    require_array,
    require_part,
    require_within,
)
from riskpath._numerics.jit import borrowing_kernel, for_steps, kernel

LEAF = -1
_ROWS_AT_ONCE = 256
_STEPS_DOWN = 30
DEEPEST = 8


@dataclass(frozen=True, eq=False)
class Nodes(Part):
    """The tests of some trees. A node's children come after it, and next to each other."""

    kind = "nodes"

    column: Ints
    """The column tested, or LEAF."""
    threshold: Floats
    """Values up to it go left. NaN marks a category test, where the members go left."""
    left: Ints
    missing_left: Bools
    member_span: Ints
    """(nodes, 2): where in `members` the node's sorted category codes start and end."""
    members: Ints

    def __len__(self) -> int:
        return len(self.column)

    def arrays(self) -> "NodeArrays":
        return (
            self.column,
            self.threshold,
            self.left,
            self.missing_left,
            self.member_span,
            self.members,
        )

    def first(self, count: int) -> "Nodes":
        """The first nodes, which must make up whole trees."""
        per_node: list[Array] = [array[:count] for array in self.arrays()[:-1]]
        column, threshold, left, missing_left, span = per_node
        return Nodes(column, threshold, left, missing_left, span, self.members[: span.max()])

    def leaves_reached(self, features: Floats, root: int = 0) -> Ints:
        nothing = np.empty((0, 0))
        return self.descend(features, np.array([root]), nothing, np.zeros(1, np.int64), nothing)

    def descend(
        self, features: Floats, roots: Ints, values: Floats, first_outputs: Ints, out: Floats
    ) -> Ints:
        """Adds the values of each tree's leaves to `out`. Returns the last tree's leaves."""
        reached, moving = np.empty(len(features), np.int64), np.empty(_ROWS_AT_ONCE, np.int64)
        descend = for_steps(_descend, len(features) * len(roots) * (_STEPS_DOWN + values.shape[1]))
        descend(features, self.arrays(), roots, values, first_outputs, out, reached, moving)
        return reached

    def exported_sums(
        self, features: Expression, roots: Ints, values: Floats, outputs: Ints, width: int
    ) -> Expression:
        """Each tree adds the value of the leaf that a row reaches to its own output."""
        return features.apply(
            "Trees", shape=(width,), nodes=self, roots=roots, values=values, outputs=outputs
        )

    def exported_shares(
        self, features: Expression, roots: Ints, places: Ints, shares: Floats
    ) -> Expression:
        """The sum of shares[places[leaf]]. Tree by tree, so that tied votes stay exactly tied."""
        trees = np.arange(len(roots))
        reached = self.exported_sums(features, roots, places.astype(float), trees, len(trees))
        sums = reached.cast(np.int64).picked(shares)
        sums = sums.apply("CumSum", np.array(1), shape=sums.shape)
        return sums.apply("Gather", np.array(-1), shape=shares.shape[1:], axis=1)

    def check(self, columns: int, classes: int) -> None:
        require_array("column", self.column, np.int32, None)
        count = len(self)
        require_within("column", self.column, LEAF, columns)
        require_array("threshold", self.threshold, np.float64, count, finite=False)
        require_array("left", self.left, np.int32, count)
        inner = np.flatnonzero(self.column != LEAF)
        require_within("left", self.left[inner], inner + 1, count - 1)
        require(np.bincount(self.left[inner], minlength=1).max() <= 1, "two nodes share a child")
        require_array("missing_left", self.missing_left, np.bool_, count)
        require_within("missing_left", self.missing_left.view(np.uint8), 0, 2)
        require_array("members", self.members, np.int32, None)
        require_array("member_span", self.member_span, np.int32, count, 2)
        require_within("member_span", self.member_span, 0, len(self.members) + 1)


NodeArrays = tuple[Ints, Floats, Ints, Bools, Ints, Ints]


@dataclass(frozen=True, eq=False)
class TreeEnsemble(Part):
    kind = "trees"

    nodes: Nodes
    values: Floats
    """(nodes, width): what a leaf adds, to the outputs from its tree's first one on."""
    roots: Ints
    first_outputs: Ints
    base: Floats
    link: Link

    def raw(self, features: Floats) -> Floats:
        out = np.tile(self.base, (len(features), 1))
        self.add_trees(features, slice(None), out)
        return out

    def add_trees(self, features: Floats, trees: slice, out: Floats) -> None:
        self.nodes.descend(features, self.roots[trees], self.values, self.first_outputs[trees], out)

    def exported(self, features: Expression) -> Expression:
        nodes, roots, width = self.nodes, self.roots, len(self.base)
        if self.values.shape[1] == width > 1:
            is_leaf = nodes.column == LEAF
            shares, found = np.unique(self.values[is_leaf], axis=0, return_inverse=True)
            sums = nodes.exported_shares(features, roots, found[np.cumsum(is_leaf) - 1], shares)
        else:
            sums = total(
                nodes.exported_sums(features, roots, values, self.first_outputs + offset, width)
                for offset, values in enumerate(self.values.T)
            )
        return (sums + self.base).standing_for(self, features)

    def check(self, columns: int, classes: int) -> None:
        require_part(self.nodes, Nodes, columns, classes)
        outputs = checked_outputs(self.link, classes)
        require_array("base", self.base, np.float64, outputs)
        require_array("values", self.values, np.float64, len(self.nodes), None)
        require_array("roots", self.roots, np.int64, None)
        require_within("roots", self.roots, 0, len(self.nodes))
        require_array("first_outputs", self.first_outputs, np.int64, len(self.roots))
        require_within("first_outputs", self.first_outputs, 0, outputs - self.values.shape[1] + 1)


@dataclass(frozen=True, eq=False)
class SparseTrees(Part):
    """A sum of trees for many classes, whose leaves list only the classes that they hold."""

    kind = "sparse-trees"

    nodes: Nodes
    roots: Ints
    starts: Ints
    """(nodes + 1,): where in `codes` and `shares` each node's entries start."""
    codes: Ints
    shares: Floats
    classes: int

    @property
    def link(self) -> Link:
        return "shares"

    def raw(self, features: Floats) -> Floats:
        out = np.zeros((len(features), self.classes))
        add = for_steps(_add_shares, _STEPS_DOWN * len(features) * len(self.roots))
        for root in self.roots.tolist():
            add(
                self.nodes.leaves_reached(features, root), self.starts, self.codes, self.shares, out
            )
        return out

    def exported(self, features: Expression) -> Expression:
        entries = [slice(*ends) for ends in pairwise(self.starts.tolist())]
        contents = [self.codes[each].tobytes() + self.shares[each].tobytes() for each in entries]
        _, firsts, places = np.unique(
            np.array(contents, object), return_index=True, return_inverse=True
        )
        shares = np.zeros((len(firsts), self.classes))
        for row, node in zip(shares, firsts, strict=True):
            row[self.codes[entries[node]]] = self.shares[entries[node]]
        return self.nodes.exported_shares(features, self.roots, places, shares)

    def check(self, columns: int, classes: int) -> None:
        require_part(self.nodes, Nodes, columns, classes)
        require(type(self.classes) is int and self.classes == classes > 0, "the classes differ")
        require_array("roots", self.roots, np.int64, None)
        require_within("roots", self.roots, 0, len(self.nodes))
        require_array("codes", self.codes, np.int32, None)
        require_within("codes", self.codes, 0, classes)
        require_array("shares", self.shares, np.float64, len(self.codes))
        require_array("starts", self.starts, np.int64, len(self.nodes) + 1)
        require_within("starts", self.starts, 0, len(self.codes) + 1)


@borrowing_kernel
def _add_shares(leaves: Ints, starts: Ints, codes: Ints, shares: Floats, out: Floats) -> None:
    for row in range(len(leaves)):
        for entry in range(starts[leaves[row]], starts[leaves[row] + 1]):
            out[row, codes[entry]] += shares[entry]


@borrowing_kernel
def _descend(
    features: Floats,
    nodes: NodeArrays,
    roots: Ints,
    values: Floats,
    outputs: Ints,
    out: Floats,
    at: Ints,
    moving: Ints,
) -> None:
    """Moves a block of rows down together, so that no row waits on a mispredicted branch."""
    column, threshold, left, missing_left, member_span, members = nodes
    for first in range(0, len(features), _ROWS_AT_ONCE):
        last = min(first + _ROWS_AT_ONCE, len(features))
        for tree in range(len(roots)):
            root = roots[tree]
            for each in range(first, last):
                at[np.uint64(each)], moving[np.uint64(each - first)] = root, each
            count = 0 if column[root] == LEAF else last - first
            while count:
                still_moving = 0
                for slot in range(count):
                    row = np.uint64(moving[slot])
                    node = np.uint64(at[row])
                    value = features[row, np.uint64(column[node])]
                    right = value > threshold[node]
                    if value != value:
                        right = not missing_left[node]
                    elif threshold[node] != threshold[node]:
                        right = _is_absent(
                            value, members, member_span[node, 0], member_span[node, 1]
                        )
                    child = left[node] + right
                    at[row], moving[np.uint64(still_moving)] = child, row
                    still_moving += column[np.uint64(child)] != LEAF
                count = still_moving
            for offset in range(values.shape[1]):
                output = np.uint64(outputs[tree] + offset)
                for each in range(first, last):
                    out[np.uint64(each), output] += values[np.uint64(at[np.uint64(each)]), offset]


@kernel
def _is_absent(code: float, members: Ints, low: int, high: int) -> bool:
    absent = True
    while low < high:
        middle = low + (high - low) // 2
        absent &= members[middle] != code
        low, high = (middle + 1, high) if members[middle] < code else (low, middle)
    return absent


@dataclass(frozen=True, eq=False)
class SymmetricTrees(Part):
    """A sum of trees in which all the nodes at one depth make the same test."""

    kind = "symmetric-trees"

    fills: Floats
    """What a missing value counts as, in each column. NaN is below every threshold."""
    columns: Ints
    """(trees, depth)"""
    thresholds: Floats
    """(trees, depth). The tests' outcomes, 1 above the threshold, spell the leaf in binary."""
    leaves: Array
    """(trees, outputs, 2^depth), float32."""
    scale: float
    base: Floats
    link: Link

    def raw(self, features: Floats) -> Floats:
        return self.stages(features, np.array([len(self.columns)]))[0]

    def stages(self, features: Floats, counts: Ints) -> Floats:
        """(counts, rows, outputs): the outputs of the first so many trees; the counts rise."""
        out = np.empty((len(counts), len(self.base), len(features)))
        add = for_steps(_add_trees, len(features) * self.columns.size)
        for start in range(0, len(features), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            block = features[rows, : len(self.fills)]
            block = np.ascontiguousarray(np.where(block == block, block, self.fills).T)
            sums = np.zeros((len(counts), len(self.base), block.shape[1]))
            reached = np.empty(block.shape[1], np.int64)
            add(block, self.columns, self.thresholds, self.leaves, counts, reached, sums)
            out[:, :, rows] = sums
        return np.ascontiguousarray(out.transpose(0, 2, 1)) * self.scale + self.base

    def first(self, trees: int) -> "SymmetricTrees":
        columns, thresholds = self.columns[:trees], self.thresholds[:trees]
        return replace(self, columns=columns, thresholds=thresholds, leaves=self.leaves[:trees])

    def exported(self, features: Expression) -> Expression:
        trees, outputs, leaves = self.leaves.shape
        tests = np.column_stack([self.columns.T.ravel(), self.thresholds.T.ravel()])
        tests, places = np.unique(tests, axis=0, return_inverse=True)
        is_above = features.filled(self.fills).take(tests[:, 0]) > tests[:, 1]
        bits = is_above.cast().take(places).reshape(self.columns.shape[1], trees)
        powers = leaves / 2.0 ** np.arange(1, self.columns.shape[1] + 1)
        reached = Expression("MatMul", (powers[None], bits), (1, trees)).cast(np.int32)
        starts = leaves * np.arange(outputs * trees, dtype=np.int32).reshape(outputs, trees)
        values = self.leaves.transpose(1, 0, 2).ravel().astype(np.float64)
        return (reached + starts).picked(values).sum(axis=2) * self.scale + self.base

    def check(self, columns: int, classes: int) -> None:
        outputs = checked_outputs(self.link, classes)
        require_array("fills", self.fills, np.float64, columns, finite=False)
        require_array("columns", self.columns, np.int32, None, None)
        require_within("columns", self.columns, 0, columns)
        trees, depth = self.columns.shape
        require(1 <= depth <= DEEPEST, "the depth is out of range")
        require_array("thresholds", self.thresholds, np.float64, trees, depth, finite=False)
        require_array("leaves", self.leaves, np.float32, trees, outputs, 1 << depth)
        require(isinstance(self.scale, float) and np.isfinite(self.scale), "the scale is no number")
        require_array("base", self.base, np.float64, outputs)


@borrowing_kernel
def _add_trees(
    block: Floats,
    columns: Ints,
    thresholds: Floats,
    leaves: Array,
    counts: Ints,
    reached: Ints,
    sums: Floats,
) -> None:
    """`block` is (columns, rows), and `sums` (counts, outputs, rows)."""
    rows, outputs, done = len(reached), leaves.shape[1], 0
    for stage in range(len(counts)):
        for output in range(outputs if stage else 0):
            for row in range(rows):
                sums[stage, output, row] = sums[stage - 1, output, row]
        for tree in range(done, counts[stage]):
            for depth in range(columns.shape[1]):
                column, threshold = columns[tree, depth], thresholds[tree, depth]
                for row in range(rows):
                    above = block[column, row] > threshold
                    reached[row] = (2 * reached[row] if depth else 0) + above
            for output in range(outputs):
                for row in range(rows):
                    sums[stage, output, row] += leaves[tree, output, np.uint64(reached[row])]
        done = counts[stage]
