"""Bounds on the largest difference between independent samples (docs/proofs/audits.md)."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from scipy import special

from riskpath._core.arrays import Floats

# From a δ to a bound on one sample's quantity that fails with at most that probability.
OneSided: TypeAlias = Callable[[float], float]

_SAFETY = 1 + 1e-9
_ROUNDING = 1e-15
_LARGEST_RADIUS = 30.0


def gap_upper(
    lowers: Sequence[OneSided], uppers: Sequence[OneSided], delta: float, steps: int
) -> float:
    """An upper bound on the largest quantity less the least, which holds with probability 1 − δ.

    Only the pair that truly differs most can make it fail, so the pairs do not share δ.
    """
    return float(_differences(uppers, lowers, 1, staircase(delta, steps)).max())


def gap_lower(
    lowers: Sequence[OneSided], uppers: Sequence[OneSided], delta: float, steps: int
) -> float:
    """A lower bound on the same. Any ordered pair can make it fail, so they share δ."""
    levels = staircase(delta / (len(lowers) * (len(lowers) - 1)), steps)
    return max(0.0, -float(_differences(lowers, uppers, -1, levels).min()))


def _differences(
    firsts: Sequence[OneSided], seconds: Sequence[OneSided], sign: int, levels: Floats
) -> Floats:
    """For each ordered pair of samples, an upper bound on sign·(first − second)."""
    high, low = (
        # The proof needs bounds that never loosen as their level rises.
        np.maximum.accumulate([[side * bound(at) for at in levels[::-1]] for bound in bounds], 1)
        for side, bounds in ((sign, firsts), (-sign, seconds))
    )
    pairs = (high[:, None] + low[None, :, ::-1]).max(axis=2)[~np.eye(len(high), dtype=bool)]
    return pairs + _ROUNDING * (np.abs(high).max() + np.abs(low).max())


@lru_cache(maxsize=64)
def staircase(delta: float, steps: int) -> Floats:
    """Rising levels a, to be paired with the same levels falling, b.

    For independent p-values, P(p₁ ≤ a_j or p₂ ≤ b_j, for every j) is at most δ. The pairs' normal
    quantiles lie on a circle, so two margins add as their squares do, whatever their ratio.
    """
    cosines = np.cos((np.arange(steps) + 0.5) / steps * np.pi / 2)

    def area(levels: Floats) -> float:
        return float(levels[0] + np.diff(levels, append=1) @ levels[::-1])

    low, high = 0.0, _LARGEST_RADIUS
    for _ in range(40):
        radius = (low + high) / 2
        fits = area(special.ndtr(-radius * cosines)) * _SAFETY <= delta
        low, high = (low, radius) if fits else (radius, high)
    levels = special.ndtr(-high * cosines)
    return levels if area(levels) <= delta else np.full(steps, delta / 2)
