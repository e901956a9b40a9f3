"""Bounds on the binned calibration error (docs/proofs/audits.md)."""

import numpy as np

from riskpath._core.arrays import Floats, Ints

_SAFETY = 1 + 1e-9
# One stake is tuned for each of these mean squared residuals, and gets this share of δ.
_VARIANCES, _SHARES = np.array([0.16, 0.03, 0.004]), np.array([0.6, 0.25, 0.15])


def calibration_upper(residuals: Floats, bins: Ints, delta: float) -> float:
    """An upper bound on Σ_b |E[residual·1{bin b}]| that holds with probability 1 − δ.

    A residual is the outcome, 0 or 1, less its stated probability. Rows are independent draws, and
    the bins were fixed without them. Only the bins' true signs matter, so δ is not divided.
    """
    return min(1.0, _observed(residuals, bins) + _margin(residuals, delta))


def calibration_lower(residuals: Floats, bins: Ints, count: int, delta: float) -> float:
    """A lower bound on the same. It must hold for any signs of the `count` bins, which share δ."""
    return max(0.0, _observed(residuals, bins) - _margin(residuals, delta / 2**count))


def _observed(residuals: Floats, bins: Ints) -> float:
    return float(np.abs(np.bincount(bins, residuals)).sum()) / max(len(residuals), 1)


def _margin(residuals: Floats, delta: float) -> float:
    """How far a mean of signed residuals may stray to one side (Fan, Grama and Liu 2015)."""
    if not (rows := len(residuals)) or delta <= 0:
        return 1.0
    evidence = -np.log(delta) - np.log(_SHARES)
    odds = np.sqrt(2 * evidence / (rows * _VARIANCES))
    stakes = odds / (1 + odds)
    penalties = (np.log1p(odds) - stakes) * float(residuals @ residuals)
    return _SAFETY * float(((penalties + evidence) / (stakes * rows)).min())
