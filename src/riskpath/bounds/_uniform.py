"""What uniform bounds are made of, in logs: Sauer's lemma, and inverses of kl and of tails."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskpath._core.arrays import Floats
from riskpath._core.errors import RiskPathError, require_count

_SUMMED_TERMS = 32
# The two terms of kl nearly cancel, and each is only this precise.
_KL_ROUNDING = 5e-16
_ENDLESS_BUDGET = 1e3

_MOST_EXACT_BITS = 100_000
_QUICK_EXACT_TERMS = 200


def log_sauer(points: int, dimension: ArrayLike) -> Floats:
    """ln of a bound on the labellings of m points at VC dimension h: (em/h)^h, or 2^m if less."""
    h = np.minimum(np.asarray(dimension, dtype=float), points)
    return np.minimum(h * (1 + math.log(points)) - special.xlogy(h, h), points * math.log(2))


def kl_upper(rate: ArrayLike, budget: ArrayLike) -> Floats:
    """The largest p with kl(rate ‖ p) ≤ budget, in nats, rounded up.

    With budget = (ln(1/prior) + ln(1/δ))/m this is Occam's bound (Langford 2005).
    """
    q, room = np.broadcast_arrays(np.asarray(rate, dtype=float), np.asarray(budget, dtype=float))
    room = np.fmin(room, _ENDLESS_BUDGET) + _KL_ROUNDING
    # kl(q ‖ p) ≥ (p − q)²/2p brackets the answer, so that tiny answers keep their precision.
    low, high = q, np.minimum(1, q + 2 * room + np.sqrt(2 * q * room))
    for _ in range(45):
        p = (low + high) / 2
        beyond = special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p) > room
        low, high = np.where(beyond, low, p), np.where(beyond, p, high)
    return high


def hypergeometric_upper(
    errors: ArrayLike, rows: int, ghosts: int, log_growth: ArrayLike, delta: float
) -> Floats:
    """Hypergeometric tail inversion (Leboeuf, LeBlanc and Marchand 2021, Theorem 5).

    With k errors on m independent rows, let J be the least error count among m + m′ rows for
    which HypergeomCDF(k) ≤ δ/(4Π(m + m′)). Then risk ≤ max(1, J − 1 − k)/m′ for the whole
    class. `log_growth` is ln Π(m + m′); the class and m′ must be fixed before the data.
    """
    k, log_tail = np.broadcast_arrays(
        np.asarray(errors, dtype=float),
        math.log(delta) - math.log(4) - np.asarray(log_growth, dtype=float),
    )
    # The CDF is 1 at J = k, and 0 once the ghosts cannot hold the other errors.
    low, high = k, k + ghosts + 1
    while (high - low > 1).any():
        middle = np.floor((low + high) / 2)
        rare = _log_hypergeometric_cdf(k, rows, ghosts, middle) <= log_tail
        low, high = np.where(rare, low, middle), np.where(rare, middle, high)
    return np.where(k >= rows, 1.0, np.maximum(1, high - 1 - k) / ghosts)


def _log_hypergeometric_cdf(k: Floats, rows: int, ghosts: int, total: Floats) -> Floats:
    """An upper bound, close in the lower tail, on ln P(at most k of `total` errors are drawn)."""
    log_last = (
        _log_choose(rows, k) + _log_choose(ghosts, total - k) - _log_choose(rows + ghosts, total)
    )
    drawn = k[..., None] - np.arange(_SUMMED_TERMS)
    hidden = total[..., None] - drawn
    ratios = np.maximum(drawn, 0) * np.maximum(ghosts - hidden, 0)
    ratios /= (rows - drawn + 1) * (hidden + 1)
    with np.errstate(divide="ignore", over="ignore"):
        terms = np.cumprod(ratios, axis=-1)
        # The ratios keep falling, so a geometric series covers the terms left out.
        rest = terms[..., -1] * ratios[..., -1] / np.maximum(1 - ratios[..., -1], 0)
    rounding = 1e-14 * special.gammaln(rows + ghosts + 1.0)
    return log_last + np.log1p(terms.sum(axis=-1) + rest) + rounding


def _log_choose(n: int, k: Floats) -> Floats:
    return special.gammaln(n + 1.0) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def sauer(points: int, dimension: int) -> int:
    """Sauer's (1972) bound on the growth function: Σ C(m, i) over i ≤ h.

    Args:
        points: m, the number of points.
        dimension: h, the VC dimension of the class.

    Returns:
        The most labellings that the class can give them, exactly.

    Example:
        >>> rp.bounds.sauer(10, 3)
        176
    """
    points, dimension = require_count("points", points), require_count("dimension", dimension)
    if points and log_sauer(points, dimension) > _MOST_EXACT_BITS * math.log(2):
        raise RiskPathError(
            f"With these points and this dimension the count may pass 2^{_MOST_EXACT_BITS:,}. "
            "Use sauer_log."
        )
    return _binomial_sum(points, dimension)


def sauer_log(points: int, dimension: int, *, relaxed: bool = False) -> float:
    """The logarithm of `sauer`, which works at any size.

    Args:
        points: m, the number of points.
        dimension: h, the VC dimension of the class.
        relaxed: Give the textbook h·ln(em/h), or m·ln 2 where that is less or m < h.

    Returns:
        The natural logarithm, or slightly more.

    Example:
        >>> round(rp.bounds.sauer_log(10**9, 100))
        1709
    """
    points = require_count("points", points, least=1)
    dimension = require_count("dimension", dimension)
    return float(log_sauer(points, dimension)) if relaxed else log_binomial_sum(points, dimension)


def log_binomial_sum(points: int, dimension: int) -> float:
    if min(points, dimension) <= _QUICK_EXACT_TERMS:
        return math.log(_binomial_sum(points, dimension))
    everything = points * math.log(2)
    if 2 * dimension >= points:
        return everything
    # Going down from C(m, h), the terms shrink faster than a geometric series.
    series = math.log((points - dimension + 1) / (points - 2 * dimension + 1))
    return min(everything, log_binomial(points, dimension) + series)


def log_binomial(total: int, chosen: int) -> float:
    """ln C(n, k), or slightly more, without the cancellation of log-gamma functions."""
    chosen = min(chosen, total - chosen)
    if chosen <= _QUICK_EXACT_TERMS:
        return math.log(math.comb(total, chosen))
    rest = total - chosen
    entropy = chosen * math.log(total / chosen) + rest * math.log1p(chosen / rest)
    return (entropy + math.log(total / (2 * math.pi * chosen * rest)) / 2) * (1 + 1e-14)


def _binomial_sum(points: int, dimension: int) -> int:
    if dimension >= points:
        return 1 << points
    total = term = 1
    for index in range(dimension):
        term = term * (points - index) // (index + 1)
        total += term
    return total
