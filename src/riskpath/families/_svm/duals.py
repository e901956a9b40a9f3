"""The duals along C, each started from the last, on a C-contiguous float32 Gram matrix."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Bools, Floats
from riskpath._core.weights import weighted
from riskpath.families._svm.smo import follow


@dataclass(frozen=True, eq=False)
class Duals:
    """For each C, the function Σ βᵢK(xᵢ, x) + intercept."""

    betas: Floats
    intercepts: Floats
    squared_norms: Floats
    converged: Bools


def classification_path(
    gram: Floats, is_positive: Bools, costs: Floats, weights: Floats | None = None
) -> Duals:
    """`costs` are the values of C, rising. A row's weight multiplies its own C."""
    high = is_positive.astype(np.float64)
    if high.all() or not high.any():  # as in a fold that lacks a class: the other one wins
        each = np.ones(len(costs))
        winner = each if high.any() else -each
        return Duals(np.zeros((len(costs), len(high))), winner, 0 * each, each > 0)
    return dual_path(
        gram, 2 * high - 1, weighted(high - 1, weights), weighted(high, weights), 0.0, costs
    )


def regression_path(
    gram: Floats, targets: Floats, epsilon: float, costs: Floats, weights: Floats | None = None
) -> Duals:
    high = weighted(np.ones(len(targets)), weights)
    return dual_path(gram, targets, -high, high, epsilon, costs)


def enclosing_radius(gram: Floats) -> float:
    """Of a ball that holds every row in feature space, and is within tolerance of the least."""
    diagonal = gram.diagonal().astype(np.float64)
    beta = np.zeros(len(gram))
    # The weights sum to more than 1, which makes the solver's tolerance a relative one.
    beta[0] = total = 5 / max(float(diagonal.max()), 1e-30)
    slopes = total * (diagonal / 2 - gram[0])
    zeros = np.zeros(len(gram))
    _followed(gram, total * diagonal / 2, zeros, zeros + total, 0.0, np.ones(1), beta, slopes)
    to_centre = diagonal / 2 - slopes / total
    return float(np.sqrt(max((diagonal - 2 * to_centre).max() + beta @ to_centre / total, 0)))


def most_steps(rows: int) -> int:
    """For one value of C."""
    return 500_000 + 1000 * rows


def dual_path(
    gram: Floats, gains: Floats, low: Floats, high: Floats, tube: float, costs: Floats
) -> Duals:
    """The dual that smo.py states, its box being [low, high] times each cost."""
    costs = np.ascontiguousarray(costs, np.float64)
    return _followed(gram, gains, low, high, tube, costs, np.zeros(len(gains)), gains.copy())


def _followed(
    gram: Floats,
    gains: Floats,
    low: Floats,
    high: Floats,
    tube: float,
    costs: Floats,
    beta: Floats,
    slopes: Floats,
) -> Duals:
    levels = len(costs)
    out = np.empty((levels, len(gains))), np.empty(levels), np.empty(levels), np.empty(levels, bool)
    follow(gram, gains, low, high, tube, costs, most_steps(len(gram)), beta, slopes, out)
    return Duals(*out)
