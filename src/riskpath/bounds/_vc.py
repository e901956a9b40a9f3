"""Bounds for a class of VC dimension at most h, and the penalties that imitate them."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskpath._core.arrays import Floats
from riskpath._core.errors import (
    require_between,
    require_count,
    require_positive,
    require_whole,
    unknown_name,
)
from riskpath.bounds._bound import Bound, whole_errors
from riskpath.bounds._finite import FIXED_CLASS
from riskpath.bounds._holdout import share_upper
from riskpath.bounds._uniform import hypergeometric_upper, log_binomial_sum, log_sauer

_E = "E = (h·ln(2em/h) + ln(4/δ))/m"
_MOST_GHOSTS_PER_ROW = 8

# The shares of the rows that lie beyond each step, closer together among the largest misses.
_SHARES = np.linspace(1, 0, 129)[1:] ** 2
_FOR_RANGE = 0.1


def blumer(dimension: int, *, form: str = "max") -> Bound:
    """ε ≤ t for every hypothesis with no errors, once m ≥ max(4·log₂(2/δ), 8h·log₂(13/t))/t.

    Blumer, Ehrenfeucht, Haussler and Warmuth 1989.

    Args:
        dimension: h, the VC dimension of the class.
        form: "max", or "sum" to add the two terms, as many textbooks do.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> rp.bounds.blumer(3).rows(0.1)
        1686
    """
    dimension = require_count("dimension", dimension, least=1)
    if form not in ("max", "sum"):
        raise unknown_name("form", form, ("max", "sum"))

    def limit(rows: int, rate: float, delta: float) -> float:
        confidence, slope = 4 * (1 - math.log2(delta)) / rows, 8 * dimension / rows / math.log(2)
        # t = offset + slope·ln(13/t) is solved by Wright's ω, which inverts w + ln w.
        offset = confidence if form == "sum" else 0
        root = slope * float(special.wrightomega(offset / slope + math.log(13 / slope)))
        return max(root, confidence)

    terms = "max(4·log₂(2/δ), 8h·log₂(13/ε))" if form == "max" else "(4·log₂(2/δ) + 8h·log₂(13/ε))"
    return Bound(
        name="blumer",
        formula=f"m ≥ {terms}/ε",
        source="Blumer, Ehrenfeucht, Haussler and Warmuth 1989",
        assumptions=f"{FIXED_CLASS} The model makes no error on them.",
        _limit=limit,
        _needs_no_errors=True,
    )


def vapnik_additive(dimension: int) -> Bound:
    """ε ≤ ê + √E + 1/m, with E = (ln Π(2m) + ln(4/δ))/m, for every hypothesis (Vapnik 1998).

    Args:
        dimension: h, the VC dimension of the class.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.vapnik_additive(10).error(1000, errors=100), 3)
        0.361
    """
    dimension = require_count("dimension", dimension)
    return Bound(
        name="vapnik-additive",
        formula=f"ε ≤ ê + √E + 1/m, {_E}",
        source="Vapnik 1998",
        assumptions=FIXED_CLASS,
        _limit=lambda rows, rate, delta: rate + _vapnik_width(dimension, rows, delta),
    )


def vapnik_relative(dimension: int) -> Bound:
    """ε ≤ ê + 2E + 2√(E² + êE), with E as in `vapnik_additive` (Vapnik 1998).

    Args:
        dimension: h, the VC dimension of the class.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.vapnik_relative(10).error(10_000, errors=100), 3)
        0.054
    """
    dimension = require_count("dimension", dimension)

    def limit(rows: int, rate: float, delta: float) -> float:
        capacity = _capacity(dimension, rows, delta)
        return rate + 2 * capacity + 2 * math.sqrt(capacity * (capacity + rate))

    return Bound(
        name="vapnik-relative",
        formula=f"ε ≤ ê + 2E + 2√(E² + êE), {_E}",
        source="Vapnik 1998",
        assumptions=FIXED_CLASS,
        _limit=limit,
    )


def vapnik_bounded_loss(dimension: int, *, cap: float) -> Bound:
    """Expected loss ≤ mean loss + B(√E + 1/m), with E as in `vapnik_additive` (Vapnik 1998).

    Give the mean loss as `error_rate`. An unbounded loss has no such bound.

    Args:
        dimension: h, the VC dimension of the sets {loss > t}.
        cap: B, the largest loss. The least is 0.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.vapnik_bounded_loss(10, cap=5).error(10_000, error_rate=1.2), 2)
        1.68
    """
    dimension, cap = require_count("dimension", dimension), require_positive("cap", cap)
    return Bound(
        name="vapnik-bounded-loss",
        formula=f"ε ≤ ê + B(√E + 1/m), {_E}",
        source="Vapnik 1998",
        assumptions=f"{FIXED_CLASS} The loss lies from 0 to {cap:g}, and h is the VC dimension "
        "of the sets {loss > t}.",
        ceiling=cap,
        _limit=lambda rows, rate, delta: rate + cap * _vapnik_width(dimension, rows, delta),
    )


def hypergeometric(dimension: int, *, ghosts_per_row: int = 4) -> Bound:
    """ε ≤ max(1, J − 1 − k)/m′ with k errors (Leboeuf, LeBlanc and Marchand 2021, Theorem 5).

    J is the least error count among m + m′ rows with HypergeomCDF(k) ≤ δ/(4Π(m + m′)), and Π is
    Sauer's sum.

    Args:
        dimension: h, the VC dimension of the class.
        ghosts_per_row: m′/m, the relative size of the ghost sample. Choose it before the data.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> rp.bounds.hypergeometric(10).error(1000, errors=100)
        0.26675
    """
    dimension = require_count("dimension", dimension)
    ratio = require_whole("ghosts_per_row", ghosts_per_row, least=1, most=_MOST_GHOSTS_PER_ROW)

    def limit(rows: int, rate: float, delta: float) -> float:
        log_growth = log_binomial_sum((1 + ratio) * rows, dimension)
        errors = whole_errors(rate, rows)
        return float(hypergeometric_upper(errors, rows, ratio * rows, log_growth, delta))

    return Bound(
        name="hypergeometric",
        formula=f"ε ≤ max(1, J − 1 − k)/m′, HypergeomCDF(k; J) ≤ δ/(4Π(m + m′)), m′ = {ratio}m",
        source="Leboeuf, LeBlanc and Marchand 2021",
        assumptions=FIXED_CLASS,
        _limit=limit,
        _rounds_itself=True,
    )


def kearns(dimension: int, *, c0: float = 1.0) -> Bound:
    """Kearns's (1995) eq. 1: ε ≈ ê + c₀x(1 + √(1 + ê/x)), x = (h/m)·max(1, ln(m/h)).

    A heuristic: it has no δ, and c₀ is unspecified. `vapnik_relative` is its rigorous form.

    Args:
        dimension: h, the VC dimension of the class.
        c0: The constant c₀, at least 1.

    Returns:
        The heuristic, as a `Bound` that is not `rigorous`.

    Example:
        >>> round(rp.bounds.kearns(10).error(1000, errors=100), 3)
        0.228
    """
    dimension, c0 = require_count("dimension", dimension), require_between("c0", c0, 1)
    return Bound(
        name="kearns",
        formula=f"ε ≈ ê + c₀x(1 + √(1 + ê/x)), x = (h/m)·max(1, ln(m/h)), c₀ = {c0:g}",
        source="Kearns 1995, eq. 1",
        assumptions="It has no δ and an unspecified constant, so it guarantees nothing.",
        rigorous=False,
        _limit=lambda rows, rate, delta: kearns_estimate(rate, rows, dimension, c0),
        _has_delta=False,
    )


def _vapnik_width(dimension: float, rows: int, delta: float) -> float:
    return math.sqrt(_capacity(dimension, rows, delta)) + 1 / rows


def _capacity(dimension: float, rows: int, delta: float) -> float:
    return (float(log_sauer(2 * rows, dimension)) + math.log(4) - math.log(delta)) / rows


def kearns_estimate(train_error: ArrayLike, rows: int, dimension: ArrayLike, c0: float) -> Floats:
    """Kearns's (1995) eq. 1: ê + c₀x(1 + √(1 + ê/x)), not clipped to 1.

    As printed, x = (h/m) ln(m/h) falls to zero as h rises to m and so rewards huge classes;
    here x = (h/m) max(1, ln(m/h)).
    """
    error, share = np.asarray(train_error), np.asarray(dimension, dtype=float) / rows
    x = np.maximum(share, special.entr(share))
    return error + c0 * (x + np.sqrt(x * x + error * x))


def vapnik_factor(rows: int, dimension: ArrayLike) -> Floats:
    """What multiplies the training loss in regression (Cherkassky et al. 1999).

    1/(1 − √(p − p ln p + ln m/2m)) with p = h/m; infinite once the root reaches 1.
    """
    share = np.minimum(np.asarray(dimension, dtype=float) / rows, 1)
    root = np.sqrt(share + special.entr(share) + math.log(rows) / (2 * rows))
    with np.errstate(divide="ignore"):
        return 1 / np.maximum(1 - root, 0)


def miss_steps(misses: Floats) -> tuple[Floats, Floats]:
    """Some sizes that rise from 0 to the largest miss, and how many misses exceed each."""
    ordered = np.sort(np.fmin(misses, np.inf))
    places = len(ordered) - 1 - (_SHARES * len(ordered)).astype(int)
    sizes = np.r_[0, ordered[places]]
    return sizes, len(ordered) - np.searchsorted(ordered, sizes, side="right").astype(float)


def capped_upper(
    sizes: Floats,
    beyond: Floats,
    cap: float,
    *,
    rows: int,
    ghosts: int,
    log_growth: Floats,
    limits: int,
    delta: float,
) -> Floats:
    """E min(miss, cap) = ∫₀^cap P(miss > t) dt, with each tail bounded at the step below t.

    Each level has a row of `miss_steps`. `log_growth` counts the patterns of {miss > t} on the rows
    and ghosts, over the class and over t, so the cap may depend on the rows. A new row that passes
    one of `limits` extremes of the independent rows costs the whole cap. Not clipped to the cap.
    docs/proofs/regression.md has the proof.
    """
    widths = np.diff(np.minimum(sizes, cap), append=cap)
    share = (1 - _FOR_RANGE) * delta
    tails = hypergeometric_upper(beyond, rows, ghosts, log_growth[:, None], share)
    outside = share_upper(limits - 1, rows, np.array([_FOR_RANGE * delta]))[0]
    return (np.vecdot(widths, tails) + cap * outside) * (1 + 1e-12)
