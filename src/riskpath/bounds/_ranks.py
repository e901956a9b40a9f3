"""Bounds on a ROC curve: the area under it, and a band that holds at every threshold at once."""

import math

import numpy as np
from scipy import special

from riskpath._core.arrays import Bools, Floats, Ints
from riskpath.bounds._betting import mean_upper

_ROUNDING = 1e-15

_SAFETY = 1 + 1e-10
_TILT_RATIO = 1.6
# Counts are rounded up to marks about a tenth of a standard deviation apart.
_MARKS_PER_ROOT = 32
_LEAST_ODDS, _MOST_ODDS = 1e-40, 1e15


def auc_lower(
    positives: Floats, negatives: Floats, delta: float, rng: np.random.Generator
) -> float:
    """A lower bound on P(positive > negative) + ½·P(tie) that holds with probability 1 − δ.

    Each row of the rarer class gets its own block of the other class, at random. The shares of
    their blocks that they rank wrongly are independent, lie in [0, 1] and have mean 1 − AUC, which
    `mean_upper` bounds. The result is never above the observed AUC.

    Each class's scores are independent draws, in any order, and none is NaN. The bound varies
    with `rng`, whose seed must be fixed beforehand.
    """
    if not len(positives) or not len(negatives):
        return 0.0
    pairs = _deal(len(positives), len(negatives), rng)
    wrong = mean_upper(_wrong_shares(positives, negatives, pairs), delta)
    return max(0.0, min(1 - wrong - _ROUNDING, _observed_auc(positives, negatives)))


def auc_gap_lower(
    first: Floats, second: Floats, is_positive: Bools, delta: float, rng: np.random.Generator
) -> float:
    """A lower bound on AUC(first) − AUC(second) that holds with probability 1 − δ.

    Both models score the same rows and get the same blocks, and `mean_upper` bounds the difference
    of their wrongly ranked shares. It is one-sided, and assumes what `auc_lower` does.
    """
    is_positive = np.asarray(is_positive, dtype=bool)
    if is_positive.all() or not is_positive.any():
        return -1.0
    one, other = ((scores[is_positive], scores[~is_positive]) for scores in (first, second))
    pairs = _deal(len(one[0]), len(one[1]), rng)
    excess = (1 + _wrong_shares(*one, pairs) - _wrong_shares(*other, pairs)) / 2
    lower = 1 - 2 * mean_upper(excess, delta) - _ROUNDING
    return max(-1.0, min(lower, _observed_auc(*one) - _observed_auc(*other)))


def _deal(positives: int, negatives: int, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """The positive, the negative and the block of each pair. No row is in two blocks."""
    turn = np.arange(max(positives, negatives))
    return (
        rng.permutation(positives)[turn % positives],
        rng.permutation(negatives)[turn % negatives],
        turn % min(positives, negatives),
    )


def _wrong_shares(positives: Floats, negatives: Floats, pairs: tuple[Ints, Ints, Ints]) -> Floats:
    high, low, blocks = positives[pairs[0]], negatives[pairs[1]], pairs[2]
    return np.bincount(blocks, 1 - (high > low) - 0.5 * (high == low)) / np.bincount(blocks)


def _observed_auc(positives: Floats, negatives: Floats) -> float:
    positives, negatives = np.sort(positives), np.sort(negatives)
    below, up_to = negatives.searchsorted(positives), negatives.searchsorted(positives, "right")
    return float((below + up_to).mean()) / (2 * len(negatives))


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
