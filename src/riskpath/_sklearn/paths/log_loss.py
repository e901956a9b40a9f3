"""The weighted mean log loss of several linear models at once.

The probabilities are compiled, since NumPy's exp does not vectorise before AVX-512.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.arrays import Floats, Ints
from riskpath._numerics.jit import inlined_kernel, kernel

_CELLS_AT_ONCE = 1 << 16
_DENSEST_SPARSE = 0.2
_FACTORS_PER_LOGARITHM = 32
_LEAST_EXPONENT = -600.0  # anything less is lost in a sum, and its products would be subnormal
_LOG2_E = 1 / math.log(2)
# ln 2 in two parts, of which the first has exact products with small whole numbers.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
# Adding this rounds to a whole number, and leaves that number's biased exponent in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
_TERMS = tuple(1 / math.factorial(power) for power in range(2, 14))


class LogisticProblem:
    """Models are (outputs, columns + 1), the intercept last. Two classes have one output."""

    def __init__(self, rows: Any, labels: Ints, weights: Floats, has_intercept: bool) -> None:
        last = np.full((len(labels), 1), float(has_intercept))
        design = (
            sparse.hstack([rows, last], "csr") if sparse.issparse(rows) else np.hstack([rows, last])
        )
        self._shares, self._is_weighted = weights / weights.sum(), bool(np.ptp(weights))
        indicators = labels == np.arange(labels.max() + 1)[:, None]
        # The labels enter the loss through this linear term alone.
        self.label_moments = (indicators[int(len(indicators) == 2) :] * self._shares) @ design

        self._origin = np.zeros(design.shape[1])
        if not (is_sparse := sparse.issparse(design)):
            # Scaled indicators are sparse again once their usual value is taken off.
            sample = np.sort(design[:: max(1, len(design) // 64)], axis=0)
            self._origin = sample[len(sample) // 2]
            design -= self._origin
            is_sparse = np.count_nonzero(design) < _DENSEST_SPARSE * design.size
        step = max(256, _CELLS_AT_ONCE // (16 * len(self.label_moments)), design.shape[1])
        self._blocks: list[tuple[Any, Any, Floats]] = []
        for start in range(0, len(labels), step):
            block = design[start : start + step]
            across = sparse.csr_array(block).T if is_sparse else block.T.copy()
            self._blocks.append((across.T, across, self._shares[start : start + step]))

    def __call__(self, models: Floats) -> tuple[Floats, Floats]:
        """Each model's loss and gradient."""
        count, outputs, width = models.shape
        flat = models.reshape(-1, width)
        offsets, normalise = models @ self._origin, _sigmoid if outputs == 1 else _softmax
        losses = -(models * self.label_moments).sum(axis=(1, 2))
        gradients = np.tile(-self.label_moments, (count, 1))
        for block, across, shares in self._blocks:
            product = (block @ flat.T).T if sparse.issparse(block) else flat @ across
            weighted = np.ascontiguousarray(product)
            peaks, totals = np.empty((2, count, len(shares)))
            normalise(weighted.reshape(count, outputs, -1), offsets, shares, peaks, totals)
            losses += peaks @ shares + self._mean_logarithm(totals, shares)
            gradients += (across @ weighted.T).T + np.outer(weighted.sum(axis=1), self._origin)
        return losses, gradients.reshape(models.shape)

    def _mean_logarithm(self, totals: Floats, shares: Floats) -> Floats:
        if self._is_weighted:
            return np.log(totals) @ shares
        whole = len(shares) - len(shares) % _FACTORS_PER_LOGARITHM
        products = totals[:, :whole].reshape(len(totals), _FACTORS_PER_LOGARITHM, -1).prod(axis=1)
        return (np.log(products).sum(axis=1) + np.log(totals[:, whole:]).sum(axis=1)) * shares[0]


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
def _sigmoid(odds: Floats, offsets: Floats, shares: Floats, peaks: Floats, totals: Floats) -> None:
    """As `_softmax`, with one output beside a class whose log-odds are zero."""
    for model in range(len(odds)):
        own, offset, peak, total = odds[model, 0], offsets[model, 0], peaks[model], totals[model]
        for row in range(len(shares)):
            score = own[row] + offset
            lesser = _exp_of_negative(-abs(score))
            peak[row], total[row] = max(score, 0.0), 1 + lesser
            own[row] = (1.0 if score > 0 else lesser) * shares[row] / (1 + lesser)


@kernel
def _softmax(odds: Floats, offsets: Floats, shares: Floats, peaks: Floats, totals: Floats) -> None:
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
