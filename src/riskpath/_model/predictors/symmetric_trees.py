"""A sum of symmetric trees, in which all the nodes at one depth make the same test."""

from dataclasses import dataclass, replace

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.links import Link
from riskpath._model.parts import Part, checked_outputs, require, require_array, require_within
from riskpath._numerics.jit import borrowing_kernel, for_steps

DEEPEST = 8
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class SymmetricTrees(Part):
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
