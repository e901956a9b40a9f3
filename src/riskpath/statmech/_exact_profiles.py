"""Exact entropy profiles: of listed classes, intervals on a line, and the Ising perceptron."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from riskpath._core.arrays import Floats, Ints
from riskpath._core.errors import RiskPathError, require_whole, unknown_name
from riskpath._numerics.jit import kernel
from riskpath.statmech._checks import as_counts, as_numbers, mistakes
from riskpath.statmech._committees import MOST_INPUTS, as_signs, require_odd
from riskpath.statmech._profile import Profile, counted_profile

# Counts of up to 2^1000 fit in floating point.
MOST_CELLS = 1000
_MOST_TABLE_ENTRIES = 10_000_000

INPUT_LAWS = ("gaussian", "binary")
_MOST_WEIGHTS = 1_000_000


def finite_profile(
    hypotheses: ArrayLike, teacher: ArrayLike, *, probabilities: ArrayLike | None = None
) -> Profile:
    """The entropy profile of a listed class.

    Args:
        hypotheses: A row for each hypothesis, with its label for each point.
        teacher: The true label of each point.
        probabilities: How likely each point is. By default all are alike.

    Returns:
        The exact profile.

    Example:
        >>> rp.statmech.finite_profile([[0, 0], [0, 1], [1, 1]], [0, 1]).errors.tolist()
        [0.0, 0.5]
    """
    wrong = mistakes(hypotheses, "teacher", teacher)
    if probabilities is None:
        return counted_profile(1.0 * np.bincount(wrong.sum(axis=1), minlength=wrong.shape[1] + 1))
    shares = as_numbers("probabilities", probabilities, 0, 1)
    if len(shares) != wrong.shape[1] or abs(shares.sum() - 1) > 1e-9:
        raise RiskPathError("probabilities must have an entry for each point, and sum to 1.")
    # Sums that differ only by their order of rounding belong in one shell.
    errors = np.minimum(np.round(wrong @ shares, 15), 1)
    return Profile(errors, np.zeros(len(errors)), exact=True)


def intervals_profiles(teacher: ArrayLike, switches: int) -> dict[int, Profile]:
    """The entropy profiles of labellings of a line, which switch label only between cells.

    Args:
        teacher: The true labels of up to 1,000 equally likely cells in a row.
        switches: The most switches of label.

    Returns:
        The exact profile for at most d switches, for every d from 0 to `switches`.

    Example:
        >>> profiles = rp.statmech.intervals_profiles([0, 1, 1, 0], 2)
        >>> [profile.best_error for profile in profiles.values()]
        [0.5, 0.25, 0.0]
    """
    ones = (as_signs("teacher", teacher, 1) > 0).astype(np.int64)
    counts = _counts_by_cost(1 - ones, ones, switches)
    return dict(enumerate(map(counted_profile, counts)))


def intervals_histogram(zeros: ArrayLike, ones: ArrayLike, switches: int) -> Floats:
    """Count the labellings of a line's cells by their training errors.

    Args:
        zeros: Each cell's number of rows with label 0. The cells must be fixed before the rows.
        ones: Each cell's number of rows with label 1.
        switches: The most switches of label.

    Returns:
        An array whose entry k counts the labellings with k errors.

    Example:
        >>> rp.statmech.intervals_histogram([2, 0], [0, 1], switches=1).tolist()
        [1.0, 1.0, 1.0, 1.0]
    """
    zeros, ones = as_counts("zeros", zeros), as_counts("ones", ones)
    if len(zeros) != len(ones):
        raise RiskPathError("zeros and ones must both have an entry for each cell.")
    return _counts_by_cost(zeros, ones, switches)[-1]


def _counts_by_cost(zeros: Ints, ones: Ints, switches: int) -> Floats:
    """(switches + 1, rows + 1): the labellings with at most so many switches, by errors."""
    switches = require_whole("switches", switches, least=0, most=MOST_CELLS)
    rows = int(zeros.sum() + ones.sum())
    if len(zeros) > MOST_CELLS:
        raise RiskPathError(f"There are {len(zeros):,} cells, past the limit of {MOST_CELLS:,}.")
    if (switches + 1) * rows > _MOST_TABLE_ENTRIES:
        raise RiskPathError(f"Switches times rows is past the limit of {_MOST_TABLE_ENTRIES:,}.")
    table = np.zeros((switches + 1, 2, rows + 1))
    _count_labellings(np.column_stack([ones, zeros]), table, np.zeros(rows + 1))
    return np.cumsum(table.sum(axis=1), axis=0)


@kernel
def _count_labellings(costs: Ints, table: Floats, sums: Floats) -> None:
    """table[s, b, k]: the labellings so far with s switches, last label b and total cost k."""
    table[0, 0, costs[0, 0]] = table[0, 1, costs[0, 1]] = 1
    reach = max(costs[0, 0], costs[0, 1]) + 1
    for cell in range(1, len(costs)):
        for switches in range(min(cell, len(table) - 1), -1, -1):
            for label in range(2):
                kept, cost = table[switches, label], costs[cell, label]
                switched, weight = table[switches - 1, 1 - label], np.float64(switches > 0)
                for total in range(reach):
                    sums[total] = kept[total] + weight * switched[total]
                for total in range(cost):
                    kept[total] = 0
                shifted = kept[cost:]
                for total in range(reach):
                    shifted[total] = sums[total]
        reach += max(costs[cell, 0], costs[cell, 1])


def perceptron_profile(weights: int | None = None, *, inputs: str = "gaussian") -> Profile:
    """The entropy profile of the Ising perceptron: C(n, j) students have j wrong weights.

    Args:
        weights: n, the number of weights. Without it, the profile is the limit of large n, s(ε) =
            H(sin²(πε/2)), in which rows are counted per weight.
        inputs: "gaussian", or "binary" for uniform ±1 and an odd n.

    Returns:
        The profile, which is exact for a finite n.

    Example:
        >>> print(rp.statmech.perceptron_profile(25).shell_bound(50))
        at most 12.9% (95% bound)
    """
    if inputs not in INPUT_LAWS:
        raise unknown_name("input law", inputs, INPUT_LAWS)
    if weights is None:
        return Profile.from_entropy(_entropy)
    errors = errors_by_flips(weights, inputs)
    flips = np.arange(weights + 1.0)
    log_counts = -math.log(weights + 1) - special.betaln(flips + 1, weights - flips + 1)
    log_counts[[0, -1]] = 0
    return Profile(errors, log_counts, exact=True)


def errors_by_flips(weights: int, inputs: str) -> Floats:
    """The true error of a student with 0, 1, ..., n wrong weights."""
    if inputs == "gaussian":
        weights = require_whole("weights", weights, least=1, most=_MOST_WEIGHTS)
        return np.arccos(1 - 2 * np.arange(weights + 1) / weights) / np.pi
    weights = require_odd("weights", weights, MOST_INPUTS)
    # With n odd, 2i − 1 and 2i wrong weights give the same error.
    even = [_binary_error(weights - flips, flips) for flips in range(0, weights, 2)]
    return np.append(np.repeat(even, 2)[1:], 1.0)


def perceptron_replica_transition() -> float:
    """The Ising perceptron's phase transition, by the replica method (Györgyi 1990).

    It is where the replica-symmetric entropy reaches zero. `Profile.transitions` averages the count
    and not its logarithm, and so places the transition later.

    Returns:
        The rows per weight past which only the teacher fits a typical sample.

    Example:
        >>> round(rp.statmech.perceptron_replica_transition(), 3)
        1.245
    """
    points, masses = special.roots_hermitenorm(150)
    masses /= masses.sum()

    def entropy(load: float) -> float:
        overlap = 0.5
        for _ in range(500):
            tails = special.ndtr(-points * math.sqrt(overlap))
            density = masses @ (np.exp(-overlap * points**2 / 2) / tails)
            field = load / math.pi / math.sqrt(1 - overlap) * density
            local = math.sqrt(field) * points + field
            overlap = masses @ np.tanh(local)
        tails = special.ndtr(-points * math.sqrt(overlap / (1 - overlap)))
        freedom = masses @ np.logaddexp(local, -local) - field * (1 + overlap) / 2
        return float(freedom - 2 * load * masses @ special.entr(tails))

    return float(optimize.brentq(entropy, 1, 1.4, xtol=1e-8))


def _entropy(error: float) -> float:
    share = math.sin(math.pi * error / 2) ** 2
    return float(special.entr(share) + special.entr(1 - share))


def _binary_error(right: int, wrong: int) -> float:
    """P(|A| < |B|), for sums A and B of `right` and `wrong` random signs."""
    heads = np.arange(wrong + 1)
    reach = np.abs(2 * heads - wrong)
    inside = 1 - 2 * stats.binom.cdf((right - reach) // 2, right, 0.5)
    return float(stats.binom.pmf(heads, wrong, 0.5) @ np.where(reach > 0, inside, 0))
