"""Growth functions: counts of labellings, beside the most that Sauer's lemma allows."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from riskpath._core.arrays import Array, Bools
from riskpath._core.errors import RiskPathError, require_whole
from riskpath._io.cards import card
from riskpath.bounds import sauer
from riskpath.dimension._axis_classes import LineClass
from riskpath.dimension._classes import (
    EstimatorClass,
    FiniteClass,
    HypothesisClass,
    Solver,
    as_points,
)
from riskpath.dimension._shattering import as_class
from riskpath.dimension._systems import (
    DEFAULT_TIME_LIMIT,
    Deadline,
    Dimension,
    OutOfTimeError,
    as_dense,
)
from riskpath.dimension._vc import vc_dimension

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_DIGITS = 18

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
    subject: str
    counts: Sequence[LabellingCount]
    dimension: int | None
    """The VC dimension or more, if that is known."""
    is_dimension_exact: bool = True
    on_given_points: bool = False


@dataclass(frozen=True)
class Growth:
    """A count of labellings: `value` if `exact`, and otherwise at least that.

    `sauer` is the most that the class's VC dimension allows, or 2^m if that is unknown.
    """

    value: int
    sauer: int
    exact: bool
    _curve: Callable[[], GrowthCurve] = field(repr=False, compare=False)

    def plot(self) -> "Figure":
        """The counts up to this many points, against Sauer's bound and 2^m."""
        from riskpath.dimension._plots import growth_figure

        return growth_figure(self._curve())

    def _repr_html_(self) -> str:
        count = f"{'Exactly' if self.exact else 'At least'} {_spelled(self.value)} labellings"
        return card(count, {"Sauer's bound": _spelled(self.sauer)})


def _spelled(count: int) -> str:
    return f"{count:,}" if count < 10**_MOST_DIGITS else f"{Decimal(count):.3e} (rounded)"


def count_labellings(
    hypotheses: Any, points: ArrayLike, *, time_limit: float | None = DEFAULT_TIME_LIMIT
) -> Growth:
    """Count the labellings that a class gives some particular points.

    Args:
        hypotheses: One of this package's classes, or an estimator with `fit` and `predict`.
        points: A row for each point. A flat list is points on a line.
        time_limit: The seconds that the search may take, or None for no limit.

    Returns:
        The count, with Sauer's bound on it.

    Example:
        >>> rp.dimension.count_labellings(rp.dimension.Intervals(), [1, 2, 3, 4]).value
        11
    """
    members, points, deadline = as_class(hypotheses), as_points(points), Deadline(time_limit)
    dimension = members._dimension(points.shape[1])
    most = 2 ** len(points) if dimension is None else sauer(len(points), dimension)
    # An estimator may fit a labelling and yet fail on a part of it.
    walk = _by_trying_all if isinstance(members, EstimatorClass) else _by_extending
    counts, previous, exact = np.zeros(len(points), np.int64), None, False
    with suppress(OutOfTimeError):
        solver = members._solver(points, deadline)
        for labels in walk(members, solver, points, deadline):
            # Both walks go in order, so a beginning is new if the last labelling lacked it.
            counts[0 if previous is None else np.argmax(labels != previous) :] += 1
            previous = labels
        exact = solver.doubt is None
    title, count = members._title(points.shape[1]), int(counts[-1])
    curve = partial(prefix_curve, title, counts.tolist(), dimension, exact=exact)
    return Growth(count, most, exact or count == most, curve)


def _by_trying_all(
    members: HypothesisClass, solver: Solver, points: Array, deadline: Deadline
) -> Iterator[Bools]:
    for labels in map(np.array, itertools.product((False, True), repeat=len(points))):
        deadline.check()
        if solver.find(labels):
            yield labels


def _by_extending(
    members: HypothesisClass, solver: Solver, points: Array, deadline: Deadline
) -> Iterator[Bools]:
    """A labelling can be had only if its beginning can, so whole branches are never visited."""
    solvers = {len(points): solver}
    pending = [np.array([False]), np.array([True])]
    while pending:
        deadline.check()
        labels = pending.pop()
        if len(labels) not in solvers:
            solvers[len(labels)] = members._solver(points[: len(labels)], deadline)
        if solvers[len(labels)].find(labels) is None:
            continue
        if len(labels) == len(points):
            yield labels
        else:
            pending += [np.append(labels, False), np.append(labels, True)]


def growth_function(
    hypotheses: Any,
    points: int,
    *,
    features: int = 1,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
) -> Growth:
    """The growth function Π(m): the most labellings that a class gives any m points.

    Args:
        hypotheses: A 0/1 matrix, whose sets of columns are searched, or a class with a formula:
            thresholds, intervals, switches or hyperplanes.
        points: m, the number of points.
        features: For hyperplanes, the dimension of the space.
        time_limit: The seconds that the search may take, or None for no limit.

    Returns:
        The count, with Sauer's bound on it.

    Example:
        >>> rp.dimension.growth_function(rp.dimension.Hyperplanes(), 4, features=2).value
        14
    """
    features = require_whole("features", features, least=1)
    if isinstance(hypotheses, FiniteClass) and not hypotheses._functions:
        hypotheses = hypotheses._matrix
    if not isinstance(hypotheses, HypothesisClass):
        return _of_matrix(as_dense(hypotheses, "hypotheses"), points, time_limit)
    points = require_whole("points", points, least=1)
    if features > 1 and isinstance(hypotheses, LineClass):
        raise RiskPathError(f"features must be 1 for a class on a line, not {features}.")
    value, dimension = hypotheses._growth(points, features), hypotheses._dimension(features)
    if value is None or dimension is None:
        raise RiskPathError(
            f"No formula gives the growth function of {type(hypotheses).__name__}. Use "
            "count_labellings on points of your choice, which also gives Sauer's bound."
        )
    curve = partial(formula_curve, hypotheses, points, features)
    return Growth(value, sauer(points, dimension), True, curve)


def _of_matrix(matrix: Bools, points: int, time_limit: float | None) -> Growth:
    points = require_whole("points", points, least=1, most=matrix.shape[1])
    dimension = vc_dimension(matrix, time_limit=time_limit)
    most = sauer(points, dimension.upper)
    matrix = np.unique(matrix, axis=0)
    if points <= dimension.value:
        count = LabellingCount(points, most, exact=True)
    else:
        count = _best_set(matrix, points, min(most, len(matrix)), Deadline(time_limit))
    curve = partial(system_curve, matrix, dimension, points, count)
    return Growth(count.labellings, most, count.exact, curve)


def _best_set(matrix: Bools, points: int, ceiling: int, deadline: Deadline) -> LabellingCount:
    best = 0
    for labellings in labellings_by_set(matrix, points):
        best = max(best, labellings)
        if best == ceiling:
            break
        try:
            deadline.check()
        except OutOfTimeError:
            return LabellingCount(points, best, exact=False)
    return LabellingCount(points, best, exact=True)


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
    """`counts` are of the first point, the first two, and so on."""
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
    """Exact where every set of columns can be tried, or where a greedy one reaches the ceiling."""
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
