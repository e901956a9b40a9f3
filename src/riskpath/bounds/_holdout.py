"""Exact binomial bounds on one fixed model's errors, from rows that it has never seen."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskpath._core.arrays import Floats, Ints
from riskpath._core.errors import RiskPathError, require_between, require_share
from riskpath.bounds._bound import Bound, fewest_rows
from riskpath.bounds._uniform import kl_upper

# Covers the rounding error of the special functions, so that a bound errs upwards.
_SAFETY = 1 + 1e-10
# The beta function underflows somewhere below this, so no smaller tail is believed.
LEAST_TAIL = 1e-200

_TYPICAL_ERROR = 0.15
_BALANCED_SAFETY = 1 + 1e-9


def holdout() -> Bound:
    """ε ≤ the largest p with BinomCDF(k; m, p) ≥ δ (Clopper and Pearson 1934).

    For one model, with k errors on m rows that it has never seen. It is exact.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.holdout().error(100, errors=12), 3)
        0.187
    """
    return Bound(
        name="holdout",
        formula="BinomCDF(k; m, ε) ≥ δ",
        source="Clopper and Pearson 1934; Langford 2005",
        assumptions=(
            "The rows are independent draws, and the model was fixed before they were seen."
        ),
        # The beta quantile runs smoothly through fractional counts, so searches stay monotone.
        _limit=lambda rows, rate, delta: binomial_upper(rate * rows, rows, delta),
        _counts_errors=True,
    )


def holdout_rows(
    target: float, *, true_error: float, chance: float = 0.9, delta: float = 0.05
) -> int:
    """The size of a test set that is likely to certify a target.

    `holdout().rows` takes the observed rate as known. This allows for a test set's bad luck.

    Args:
        target: The error to certify.
        true_error: The model's true error, which must be below `target`.
        chance: The probability with which the test should succeed.
        delta: δ, the probability that the bound may fail.

    Returns:
        The number of test rows.

    Example:
        >>> rp.bounds.holdout_rows(0.05, true_error=0.03)
        832
    """
    target, chance = require_share("target", target), require_share("chance", chance)
    delta = require_share("delta", delta)
    if require_between("true_error", true_error, 0, 1) >= target:
        raise RiskPathError(f"target ({target:g}) must be above true_error ({true_error:g}).")

    def rows_allowing(errors: int) -> int:
        return holdout()._rows_allowing(errors, target, delta)

    def likely(allowed: int) -> bool:
        errors = allowed - 1
        return special.betaincc(errors + 1, rows_allowing(errors) - errors, true_error) >= chance

    return rows_allowing(fewest_rows(likely) - 1)


def binomial_upper(errors: float, rows: int, delta: float) -> float:
    """The largest p with BinomCDF(errors; rows, p) ≥ δ (Clopper and Pearson 1934).

    With probability at least 1 − δ it is at least the error rate, if the rows are independent
    draws and the model was fixed without them.
    """
    if errors >= rows:
        return 1.0
    if delta < LEAST_TAIL:  # Chernoff's bound on the tail takes over
        return float(kl_upper(errors / rows, -math.log(delta) / rows))

    def rare(p: float) -> bool:
        return special.betaincc(errors + 1, rows - errors, p) <= delta

    # SciPy's inverse can be far off, as at 999 errors in many rows, so the tail itself decides.
    guess = float(special.betainccinv(errors + 1, rows - errors, delta))
    low, high = guess / _SAFETY, min(1.0, guess * _SAFETY)
    if rare(low) or not rare(high):
        low, high = 0.0, 1.0
        while high > low * _SAFETY:
            middle = (low + high) / 2
            low, high = (low, middle) if rare(middle) else (middle, high)
    # The tail may be computed from 1 − p, whose rounding matters when p is tiny.
    return min(1.0, high * _SAFETY + math.ulp(0.5))


def tail_from(hits: ArrayLike, rows: ArrayLike, share: ArrayLike) -> Floats:
    """P(Binomial(rows, share) ≥ hits), rounded up and never 0: the exact test's p-value."""
    hits, rows = np.asarray(hits, dtype=float), np.asarray(rows, dtype=float)
    tail = special.betainc(np.maximum(hits, 1), rows - hits + 1, share)
    return np.where((hits > 0) & (tail < 1), np.clip(tail * _SAFETY, LEAST_TAIL, 1), 1.0)


def share_upper(count: int, rows: int, deltas: Floats) -> Floats:
    """`binomial_upper` at many values of δ, of which any may be 0."""
    bounds = np.ones(len(deltas))
    if count < rows:
        usable = np.flatnonzero(deltas >= LEAST_TAIL)
        guesses = special.betainccinv(count + 1, rows - count, deltas[usable])
        bounds[usable] = np.minimum(1, guesses * _SAFETY**10 + 1e-15)
        # SciPy's inverse can be far off, so the tail itself decides.
        tails = special.betaincc(count + 1, rows - count, bounds[usable])
        for place in usable[~(tails * _SAFETY <= deltas[usable])]:
            bounds[place] = binomial_upper(count, rows, float(deltas[place]))
    return bounds


def share_lower(count: int, rows: int, deltas: Floats) -> Floats:
    """The exact lower bounds on a binomial share (Clopper and Pearson 1934)."""
    return 1 - share_upper(rows - count, rows, deltas)


def balanced_upper(errors: Ints, rows: Ints, delta: float) -> tuple[float, str]:
    """A bound on the classes' mean error, and its method. A class with no rows counts as all wrong.

    Given every row's class, the classes' mistakes are independent binomial counts. So whatever
    depends on the classes' sizes alone, such as the choice between two bounds, costs no δ.
    """
    seen = rows > 0
    errors, sizes = errors[seen], rows[seen]
    methods = {"binomial by class": _mean_of_binomials, "chernoff": _chernoff}
    typical = np.rint(_TYPICAL_ERROR * sizes)
    name = next(iter(methods))
    if len(sizes) > 2:
        name = min(methods, key=lambda each: methods[each](typical, sizes, delta))
    total = methods[name](errors, sizes, delta) * len(sizes) + np.count_nonzero(~seen)
    return min(1.0, float(total / len(rows) * _BALANCED_SAFETY)), name


def class_uppers(errors: Ints | Floats, rows: Ints, delta: float) -> list[float]:
    """Bounds on each class's error rate that all hold together, by Šidák's (1967) share of δ."""
    each = -math.expm1(math.log1p(-delta) / max(1, int(np.count_nonzero(rows))))
    return [binomial_upper(k, n, each) for k, n in zip(errors.tolist(), rows.tolist(), strict=True)]


def _mean_of_binomials(errors: Ints | Floats, rows: Ints, delta: float) -> float:
    return float(np.mean(class_uppers(errors, rows, delta)))


def _chernoff(errors: Ints | Floats, rows: Ints, delta: float) -> float:
    """Chernoff's bound on the lower tail of S = Σ errors/rows, inverted.

    With probability 1 − δ, the true rates p have, for every λ > 0 at once,
    slack = λS + Σ rows·log(1 − p·a) − log δ ≥ 0, where a = 1 − exp(−λ/rows).
    Then Σp is at most the maximum over p of Σp + ν·slack, for any ν ≥ 0. So a poor search
    for λ and ν can loosen the bound, but cannot break it.
    """
    tilts = np.geomspace(0.05, 20.0 * rows.max(), 100)[:, None]
    reach = np.minimum(-np.expm1(-tilts / rows), 1 - 1e-12)  # a smaller `a` only adds slack
    room = tilts * np.sum(errors / rows) - math.log(delta)
    low, high = np.full_like(tilts, -30.0), np.full_like(tilts, 10.0)
    for _ in range(30):
        middle = (low + high) / 2
        price = np.exp(middle)
        rates = np.clip(1 / reach - price * rows, 0, 1)
        slack = room + (rows * np.log1p(-rates * reach)).sum(axis=1, keepdims=True)
        low, high = np.where(slack < 0, middle, low), np.where(slack < 0, high, middle)
    return min(1.0, float((rates.sum(axis=1, keepdims=True) + price * slack).min()) / len(rows))
