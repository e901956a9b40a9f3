"""Classes that are linear in some features of the point.

They are separated in whole numbers, so that no answer hangs on a tolerance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Bools
from riskpath._core.errors import RiskPathError, require_count
from riskpath._core.text import counted
from riskpath.bounds import sauer
from riskpath.dimension._classes import Hypothesis, HypothesisClass, Solver
from riskpath.dimension._systems import Deadline

# A score counts only if it stands this far above the sizes of the terms that it sums.
_CLEAR_OF_ROUNDING = 1e-13
_MOST_EXACT = 200


def cover_count(points: int, features: int) -> int:
    """Count the labellings by hyperplanes through the origin (Cover 1965).

    Args:
        points: m, the number of points, which are in general position.
        features: n, the dimension of the space. For hyperplanes with an offset, pass n + 1.

    Returns:
        2·Σ C(m − 1, i) over i < n.

    Example:
        >>> rp.dimension.cover_count(4, 3)
        14
    """
    points = require_count("points", points, least=1)
    return 2 * sauer(points - 1, require_count("features", features, least=1) - 1)


@dataclass(frozen=True)
class Hyperplanes(HypothesisClass):
    """Half-spaces whose boundary touches no point. Weights are whole numbers, and exact.

    Args:
        through_origin: Whether the hyperplane must pass through the origin.

    Example:
        >>> rp.dimension.shatter(rp.dimension.Hyperplanes(), [[0, 0], [0, 1], [1, 0]]).shattered
        True
    """

    through_origin: bool = field(default=False, kw_only=True)

    def _solver(self, points: Array, deadline: Deadline) -> Solver:
        features = points.shape[1]
        exact = as_fractions(points)
        separator = Separator(exact if self.through_origin else _with_ones(exact), deadline)

        def find(labels: Bools) -> Hypothesis | None:
            weights = separator.weights(labels)
            if weights is None:
                return None
            w, b = weights[:features], 0 if self.through_origin else weights[-1]
            parameters = {"w": w.tolist(), "b": b}
            return Hypothesis(
                "w·x + b > 0", parameters, features, lambda x: as_fractions(x) @ w + b > 0
            )

        return Solver(find, _suspects(separator))

    def _title(self, features: int) -> str:
        name = "Lines" if features == 2 else "Hyperplanes"
        name += " through the origin" * self.through_origin
        return name if features == 2 else f"{name} in {counted(features, 'dimension')}"

    def _dimension(self, features: int) -> int:
        return features + (not self.through_origin)

    def _growth(self, points: int, features: int) -> int:
        return cover_count(points, self._dimension(features))


@dataclass(frozen=True)
class Balls(HypothesisClass):
    """Balls in any dimension, which label their inside 1. Centre and radius² are fractions.

    Example:
        >>> rp.dimension.shatter(rp.dimension.Balls(), [1, 2, 3]).missing
        (1, 0, 1)
    """

    def _solver(self, points: Array, deadline: Deadline) -> Solver:
        features, exact = points.shape[1], as_fractions(points)
        # A ball is w·x + b − c‖x‖² > 0, and one more row asks for c > 0.
        lifted = np.column_stack([_with_ones(exact), -(exact * exact).sum(axis=1)])
        positive = np.array([0] * (features + 1) + [1], dtype=object)
        separator = Separator(np.vstack([lifted, positive]), deadline)

        def find(labels: Bools) -> Hypothesis | None:
            weights = separator.weights(np.append(labels, True))
            if weights is None:
                return None
            *w, b, c = weights
            centre = np.array([Fraction(weight, 2 * c) for weight in w])
            squared = max(Fraction(0), Fraction(b, c) + centre @ centre)
            return Hypothesis(
                "‖x − centre‖² < radius_squared",
                {"centre": centre.tolist(), "radius_squared": squared},
                features,
                lambda x: ((as_fractions(x) - centre) ** 2).sum(axis=1) < squared,
            )

        return Solver(find, [suspect[:-1] for suspect in _suspects(separator)])

    def _title(self, features: int) -> str:
        return "Discs" if features == 2 else "Balls"

    def _dimension(self, features: int) -> int:
        return features + 1


@dataclass(frozen=True)
class KernelMachines(HypothesisClass):
    """Kernel machines, which label 1 where Σ αᵢK(x, xᵢ) + b > 0, with no limit on α.

    If the kernel keeps arrays of fractions exact, as the one below does, every answer on up to 200
    points is a proof. Otherwise rounding may hide a hypothesis, and a failure is only "not found".

    Args:
        kernel: A function of two arrays of rows that returns their Gram matrix.

    Example:
        >>> quadratic = rp.dimension.KernelMachines(lambda A, B: (A @ B.T + 1) ** 2)
        >>> rp.dimension.shatter(quadratic, [1, 2, 3]).shattered
        True
    """

    kernel: Callable[[Array, Array], Any]

    def __post_init__(self) -> None:
        if not callable(self.kernel):
            raise RiskPathError("kernel must be a function of two arrays that gives a Gram matrix.")

    def _solver(self, points: Array, deadline: Deadline) -> Solver:
        gram = self._exact_gram(as_fractions(points)) if len(points) <= _MOST_EXACT else None
        if gram is None:
            return self._rounded_solver(points)
        separator = Separator(_with_ones(gram), deadline)
        return Solver(
            lambda labels: self._machine(points, separator.weights(labels), as_fractions),
            _suspects(separator),
        )

    def _title(self, features: int) -> str:
        return "Kernel machines"

    def _exact_gram(self, exact: Array) -> Array | None:
        try:
            gram = np.asarray(self.kernel(exact, exact))
        except Exception:  # a user's kernel may refuse fractions in any way
            return None
        if gram.dtype != object or gram.shape != (len(exact),) * 2:
            return None
        return gram if all(isinstance(value, Rational) for value in gram.ravel()) else None

    def _rounded_solver(self, points: Array) -> Solver:
        from scipy.optimize import linprog

        gram = np.asarray(self.kernel(_as_floats(points), _as_floats(points)), dtype=float)
        if gram.shape != (len(points),) * 2 or not np.isfinite(gram).all():
            raise RiskPathError("kernel(A, B) must give a finite number for each pair of rows.")
        offset = np.abs(gram).max() or 1.0
        design = np.column_stack([gram, np.full(len(gram), offset)])
        left, values, right = np.linalg.svd(design, full_matrices=False)
        rank = int((values > _CLEAR_OF_ROUNDING * values[0]).sum())
        basis, back = left[:, :rank], right[:rank].T / values[:rank]

        def find(labels: Bools) -> Hypothesis | None:
            signs = np.where(labels, 1.0, -1.0)
            if rank == len(points):
                mixture = basis.T @ signs
            else:
                sides = -signs[:, None] * basis
                mixture = linprog(np.zeros(rank), sides, -np.abs(signs), bounds=(None, None)).x
            if mixture is None:
                return None
            weights = back @ mixture
            noise = _CLEAR_OF_ROUNDING * (np.abs(design) @ np.abs(weights))
            if (signs * (design @ weights) <= noise).any():
                return None
            weights[-1] *= offset
            return self._machine(points, weights, _as_floats)

        suspects = [] if rank == len(points) else [left[:, -1] > 0]
        doubt = f"to within rounding, the kernel spans {rank} dimensions on {len(points)} points"
        return Solver(find, suspects, doubt)

    def _machine(
        self, points: Array, weights: Array | None, convert: Callable[[Array], Array]
    ) -> Hypothesis | None:
        if weights is None:
            return None
        alpha, b = weights[:-1], weights.tolist()[-1]
        return Hypothesis(
            "Σ alpha[i]·K(x, points[i]) + b > 0",
            {"alpha": alpha.tolist(), "b": b},
            points.shape[1],
            lambda x: np.asarray(self.kernel(convert(x), convert(points))) @ alpha + b > 0,
        )


def _as_floats(points: Array) -> Array:
    return points.astype(float)


def _with_ones(rows: Array) -> Array:
    return np.column_stack([rows, np.ones(len(rows), dtype=object)])


def _suspects(separator: "Separator") -> list[Bools]:
    return [] if separator.obstacle is None else [separator.obstacle, ~separator.obstacle]


def as_fractions(values: Array) -> Array:
    """Floats count as the decimals that they print as, so 0.1, 0.2 and 0.3 are evenly spaced."""
    exact = [Fraction(str(value)) for value in values.ravel()]
    return np.array(exact, dtype=object).reshape(values.shape)


class Separator:
    """Finds w with a·w > 0 for the rows a that are labelled 1, and a·w < 0 for the others.

    Every labelling has such a w if and only if the rows are linearly independent. If they are
    not, the signs of a dependency are a labelling with none: the `obstacle`.
    """

    def __init__(self, rows: Array, deadline: Deadline) -> None:
        scale = math.lcm(*(value.denominator for value in rows.ravel()))
        self._rows = np.frompyfunc(int, 1, 1)(rows * scale)
        self._deadline = deadline
        self._inverse, self.obstacle = _invert(self._rows, deadline)

    def weights(self, labels: Bools) -> Array | None:
        if self.obstacle is None:
            return _lowest_terms(self._inverse @ _signs(labels))
        if len(set(labels ^ self.obstacle)) == 1:  # the obstacle, or its opposite
            return None
        return self.weights_by_program(labels)

    def weights_by_program(self, labels: Bools) -> Array | None:
        signed = self._rows * _signs(labels)[:, None]
        if signed.shape[1] <= len(signed):
            return _positive_direction(signed, self._deadline)
        # With more features than rows, some combination of the rows does as well as any w.
        mixture = _positive_direction(signed @ signed.T, self._deadline)
        return None if mixture is None else _lowest_terms(mixture @ signed)


def _invert(rows: Array, deadline: Deadline) -> tuple[Any, Bools | None]:
    """A right inverse up to a positive factor, or the signs of the first dependency."""
    width = rows.shape[1]
    count = min(len(rows), width + 1)
    table = np.hstack([rows[:count], np.identity(count, dtype=object)])
    divisor, pivots = 1, []
    for row in range(count):
        deadline.check()
        nonzero = np.flatnonzero(table[row, :width])
        if len(nonzero) == 0:
            dependency = table[row, width:]
            signs = np.zeros(len(rows), bool)
            signs[:count] = dependency * dependency[row] > 0
            return None, signs
        pivots.append(nonzero[0])
        table, divisor = _pivot(table, row, nonzero[0], divisor)
    inverse = np.zeros((width, count), dtype=object)
    inverse[pivots] = table[:, width:] * (1 if divisor > 0 else -1)
    return inverse, None


def _positive_direction(rows: Array, deadline: Deadline) -> Array | None:
    """w with a·w > 0 for every row, by the simplex method with Bland's rule.

    By Gordan's theorem there is none exactly when some mixture of the rows is zero. This looks
    for the mixture; if there is none, the dual solution is w.
    """
    count, width = rows.shape
    equations = np.vstack([rows.T, np.ones(count, dtype=object)])
    slack = np.identity(width + 1, dtype=object)
    table = np.hstack([equations, slack, slack[:, -1:]])
    costs = -table.sum(axis=0)
    costs[count:-1] = 0
    table, divisor = np.vstack([table, costs]), 1
    basis = list(range(count, count + width + 1))
    while table[-1, -1] < 0:
        deadline.check()
        improving = np.flatnonzero(table[-1, :count] < 0)
        if len(improving) == 0:
            return _lowest_terms(table[-1, count : count + width] - divisor)
        column = int(improving[0])
        limiting = np.flatnonzero(table[:-1, column] > 0)
        *_, row = min((Fraction(table[r, -1], table[r, column]), basis[r], r) for r in limiting)
        table, divisor = _pivot(table, int(row), column, divisor)
        basis[row] = column
    return None


def _pivot(table: Array, row: int, column: int, divisor: int) -> tuple[Array, int]:
    """One step of Bareiss's elimination, in which every division is exact."""
    pivot = table[row, column]
    updated = (table * pivot - np.outer(table[:, column], table[row])) // divisor
    updated[row] = table[row]
    return updated, pivot


def _signs(labels: Bools) -> Array:
    return np.where(labels, 1, -1).astype(object)


def _lowest_terms(weights: Array) -> Array:
    return weights // (math.gcd(*weights) or 1)
