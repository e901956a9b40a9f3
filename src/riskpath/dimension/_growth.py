"""Growth functions: counts of labellings, beside the most that Sauer's lemma allows."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from riskpath._core.arrays import Array, Bools
from riskpath._core.cards import card
from riskpath._core.errors import RiskPathError, require_whole
from riskpath.bounds import sauer
from riskpath.dimension._axis_classes import LineClass
from riskpath.dimension._classes import (
    EstimatorClass,
    FiniteClass,
    HypothesisClass,
    Solver,
    as_points,
)
from riskpath.dimension._growth_curves import (
    GrowthCurve,
    LabellingCount,
    formula_curve,
    labellings_by_set,
    prefix_curve,
    system_curve,
)
from riskpath.dimension._shattering import as_class
from riskpath.dimension._systems import (
    DEFAULT_TIME_LIMIT,
    Deadline,
    OutOfTimeError,
    as_dense,
)
from riskpath.dimension._vc import vc_dimension

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_DIGITS = 18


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
