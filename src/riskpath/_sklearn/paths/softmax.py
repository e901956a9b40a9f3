"""Several models' probabilities in one pass. NumPy's exp does not vectorise before AVX-512."""

import math

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._numerics.jit import inlined_kernel, kernel

_LEAST_EXPONENT = -600.0  # anything less is lost in a sum, and its products would be subnormal
_LOG2_E = 1 / math.log(2)
# ln 2 in two parts, of which the first has exact products with small whole numbers.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
# Adding this rounds to a whole number, and leaves that number's biased exponent in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
_TERMS = tuple(1 / math.factorial(power) for power in range(2, 14))


@inlined_kernel
def _exp_of_negative(exponent: float) -> float:
    """Within a rounding unit or two, so that a solver's steps stay as they were."""
    x = exponent if exponent > _LEAST_EXPONENT else _LEAST_EXPONENT
    rounded = x * _LOG2_E + _ROUNDER
    doublings = rounded - _ROUNDER
    rest = (x - doublings * _LN2_HIGH) - doublings * _LN2_LOW
    square = rest * rest
    fourth = square * square
    low = (_TERMS[0] + rest * _TERMS[1]) + square * (_TERMS[2] + rest * _TERMS[3])
    middle = (_TERMS[4] + rest * _TERMS[5]) + square * (_TERMS[6] + rest * _TERMS[7])
    high = (_TERMS[8] + rest * _TERMS[9]) + square * (_TERMS[10] + rest * _TERMS[11])
    series = 1 + (rest + square * (low + fourth * (middle + fourth * high)))
    return series * np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)


@kernel
def two_classes(
    odds: Floats, offsets: Floats, shares: Floats, peaks: Floats, totals: Floats
) -> None:
    """As `many_classes`, with one output beside a class whose log-odds are zero."""
    for model in range(len(odds)):
        own, offset, peak, total = odds[model, 0], offsets[model, 0], peaks[model], totals[model]
        for row in range(len(shares)):
            score = own[row] + offset
            lesser = _exp_of_negative(-abs(score))
            peak[row], total[row] = max(score, 0.0), 1 + lesser
            own[row] = (1.0 if score > 0 else lesser) * shares[row] / (1 + lesser)


@kernel
def many_classes(
    odds: Floats, offsets: Floats, shares: Floats, peaks: Floats, totals: Floats
) -> None:
    """Turns (models, outputs, rows) log-odds, less their offsets, into probabilities × shares.

    Each model's normaliser for each row comes back as exp(peak) × total.
    """
    factors = np.empty(len(shares))
    for model in range(len(odds)):
        peak, total = peaks[model], totals[model]
        for row in range(len(shares)):
            peak[row], total[row] = -np.inf, 0.0
        for output in range(odds.shape[1]):
            own, offset = odds[model, output], offsets[model, output]
            for row in range(len(shares)):
                peak[row] = max(peak[row], own[row] + offset)
        for output in range(odds.shape[1]):
            own, offset = odds[model, output], offsets[model, output]
            for row in range(len(shares)):
                own[row] = term = _exp_of_negative(own[row] + offset - peak[row])
                total[row] += term
        for row in range(len(shares)):
            factors[row] = shares[row] / total[row]
        for output in range(odds.shape[1]):
            own = odds[model, output]
            for row in range(len(shares)):
                own[row] *= factors[row]
