"""The Littlestone dimension: the depth of the deepest complete mistake tree."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskpath._core.errors import RiskPathError
from riskpath.dimension._systems import (
    DEFAULT_TIME_LIMIT,
    Deadline,
    Dimension,
    OutOfTimeError,
    as_system,
    distinct_rows,
)

_MOST_CELLS = 2**33
_MEMORY_BITS = 2**32
_BITS_PER_ENTRY = 1500


@dataclass(frozen=True)
class MistakeTree:
    """Ask about `point`, and go on in `branches[label]`. A leaf has no point and no branches.

    `hypothesis` is a row that agrees with every label on the way here.
    """

    hypothesis: int
    point: int | None = None
    branches: tuple["MistakeTree", ...] = ()

    @property
    def depth(self) -> int:
        return 1 + self.branches[0].depth if self.branches else 0


def littlestone_dimension(
    matrix: Any, *, time_limit: float | None = DEFAULT_TIME_LIMIT
) -> Dimension[MistakeTree]:
    """The most mistakes that can be forced on any online learner (Littlestone 1988).

    Args:
        matrix: 0/1, dense or sparse, with a row for each hypothesis and a column for each point.
        time_limit: The seconds that the search may take, or None for no limit.

    Returns:
        The dimension, with a mistake tree of that depth. If time ran out, the result is not
        `exact`, and the dimension lies from `value` to `upper`.

    Example:
        >>> rp.dimension.littlestone_dimension(np.tri(8, 7, -1)).value
        3
    """
    search = TreeSearch(as_system(matrix))
    return search.dimension(search.everyone, Deadline(time_limit))


class TreeSearch:
    """A search for mistake trees that remembers each set of hypotheses, as an integer's bits."""

    def __init__(self, system: Any) -> None:
        self._rows = distinct_rows(system)
        count = len(self._rows)
        if count * system.shape[1] > _MOST_CELLS:
            raise RiskPathError(
                f"matrix is too large for a mistake tree: the limit is {_MOST_CELLS:,} cells."
            )
        columns = system[self._rows].tocsc()
        self.everyone = (1 << count) - 1
        self.holders: list[int] = []  # for each point, the hypotheses that label it 1
        for start, end in zip(columns.indptr[:-1], columns.indptr[1:], strict=True):
            column = np.zeros(count, bool)
            column[columns.indices[start:end]] = True
            self.holders.append(int.from_bytes(np.packbits(column, bitorder="little"), "little"))
        self._known: dict[tuple[int, int], MistakeTree | None] = {}
        self._most_known = _MEMORY_BITS // (count + _BITS_PER_ENTRY)

    def dimension(self, members: int, deadline: Deadline) -> Dimension[MistakeTree]:
        best, points = self._leaf(members), list(range(len(self.holders)))
        upper = members.bit_count().bit_length() - 1
        while upper > 0 and len(self._splits(members, upper, points)) == 0:
            upper -= 1
        with suppress(OutOfTimeError):
            while best.depth < upper:
                deeper = self._tree(members, best.depth + 1, points, deadline)
                best, upper = (deeper, upper) if deeper else (best, best.depth)
        return Dimension(best.depth, upper, best)

    def _tree(
        self, members: int, depth: int, points: list[int], deadline: Deadline
    ) -> MistakeTree | None:
        """A tree of this depth, given the points that still tell the members apart."""
        if depth == 0:
            return self._leaf(members)
        if (members, depth) in self._known:
            return self._known[members, depth]
        deadline.check()
        if depth > 2:
            points = self._distinct_cuts(members, points)
        found = None
        for _, point, ones in self._splits(members, depth, points):
            zeros = members ^ ones
            # The smaller side is the likelier to fail.
            small, large = sorted((zeros, ones), key=int.bit_count)
            first = self._tree(small, depth - 1, points, deadline)
            second = first and self._tree(large, depth - 1, points, deadline)
            if first and second:
                branches = (first, second) if small == zeros else (second, first)
                found = MistakeTree(first.hypothesis, point, branches)
                break
        if len(self._known) > self._most_known:
            self._known.clear()
        self._known[members, depth] = found
        return found

    def _splits(self, members: int, depth: int, points: list[int]) -> list[tuple[int, int, int]]:
        """Points that leave 2^(depth−1) members on both sides, the most even first."""
        size, least, splits = members.bit_count(), 1 << (depth - 1), []
        for point in points:
            ones = members & self.holders[point]
            if least <= (count := ones.bit_count()) <= size - least:
                splits.append((abs(size - 2 * count), point, ones))
                if depth == 1:
                    break
        return sorted(splits)

    def _distinct_cuts(self, members: int, points: list[int]) -> list[int]:
        cuts = {}
        for point in points:
            ones = members & self.holders[point]
            cuts[min(ones, members ^ ones)] = point
        cuts.pop(0, None)
        return list(cuts.values())

    def _leaf(self, members: int) -> MistakeTree:
        return MistakeTree(int(self._rows[members.bit_length() - 1]))
