"""The mean miss of a regression, up to any cap. docs/proofs/regression.md has the proof."""

import numpy as np

from riskpath._core.arrays import Floats
from riskpath.bounds._tails import share_upper
from riskpath.bounds._uniform import hypergeometric_upper

# The shares of the rows that lie beyond each step, closer together among the largest misses.
_SHARES = np.linspace(1, 0, 129)[1:] ** 2
_FOR_RANGE = 0.1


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
    """E min(miss, cap) = ∫₀^cap P(miss > t) dt, with each chance bounded at the step below t.

    Each level has a row of `miss_steps`. `log_growth` counts the patterns of {miss > t} on the rows
    and ghosts, over the class and over t, so the cap may depend on the rows. A new row that passes
    one of `limits` extremes of the independent rows costs the whole cap. Not clipped to the cap.
    """
    widths = np.diff(np.minimum(sizes, cap), append=cap)
    share = (1 - _FOR_RANGE) * delta
    chances = hypergeometric_upper(beyond, rows, ghosts, log_growth[:, None], share)
    outside = share_upper(limits - 1, rows, np.array([_FOR_RANGE * delta]))[0]
    return (np.vecdot(widths, chances) + cap * outside) * (1 + 1e-12)
