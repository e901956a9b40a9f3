"""Measuring an estimator's capacity by how well it fits noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskpath._core.arrays import Array, Floats
from riskpath._core.cards import card
from riskpath._core.errors import RiskPathError, require_whole
from riskpath._core.randomness import checked_seed, stream
from riskpath.dimension._classes import as_points, fitted, is_estimator, predictions

# The published constants; the last makes Φ continuous at τ = 1/2.
_A, _B, _K = 0.16, 1.2, 0.14928
_RATIOS = np.geomspace(0.75, 30, 10)
_PILOT_FITS, _PILOT_GAP = 4, 0.6
_FEWEST_ROWS = 8
_RESAMPLES = 200


@dataclass(frozen=True)
class EffectiveDimension:
    """An estimate of the VC dimension, and no bound; infinite if noise was fitted at every size.

    `gaps` are the mean gaps measured on two halves of `half_rows` rows each, and `curve` is the
    fitted Φ there: where they differ, the estimator does not behave like a VC class.
    """

    value: float
    standard_error: float | None
    half_rows: tuple[int, ...]
    gaps: tuple[float, ...]
    curve: tuple[float, ...]

    def _repr_html_(self) -> str:
        error = "" if self.standard_error is None else f" ± {self.standard_error:.2g}"
        return card(f"Effective dimension: {self.value:,.1f}{error} (an estimate)")


def effective_dimension(
    estimator: Any,
    *,
    features: int | None = None,
    points: ArrayLike | None = None,
    repeats: int = 20,
    max_rows: int = 20_000,
    random_state: int = 0,
) -> EffectiveDimension:
    """Estimate the VC dimension by experiment (Vapnik, Levin and Le Cun 1994).

    Fitting 2n random labels, with one half's flipped, opens the widest gap between the errors on
    the two halves. Its mean follows a curve Φ(n/h), and h is fitted to that.

    Args:
        estimator: An object with `fit` and `predict`.
        features: Draw inputs uniformly from the cube [−1, 1] with so many dimensions.
        points: Rows to draw the inputs from, in place of `features`.
        repeats: The fits at each of about ten sample sizes.
        max_rows: The most rows in one fit.
        random_state: The seed.

    Returns:
        The estimate, with its standard error and the gaps that were measured.

    Example:
        >>> from sklearn.linear_model import LinearRegression
        >>> 5 < rp.dimension.effective_dimension(LinearRegression(), features=9).value < 15
        True
    """
    if not is_estimator(estimator):
        raise RiskPathError("estimator must be an object with fit and predict.")
    repeats = require_whole("repeats", repeats, least=2)
    max_rows = require_whole("max_rows", max_rows, least=_FEWEST_ROWS)
    random = stream(checked_seed(random_state), "effective-dimension")
    draw, available = _inputs(features, points, random)
    largest, smallest = int(min(max_rows, available)) // 2, _FEWEST_ROWS // 2

    def gap(half: int) -> float:
        rows, labels = draw(2 * half), np.zeros(2 * half, bool)
        while labels.all() or not labels.any():
            labels = random.random(2 * half) < 0.5
        return 1 - 2 * float(np.mean(predictions(fitted(estimator, rows, labels), rows) != labels))

    half = smallest
    while (pilot := float(np.mean([gap(half) for _ in range(_PILOT_FITS)]))) > _PILOT_GAP:
        if half == largest and pilot > 0.99:
            return EffectiveDimension(math.inf, None, (half,), (pilot,), (1.0,))
        if half == largest:
            break
        half = min(2 * half, largest)

    guess = _best_fit(np.array([half]), np.array([[pilot]]))[0]
    halves = np.unique(np.clip(np.round(_RATIOS * max(guess, 1)), smallest, largest)).astype(int)
    gaps = np.array([[gap(size) for size in halves] for _ in range(repeats)])
    means = gaps.mean(axis=0)
    value = float(_best_fit(halves, means[None])[0])
    resampled = gaps[random.integers(repeats, size=(_RESAMPLES, repeats))].mean(axis=1)
    spread = float(_best_fit(halves, resampled).std())
    curve = expected_gap(halves / value)
    return EffectiveDimension(value, spread, *(tuple(x.tolist()) for x in (halves, means, curve)))


def expected_gap(ratio: Floats) -> Floats:
    """Φ(τ), at τ = n/h."""
    tau = np.maximum(ratio, 0.5)
    share = (np.log(2 * tau) + 1) / (tau - _K)
    return np.minimum(1, _A * share * (np.sqrt(1 + _B / share) + 1))


def _best_fit(halves: Array, gaps: Floats) -> Floats:
    """The least-squares h for each row of gaps."""
    grid = np.geomspace(0.01, 2 * halves.max(), 4000)
    curves = expected_gap(halves / grid[:, None])
    return grid[np.argmin((curves**2).sum(axis=1) - 2 * gaps @ curves.T, axis=1)]


def _inputs(
    features: int | None, points: ArrayLike | None, random: np.random.Generator
) -> tuple[Callable[[int], Array], float]:
    """A way to draw so many inputs, and the most that it can give."""
    if (features is None) == (points is None):
        raise RiskPathError("Give the inputs as features or as points, one of the two.")
    if points is None:
        width = require_whole("features", features, least=1)
        return lambda count: random.uniform(-1, 1, (count, width)), math.inf
    table = as_points(points)
    require_whole("The number of points", len(table), least=_FEWEST_ROWS)
    return lambda count: random.choice(table, count, replace=False), len(table)
