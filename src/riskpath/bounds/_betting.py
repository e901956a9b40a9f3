"""An upper bound on a bounded mean, by bets that aim at the known number of rows."""

import math

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._numerics.jit import kernel

_LARGEST_STAKE = 0.99
# The paper has 2, which bets too boldly on skewed losses. Any value is valid.
_BOLDNESS = 1.5
# Taken off every factor. It exceeds the factor's rounding error, so wealth errs downwards.
_ROUNDING = 4e-15
# A gambler left with this share of the capital gives up, long before the wealth underflows.
_RUIN = 1e-12
_LEAST_DELTA = 1e-290
_PRECISION = 1e-6


def mean_upper(values: Floats, delta: float, weights: Floats | None = None) -> float:
    """An upper bound on E[w·x]/E[w], or on E[x], that holds with probability 1 − δ.

    To test "the mean is p or more", start with W = δ and let W ← W·(1 + λ·w·(p − x)) row by row,
    with λ = min(√(1.5·ln(1/W)/(r·v)), 0.99/(1 − p)), where r rows are left and v estimates the
    variance from earlier rows (after STaR: Voráček and Orabona 2025). Reject once W ≥ 1. As v does
    not depend on p, rejection is monotone in p, and bisection finds the least p rejected
    (docs/proofs/means.md). The result is never below the observed mean.

    Values and weights lie in [0, 1]. Rows are independent with one (weighted) mean, and their
    order must not depend on their values.
    """
    values = unit_floats(values)
    weights = np.ones(len(values)) if weights is None else unit_floats(weights)
    if len(weights) != len(values):
        raise ValueError("Each value needs one weight.")
    if delta < _LEAST_DELTA or not weights.any():
        return 1.0
    paces = _paces(values, weights)
    low, high = float(np.average(values, weights=weights)), 1.0
    while high - low > _PRECISION * min(high, 1 - low) + 1e-12:
        middle = (low + high) / 2
        if _rejects(values, weights, paces, middle, float(delta)):
            high = middle
        else:
            low = middle
    return high


def unit_floats(values: Floats) -> Floats:
    """A copy for the kernels. A value outside [0, 1] would void a bet's proof in silence."""
    values = np.array(values, dtype=float)
    if values.ndim != 1 or not ((values >= 0) & (values <= 1)).all():
        raise ValueError("A bet needs one number from 0 to 1 for each row.")
    return values


def _paces(values: Floats, weights: Floats) -> Floats:
    """√(1.5/(r·v)) for each row, from the rows before it and one imagined row at the centre."""
    seen = np.arange(1, len(values) + 1)
    total = np.maximum(np.cumsum(weights), np.finfo(float).tiny)
    means = (0.5 + seen * (np.cumsum(weights * values) / total)) / (seen + 1)
    squares = np.cumsum((weights * (values - means)) ** 2)
    variances = (0.25 + np.concatenate([[0.0], squares[:-1]])) / seen
    return np.sqrt(_BOLDNESS / (seen[::-1] * variances))


@kernel
def _rejects(values: Floats, weights: Floats, paces: Floats, mean: float, delta: float) -> bool:
    wealth, largest = delta, _LARGEST_STAKE / (1 - mean)
    for row in range(len(values)):
        stake = min(paces[row] * math.sqrt(-math.log(wealth)), largest)
        gain = stake * weights[row] * (mean - values[row])
        wealth *= 1 + gain - _ROUNDING * (1 + abs(gain))
        if wealth >= 1:
            return True
        if wealth < _RUIN * delta:
            break
    return False
