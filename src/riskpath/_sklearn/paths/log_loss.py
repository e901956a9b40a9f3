"""The weighted mean log loss of several linear models at once."""

from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.arrays import Floats, Ints
from riskpath._sklearn.paths.softmax import many_classes, two_classes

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
        offsets, normalise = models @ self._origin, two_classes if outputs == 1 else many_classes
        losses = -(models * self.label_moments).sum(axis=(1, 2))
        gradients = np.tile(-self.label_moments, (count, 1))
        for block, across, shares in self._blocks:
            product = (block @ flat.T).T if sparse.issparse(block) else flat @ across
            chances = np.ascontiguousarray(product)
            peaks, totals = np.empty((2, count, len(shares)))
            normalise(chances.reshape(count, outputs, -1), offsets, shares, peaks, totals)
            losses += peaks @ shares + self._mean_logarithm(totals, shares)
            gradients += (across @ chances.T).T + np.outer(chances.sum(axis=1), self._origin)
        return losses, gradients.reshape(models.shape)

    def _mean_logarithm(self, totals: Floats, shares: Floats) -> Floats:
        if self._is_weighted:
            return np.log(totals) @ shares
        whole = len(shares) - len(shares) % _FACTORS_PER_LOGARITHM
        products = totals[:, :whole].reshape(len(totals), _FACTORS_PER_LOGARITHM, -1).prod(axis=1)
        return (np.log(products).sum(axis=1) + np.log(totals[:, whole:]).sum(axis=1)) * shares[0]
