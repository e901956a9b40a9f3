"""What a goal costs in rows: to reach it, to certify it, and in VC theory's worst case."""

import math
from dataclasses import dataclass

import numpy as np

from riskpath._curves.curve import FARTHEST_SEARCH, Band
from riskpath.bounds._bound import OutOfReachError, fewest_rows
from riskpath.bounds._holdout import binomial_upper, holdout, holdout_rows
from riskpath.bounds._uniform import hypergeometric_upper, log_sauer

CONFIDENCE, CHANCE = 0.95, 0.9
_GHOSTS_PER_ROW = 4


@dataclass(frozen=True)
class CertifyingPlan:
    """A split into training and test rows that should certify a goal."""

    training_rows: int
    test_rows: int
    error: float
    """An estimate: of the model that the training rows give."""


def certifying_plan(band: Band, goal: float, rows_now: int) -> CertifyingPlan | None:
    """The cheapest split into training and test rows, if the error follows the middle curve.

    A model that only just reaches the goal could never certify it, so it pays to train further.
    """
    sizes = np.geomspace(rows_now / 8, FARTHEST_SEARCH * band.measured_rows, 200)
    sizes = np.ceil(sizes[sizes >= band.rows_for(goal)[1]])
    errors = np.array([band.at(size)[1] for size in sizes])
    has_room = errors < 0.99 * goal
    sizes, errors = sizes[has_room], errors[has_room]
    if not len(sizes):
        return None
    # The normal approximation only finds the split; the test rows are then counted exactly.
    spreads = 1.645 * math.sqrt(goal * (1 - goal)) + 1.282 * np.sqrt(errors * (1 - errors))
    best = int(np.argmin(sizes + (spreads / (goal - errors)) ** 2))
    error = float(errors[best])
    try:
        tested = holdout_rows(goal, true_error=error, chance=CHANCE, delta=1 - CONFIDENCE)
    except OutOfReachError:
        return None
    return CertifyingPlan(int(sizes[best]), tested, error)


def margin(error: float, test_rows: int) -> float:
    """How far the bound lies above an error rate that was measured on these rows."""
    return binomial_upper(error * test_rows, test_rows, 1 - CONFIDENCE) - error


def fewest_test_rows(goal: float) -> int | None:
    """The test rows that even a model with no errors needs."""
    try:
        return holdout().rows(goal, delta=1 - CONFIDENCE)
    except OutOfReachError:
        return None


def worst_case_rows(goal: float, offset: float, degree: float, dimension: float) -> int | None:
    """Rows on which no training errors would bound the error by `goal`, whatever the data.

    The last three are one level's `Growth`, and the bound is the one that the srm rule uses.
    """

    def enough(rows: int) -> bool:
        ghosts = _GHOSTS_PER_ROW * rows
        points = rows + ghosts
        log_growth = offset + degree * math.log(points + 1) + float(log_sauer(points, dimension))
        return float(hypergeometric_upper(0, rows, ghosts, log_growth, 1 - CONFIDENCE)) <= goal

    try:
        return fewest_rows(enough)
    except OutOfReachError:
        return None
