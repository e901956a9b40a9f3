"""The error of a linear score's sign, from its margins. docs/proofs/margins.md has the proof."""

import math

import numpy as np
from scipy import special

from riskpath._core.arrays import Floats
from riskpath.bounds._uniform import kl_upper

# Margins are rounded down to these, which lie under 2% apart.
_EDGES = np.r_[-np.inf, np.sinh(np.linspace(-9, 9, 1025)[1:]) / math.sinh(9)]
_HURDLES = np.array([0, 0.5, 1, 1.5, 2, 2.5])
_LENGTHS = 64
_FEWEST_ROWS = 8
_SAFETY = 1 + 1e-10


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
