"""The weighted mean log loss of several linear models at once."""

from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.arrays import Floats, Ints

_CELLS_AT_ONCE = 1 << 16
_DENSEST_SPARSE = 0.2
_FACTORS_PER_LOGARITHM = 32


class LogLoss:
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

        self._origin, step = (
            np.zeros(design.shape[1]),
            _CELLS_AT_ONCE // (16 * len(self.label_moments)),
        )
        if not (is_sparse := sparse.issparse(design)):
            # Scaled indicators are sparse again once their usual value is taken off.
            sample = np.sort(design[:: max(1, len(design) // 64)], axis=0)
            self._origin = sample[len(sample) // 2]
            design -= self._origin
            is_sparse = np.count_nonzero(design) < _DENSEST_SPARSE * design.size
        step = max(256, step, design.shape[1])
        self._blocks: list[tuple[Any, Any, Floats]] = []
        for start in range(0, len(labels), step):
            block = design[start : start + step]
            across = sparse.csr_array(block).T if is_sparse else block.T.copy()
            self._blocks.append((across.T, across, self._shares[start : start + step]))

    def __call__(self, models: Floats) -> tuple[Floats, Floats]:
        """Each model's loss and gradient."""
        count, outputs, width = models.shape
        flat = models.reshape(-1, width)
        offsets = (flat @ self._origin)[:, None]
        losses = -(models * self.label_moments).sum(axis=(1, 2))
        gradients = np.tile(-self.label_moments, (count, 1))
        for block, across, shares in self._blocks:
            product = (block @ flat.T).T if sparse.issparse(block) else flat @ across
            odds = np.add(product, offsets, order="C").reshape(count, outputs, -1)
            chances, peaks, totals = _two_classes(odds) if outputs == 1 else _many_classes(odds)
            losses += peaks @ shares + self._mean_logarithm(totals, shares)
            chances = chances.reshape(len(flat), -1)
            chances *= shares
            gradients += (across @ chances.T).T + np.outer(chances.sum(axis=1), self._origin)
        return losses, gradients.reshape(models.shape)

    def _mean_logarithm(self, totals: Floats, shares: Floats) -> Floats:
        if self._is_weighted:
            return np.log(totals) @ shares
        whole = len(shares) - len(shares) % _FACTORS_PER_LOGARITHM
        products = totals[:, :whole].reshape(len(totals), _FACTORS_PER_LOGARITHM, -1).prod(axis=1)
        return (np.log(products).sum(axis=1) + np.log(totals[:, whole:]).sum(axis=1)) * shares[0]


def _two_classes(odds: Floats) -> tuple[Floats, Floats, Floats]:
    """The probabilities, and the normaliser as exp(peak) × total."""
    odds = odds[:, 0]
    totals = np.copysign(odds, -1.0)
    np.exp(totals, out=totals)
    totals += 1
    chances = 1 / totals
    chances -= 0.5
    np.copysign(chances, odds, out=chances)
    chances += 0.5
    return chances, np.maximum(odds, 0, out=odds), totals


def _many_classes(odds: Floats) -> tuple[Floats, Floats, Floats]:
    peaks = odds.max(axis=1)
    odds -= peaks[:, None]
    np.exp(odds, out=odds)
    totals = odds.sum(axis=1)
    odds /= totals[:, None]
    return odds, peaks, totals
