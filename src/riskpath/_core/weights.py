"""Statistics of rows that may have weights. With None, each is exactly its plain form."""

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints


def weighted(values: Array, weights: Floats | None) -> Array:
    """The rows are on the last axis."""
    return values if weights is None else values * weights


def root_weighted(values: Floats, weights: Floats | None) -> Floats:
    """The rows are on the first axis. Their squares and products then carry the weights."""
    return values if weights is None else (values.T * np.sqrt(weights)).T


def mean(values: Array, weights: Floats | None) -> Floats:
    """The mean over the first axis."""
    return values.mean(axis=0) if weights is None else weights @ values / weights.sum()


def centre_and_scale(values: Floats, weights: Floats | None) -> tuple[float, float]:
    """The mean, and the standard deviation or else 1."""
    centre = float(mean(values, weights))
    return centre, float(np.sqrt(mean(np.square(values - centre), weights))) or 1.0


def quantile(values: Floats, share: float, weights: Floats | None) -> float:
    if weights is None:
        return float(np.quantile(values, share))
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def whole_rows(sums: Array) -> Ints:
    """Sums of weights as numbers of rows. A light row is not rounded away."""
    return np.maximum(np.rint(sums), sums > 0).astype(np.int64)
