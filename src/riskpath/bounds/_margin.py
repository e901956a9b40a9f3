"""Bounds on the error of a linear score's sign, from its margins."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskpath._core.arrays import Floats
from riskpath._core.errors import MOST_ROWS, require_between, require_count, require_positive
from riskpath.bounds._bound import Bound
from riskpath.bounds._uniform import kl_upper
from riskpath.bounds._vc import vapnik_additive

_LARGEST_PRODUCT = 1e100

# Margins are rounded down to these, which lie under 2% apart.
_EDGES = np.r_[-np.inf, np.sinh(np.linspace(-9, 9, 1025)[1:]) / math.sinh(9)]
_HURDLES = np.array([0, 0.5, 1, 1.5, 2, 2.5])
_LENGTHS = 64
_FEWEST_ROWS = 8
_SAFETY = 1 + 1e-10


def radius_margin_dimension(radius: float, norm: float, *, features: int | None = None) -> int:
    """h ≤ min(⌈R²B²⌉, n) + 1 for ‖x‖ ≤ R, ‖w‖ ≤ B and |w·x + b| ≥ 1 on the points (Vapnik 1995).

    Args:
        radius: R, the largest length of an input.
        norm: B, the largest length of the weights.
        features: n, the number of features. By default there is no limit.

    Returns:
        That limit on the VC dimension h.

    Example:
        >>> rp.bounds.radius_margin_dimension(2, 3, features=100)
        37
    """
    most = math.inf if features is None else require_count("features", features, least=1)
    return int(margin_capacity(_product(radius, norm), most))


def radius_margin(radius: float, norm: float, *, features: int | None = None) -> Bound:
    """`vapnik_additive` at the `radius_margin_dimension`.

    A heuristic: the hyperplanes that clear the margin on the sample are a class that depends on
    the sample (Shawe-Taylor et al. 1998). `rademacher` is the rigorous margin bound.

    Args:
        radius: R, the largest length of an input.
        norm: B, the largest length of the weights.
        features: n, the number of features. By default there is no limit.

    Returns:
        The heuristic, as a `Bound` that is not `rigorous`.

    Example:
        >>> round(rp.bounds.radius_margin(2, 3).error(10_000), 2)
        0.17
    """
    dimension = radius_margin_dimension(radius, norm, features=features)
    return replace(
        vapnik_additive(min(dimension, MOST_ROWS)),
        name="radius-margin",
        formula="ε ≈ ê + √E + 1/m at h = min(⌈R²B²⌉, n) + 1",
        source="Vapnik 1995",
        assumptions="The class depends on the data, so it guarantees nothing.",
        rigorous=False,
    )


def rademacher(radius: float, norm: float) -> Bound:
    """ε ≤ mean ramp loss + 2RB/√m + √(ln(1/δ)/2m) for all ‖w‖ ≤ B (Bartlett and Mendelson 2002).

    Give the mean of clip(1 − y·w·x, 0, 1) as `error_rate`; the plain error rate is too small. R and
    B must be fixed before the data.

    Args:
        radius: R, the largest length of an input, with the bias folded into it.
        norm: B, the largest length of the weights.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.rademacher(2, 3).error(10_000, error_rate=0.05), 3)
        0.182
    """
    product = _product(radius, norm)
    return Bound(
        name="rademacher",
        formula="ε ≤ mean clip(1 − y·w·x, 0, 1) + 2RB/√m + √(ln(1/δ)/2m)",
        source="Bartlett and Mendelson 2002",
        assumptions="The rows are independent draws. ‖x‖ ≤ R with the bias folded into x, "
        "‖w‖ ≤ B, and R and B were fixed before the rows were seen.",
        _limit=lambda rows, rate, delta: (
            rate + 2 * product / math.sqrt(rows) + math.sqrt(-math.log(delta) / (2 * rows))
        ),
    )


def _product(radius: float, norm: float) -> float:
    product = require_positive("radius", radius) * require_positive("norm", norm)
    return require_between("radius × norm", product, 0, _LARGEST_PRODUCT)


def margin_capacity(radius_times_norm: ArrayLike, features: float) -> Floats:
    """min(⌈R²B²⌉, n) + 1 (Vapnik 1995); only a heuristic once B is a fitted norm."""
    return np.minimum(np.ceil(np.asarray(radius_times_norm, dtype=float) ** 2), features) + 1


def margin_counts(margins: Floats) -> Floats:
    """A histogram of margins for `pac_bayes_upper`. NaN stands for a row that counts as lost."""
    bins = np.searchsorted(_EDGES, np.fmax(margins, -np.inf), side="right") - 1
    return np.bincount(bins, minlength=len(_EDGES)).astype(float)


def pac_bayes_upper(counts: Floats, novelty: Floats, rounding: Floats, delta: float) -> Floats:
    """The least kl⁻¹(mean Φ(θ − μγ), (KL + ln(12√m/δ))/m) / Φ(θ − μτ), not clipped to 1.

    It is over six hurdles θ and any length μ, with KL = μ²(ρ + 1/4m)/2 + ln 4m. Each score W·ψ(x),
    with ‖W‖ ≤ 1 = ‖ψ‖, has a histogram of its margins γ as a row of `counts`, and errs only where
    γ ≤ τ, its `rounding`. Its `novelty` ρ is at least W's squared distance from a plane.

    The bound holds for all W at once, if ψ and the plane were fixed without the m independent rows.
    It is PAC-Bayes (Maurer 2004) for Gaussian noise on W, and the divisor removes that noise.
    docs/proofs/margins.md has the proof.
    """
    rows = float(counts[0].sum())
    if rows < _FEWEST_ROWS:
        return np.ones(len(counts))
    lengths, breadth = np.geomspace(0.5, 20 * math.sqrt(rows), _LENGTHS), 4 * rows
    divergences = np.outer(novelty + 1 / breadth, lengths**2 / 2) + math.log(breadth)
    budgets = (divergences + math.log(2 * math.sqrt(rows) * len(_HURDLES)) - math.log(delta)) / rows
    least = np.full(len(counts), np.inf)
    for hurdle in _HURDLES:
        noisy = counts @ special.ndtr(hurdle - np.outer(_EDGES, lengths)) / rows
        upper = kl_upper(np.minimum(noisy * _SAFETY, 1), budgets * _SAFETY)
        caught = special.ndtr(hurdle - np.outer(rounding, lengths))
        least = np.minimum(least, (upper / np.maximum(caught, 1e-300)).min(axis=1))
    return least * _SAFETY
