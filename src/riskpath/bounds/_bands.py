"""A band on a distribution's upper tail that holds at every threshold at once."""

import math

import numpy as np
from scipy import special

from riskpath._core.arrays import Floats, Ints

_SAFETY = 1 + 1e-10
_TILT_RATIO = 1.6
# Counts are rounded up to marks about a tenth of a standard deviation apart.
_MARKS_PER_ROOT = 32
_LEAST_ODDS, _MOST_ODDS = 1e-40, 1e15


def band_upper(counts: Ints, rows: int, delta: float) -> Floats:
    """Upper bounds on P(score ≥ t), from the number of the `rows` scores that are t or more.

    With probability 1 − δ they hold for every t at once, if the scores are independent draws.
    For a count c the bound is the u at which the average over a fixed set of θ of
    (1 − θ)^c·(1 + θ·u/(1 − u))^(rows − c) reaches 1/δ. Along the thresholds that average is a
    martingale, so Ville's inequality applies (docs/proofs/thresholds.md).

    The same bounds hold, in the same event, for P(score > t) from the counts above t. For lower
    bounds take 1 − band_upper(rows − counts, rows, δ), which spends a δ of its own.
    """
    counts = np.asarray(counts)
    if rows == 0 or delta == 0:
        return np.ones(counts.shape)
    angles = np.linspace(0, math.pi / 2, _MARKS_PER_ROOT * math.isqrt(rows))
    marks = np.unique(np.rint(rows * np.sin(angles) ** 2))
    places = np.searchsorted(marks, counts)
    needed = np.flatnonzero(np.bincount(places.ravel()))
    bounds = np.ones(len(marks))
    bounds[needed] = _crossings(marks[needed], rows, delta)
    return bounds[places]


def _tilts(rows: int) -> Floats:
    """The values of −ln(1 − θ). Large ones serve small counts, and small ones large counts."""
    steps = math.ceil(math.log(4 * math.sqrt(rows), _TILT_RATIO))
    return 3 / _TILT_RATIO ** np.arange(steps + 1.0)


def _crossings(counts: Floats, rows: int, delta: float) -> Floats:
    tilts = _tilts(rows)[:, None]
    thetas, costs = -np.expm1(-tilts), tilts * counts * _SAFETY
    goal = (math.log(len(tilts)) - math.log(delta)) * _SAFETY
    # The odds at which one term reaches the goal alone, and at which it reaches its share of it.
    high, low = (
        np.clip(_odds_alone(level + costs, rows - counts, thetas), _LEAST_ODDS, _MOST_ODDS)
        for level in (goal, -math.log(delta))
    )
    for _ in range(16):
        odds = np.sqrt(low * high)
        reached = special.logsumexp((rows - counts) * np.log1p(thetas * odds) - costs, 0) >= goal
        low, high = np.where(reached, low, odds), np.where(reached, odds, high)
    return np.minimum(1, high / (1 + high) * _SAFETY)


def _odds_alone(growth: Floats, others: Floats, thetas: Floats) -> Floats:
    """The least odds at which some (1 + θ·odds)^others is e^growth."""
    with np.errstate(divide="ignore", over="ignore"):
        return (np.expm1(growth / others) / thetas).min(axis=0)
