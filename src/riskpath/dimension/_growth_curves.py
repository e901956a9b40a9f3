"""Counts of labellings at a run of sizes, which is what a plot of growth shows."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.arrays import Bools
from riskpath.bounds import sauer
from riskpath.dimension._classes import HypothesisClass
from riskpath.dimension._systems import Dimension

MOST_EVEN_SIZES = 100
_MOST_SIZES = 40
_MOST_SETS_TRIED, _MOST_CELLS_TRIED = 5000, 1_000_000


@dataclass(frozen=True)
class LabellingCount:
    """So many `labellings` of so many `points`; at least so many, unless `exact`."""

    points: int
    labellings: int
    exact: bool


@dataclass(frozen=True)
class GrowthCurve:
    """Counts of labellings at several sizes, ready to be drawn."""

    subject: str
    counts: Sequence[LabellingCount]
    dimension: int | None
    """The VC dimension or more, if that is known."""
    is_dimension_exact: bool = True
    on_given_points: bool = False


def formula_curve(members: HypothesisClass, points: int, features: int) -> GrowthCurve:
    spaced = np.linspace if points <= MOST_EVEN_SIZES else np.geomspace
    sizes = np.unique(spaced(1, points, _MOST_SIZES).round().astype(np.int64)).tolist()
    counts = [
        LabellingCount(size, members._growth(size, features) or 0, exact=True) for size in sizes
    ]
    return GrowthCurve(members._title(features), counts, members._dimension(features))


def prefix_curve(
    subject: str, counts: Sequence[int], dimension: int | None, *, exact: bool
) -> GrowthCurve:
    """The curve of the `counts` of labellings of the first point, the first two, and so on."""
    counted = [
        LabellingCount(size, count, exact or count == 2**size)
        for size, count in enumerate(counts, 1)
    ]
    return GrowthCurve(subject, counted, dimension, on_given_points=True)


def system_curve(
    matrix: Any,
    dimension: Dimension[tuple[int, ...]],
    points: int,
    known: LabellingCount | None = None,
) -> GrowthCurve:
    """A set system's curve: exact where all sets can be tried or a greedy one meets the bound."""
    system = sparse.csr_array(matrix, dtype=np.int64)
    rows, columns = system.shape
    counts = []
    for size, found in enumerate(itertools.islice(_greedy(system, dimension.witness), points), 1):
        exact = found == min(rows, sauer(size, dimension.upper))
        sets = math.comb(columns, size)
        if known is not None and known.points == size:
            found, exact = max(found, known.labellings), exact or known.exact
        elif not exact and sets <= min(_MOST_SETS_TRIED, _MOST_CELLS_TRIED // rows):
            found, exact = max(labellings_by_set(system.toarray() > 0, size)), True
        counts.append(LabellingCount(size, found, exact))
    return GrowthCurve("The set system", counts, dimension.upper, dimension.exact)


def labellings_by_set(matrix: Bools, points: int) -> Iterator[int]:
    """The distinct rows on each set of so many columns."""
    for columns in itertools.combinations(range(matrix.shape[1]), points):
        yield len(set(map(bytes, np.packbits(matrix[:, columns], axis=1))))


def _greedy(system: Any, first: Iterable[int]) -> Iterator[int]:
    """The labellings as columns are added: `first`, then whichever splits the most groups."""
    rows, columns = system.shape
    by_column, groups, given = system.tocsc(), np.zeros(rows, np.int64), list(first)
    for size in range(columns):
        if size < len(given):
            column = given[size]
        else:
            ones = (sparse.csr_array((np.ones(rows), (groups, np.arange(rows)))) @ system).tocoo()
            splits = ones.data < np.bincount(groups)[ones.row]
            column = int(np.bincount(ones.col[splits], minlength=1).argmax())
        labels = by_column[:, [column]].toarray()[:, 0]
        distinct, groups = np.unique(2 * groups + labels, return_inverse=True)
        yield len(distinct)
