"""Shattering: whether a class gives some points every labelling, as the sign of sin(αx) does."""

import itertools
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from riskpath._core.arrays import Array, Ints
from riskpath._core.cards import card
from riskpath._core.errors import RiskPathError, require_whole
from riskpath._core.text import counted
from riskpath.dimension._classes import (
    EstimatorClass,
    Hypothesis,
    HypothesisClass,
    as_labels,
    as_points,
    is_estimator,
)
from riskpath.dimension._systems import DEFAULT_TIME_LIMIT, Deadline, OutOfTimeError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LABELLINGS = 2**16

# Python refuses to print integers of more than 4,300 digits.
_MOST_SINE_POINTS = 4000


@dataclass(frozen=True)
class Shattering:
    """Whether the points are `shattered`: True, False, or None if that was not settled.

    If True, `hypotheses` has one for each labelling. If False, none exists for the labelling
    `missing`. If None, `reason` says why; any `missing` labelling was only not found.
    """

    shattered: bool | None
    missing: tuple[int, ...] | None
    reason: str
    hypotheses: Mapping[tuple[int, ...], Hypothesis] = field(repr=False)
    _members: HypothesisClass = field(repr=False, compare=False, kw_only=True)
    _points: Array = field(repr=False, compare=False, kw_only=True)

    def plot(self, *, labellings: Iterable[ArrayLike] | None = None) -> "Figure":
        """Draw each labelling with its hypothesis, or the reason for none.

        Args:
            labellings: Up to 64 to draw. By default all are, for up to six points.

        Returns:
            A Matplotlib figure. The points must lie on a line or in the plane.
        """
        from riskpath.dimension._plots import shattering_figure

        return shattering_figure(self._members, self._points, labellings)

    def __bool__(self) -> bool:
        return self.shattered is True

    def _repr_html_(self) -> str:
        verdict = {True: "shattered", False: "not shattered", None: "not settled"}[self.shattered]
        title, size = self._members._title(self._points.shape[1]), len(self._points)
        facts = {} if self.missing is None else {"Labelling": str(self.missing)}
        return card(f"{title} on {counted(size, 'point')}: {verdict}", facts | {"Why": self.reason})


def shatter(
    hypotheses: Any, points: ArrayLike, *, time_limit: float | None = DEFAULT_TIME_LIMIT
) -> Shattering:
    """Find a hypothesis for each labelling of the points, or a labelling that has none.

    Args:
        hypotheses: One of this package's classes, or an estimator with `fit` and `predict`.
        points: A row for each point. A flat list is points on a line.
        time_limit: The seconds that the search may take, or None for no limit.

    Returns:
        The verdict, with the hypotheses that were found: at most 2^16 of them.

    Example:
        >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
        >>> rp.dimension.shatter(rp.dimension.Hyperplanes(), square).missing
        (1, 0, 0, 1)
    """
    members, points, deadline = as_class(hypotheses), as_points(points), Deadline(time_limit)
    found: dict[tuple[int, ...], Hypothesis] = {}
    result = partial(Shattering, hypotheses=found, _members=members, _points=points.copy())
    with suppress(OutOfTimeError):
        solver = members._solver(points, deadline)
        suspects = [tuple(suspect.astype(int).tolist()) for suspect in solver.suspects]
        for labelling in itertools.chain(suspects, itertools.product((0, 1), repeat=len(points))):
            hypothesis = solver.find(np.array(labelling, dtype=bool))
            if hypothesis is None and solver.doubt:
                return result(None, labelling, f"Not found, but {solver.doubt}.")
            if hypothesis is None:
                return result(False, labelling, "No hypothesis gives that labelling.")
            found[labelling] = hypothesis
            if len(found) == 2 ** len(points):
                return result(True, None, "Every labelling has a hypothesis.")
            if len(found) == _MOST_LABELLINGS:
                break
            deadline.check()
    reason = f"Too many labellings to finish: {len(found):,} of 2^{len(points)} were found."
    return result(None, None, reason)


def find_hypothesis(
    hypotheses: Any,
    points: ArrayLike,
    labels: ArrayLike,
    *,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
) -> Hypothesis | None:
    """Find a member of a class that gives some points certain labels.

    Args:
        hypotheses: One of this package's classes, or an estimator with `fit` and `predict`.
        points: A row for each point. A flat list is points on a line.
        labels: 0 or 1 for each point.
        time_limit: The seconds that the search may take, or None for no limit.

    Returns:
        The hypothesis, or None if none was found.

    Example:
        >>> rp.dimension.find_hypothesis(rp.dimension.Thresholds(), [1, 2], [0, 1]).parameters
        {'a': 1.5}
    """
    points, wanted = as_points(points), as_labels(labels)
    if len(wanted) != len(points):
        raise RiskPathError(f"labels has {len(wanted)} entries, and points has {len(points)}.")
    try:
        return as_class(hypotheses)._solver(points, Deadline(time_limit)).find(wanted)
    except OutOfTimeError:
        raise RiskPathError(
            f"The search did not finish in {time_limit:g} s. Raise time_limit, or use fewer points."
        ) from None


def as_class(hypotheses: Any) -> HypothesisClass:
    if isinstance(hypotheses, HypothesisClass):
        return hypotheses
    if is_estimator(hypotheses):
        return EstimatorClass(hypotheses)
    raise RiskPathError(
        "hypotheses must be a class such as Hyperplanes() or FiniteClass(matrix), or an "
        "estimator with fit and predict. Mind the brackets."
    )


@dataclass(frozen=True)
class SineClassifier:
    """1 where sin(αx) > 0, with α = π × `alpha_over_pi`, in exact arithmetic."""

    alpha_over_pi: int

    def __call__(self, points: Iterable[Fraction | float]) -> Ints:
        try:
            exact = [x if isinstance(x, Fraction) else Fraction(str(x)) for x in points]
        except (TypeError, ValueError):
            raise RiskPathError("points must be a flat list of finite numbers.") from None
        return np.array([0 < self.alpha_over_pi * x % 2 < 1 for x in exact], dtype=int)


def sine_points(count: int) -> list[Fraction]:
    """Points that the sign of sin(αx) shatters, however many they are.

    Args:
        count: The number of points, up to 4,000.

    Returns:
        1/10, 1/100, and so on, as exact fractions.

    Example:
        >>> rp.dimension.sine_points(2)
        [Fraction(1, 10), Fraction(1, 100)]
    """
    count = require_whole("count", count, least=1, most=_MOST_SINE_POINTS)
    return [Fraction(1, 10**place) for place in range(1, count + 1)]


def sine_classifier(labels: ArrayLike) -> SineClassifier:
    """The sign of sin(αx) that gives `sine_points` certain labels.

    Levin and Denker, in Vapnik 1995. In 64-bit floats the same α fails from 16 points on.

    Args:
        labels: 0 or 1 for each of the points.

    Returns:
        The classifier, with α/π = 1 + Σ 10^i over the places i of the 0s.

    Example:
        >>> rp.dimension.sine_classifier([1, 0, 1])(rp.dimension.sine_points(3))
        array([1, 0, 1])
    """
    ones = as_labels(labels)
    require_whole("The number of labels", len(ones), least=1, most=_MOST_SINE_POINTS)
    return SineClassifier(1 + sum(10**place for place, one in enumerate(ones, 1) if not one))
