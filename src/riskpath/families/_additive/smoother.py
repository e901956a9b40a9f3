"""A Bayesian smoother of one term's cells, which learns from the data how much to smooth.

Given the other terms, the loss is about quadratic in one term's cells. In a basis that makes both
that quadratic and the prior diagonal, each coordinate is an independent noisy measurement. So the
evidence for a whole grid of priors is one matrix product, and the fit is their posterior mean.
"""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Bools, Floats

# A prior is a ratio of signal to noise in the best-measured coordinate, and the power of their
# precision by which the other coordinates' ratios fall. For a random walk, 2 is a cubic spline.
_STRENGTHS = np.exp(np.arange(-1.0, 19))
_SMOOTHNESSES = np.array([0.3, 0.7, 1.2, 2, 3.5])
# Keeps the values finite where the classes can be told apart without error.
_LARGEST_VARIANCE = 300
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Smoothed:
    values: Floats
    """(outputs, cells)"""
    evidence: float
    """The log of the odds by which the data favour this term over none."""
    freedom: float
    """Its effective degrees of freedom."""


class Smoother:
    """For cells with these `curvatures`, of shape (outputs, cells).

    The prior is a random sum of `curves`. With None, each of the free cells has its own value.
    """

    def __init__(
        self, curvatures: Floats, curves: Floats | None, is_free: Bools, dispersion: float
    ) -> None:
        self.curvatures, self.basis = curvatures, None
        if curves is None:
            precisions, powers = curvatures * is_free, np.ones(1)
        else:
            means = curvatures @ curves / curvatures.sum(axis=1, keepdims=True)
            centred = curves - means[:, None]  # (outputs, cells, curves)
            precisions, turn = np.linalg.eigh(centred.mT * curvatures[:, None] @ centred)
            self.basis, powers = centred @ turn, _SMOOTHNESSES
        top = max(precisions.max(), _TINY)
        is_measured = precisions > max(top * _TINY, _TINY)
        self.inverses = is_measured / np.maximum(precisions, _TINY)
        relative = (precisions * is_measured).ravel() / top
        allowed = np.searchsorted(_STRENGTHS, top * _LARGEST_VARIANCE / dispersion)
        signals = _STRENGTHS[: max(allowed, 1), None, None] * relative ** powers[:, None]
        signals = signals.reshape(-1, len(relative))  # (priors, coordinates)
        self.shares = signals / (1 + signals)
        self.costs = np.log1p(signals).sum(axis=1) / 2 + np.log(len(signals))

    def __call__(self, sums: Floats, dispersion: float) -> Smoothed:
        """`sums` holds each cell's curvature times the value that would suit its rows best."""
        measured = sums if self.basis is None else (sums[:, None] @ self.basis)[:, 0]
        unshrunk = measured * self.inverses
        evidences = self.shares @ (measured * unshrunk).ravel() / (2 * dispersion) - self.costs
        odds = np.exp(evidences - (best := evidences.max()))
        shares = odds @ self.shares / (total := odds.sum())
        values = unshrunk * shares.reshape(unshrunk.shape)
        if self.basis is not None:
            values = (self.basis @ values[:, :, None])[:, :, 0]
        return Smoothed(values, best + np.log(total), shares.sum())
