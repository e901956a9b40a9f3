"""The penalised likelihood that a calibration maximises, and two ways to its peak.

A point holds a slope for each term, which may not be negative, and then an offset for each class.
"""

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.weights import weighted
from riskpath._numerics.nonnegative import least_nonnegative

_SLOPE_PENALTY, _OFFSET_PENALTY = 0.02, 0.5
_MOST_STEPS, _SETTLED = 50, 1e-6


class Likelihood:
    def __init__(self, terms: Floats, targets: Ints, classes: int, weights: Floats | None) -> None:
        """`terms` is (terms, classes × rows). The rows' `weights` have a mean of 1."""
        self.terms, self.classes, self.weights = terms, classes, weights
        self.count, self.rows = len(terms), len(targets)
        self.wanted = weighted(_softened_targets(targets, classes), weights)
        # Offsets are drawn towards the classes' shares, which suit scores that say nothing.
        self.start = np.concatenate([np.zeros(self.count), np.log(self.wanted.mean(axis=1))])
        penalties = [_SLOPE_PENALTY, _OFFSET_PENALTY / classes]
        self.penalties = np.repeat(penalties, [self.count, classes])

    def by_lbfgs(self) -> Floats:
        from scipy import optimize

        limits = [(0, None)] * self.count + [(None, None)] * self.classes
        return optimize.fmin_l_bfgs_b(
            self._evaluate, self.start, bounds=limits, factr=1e9, maxiter=200
        )[0]

    def by_newton(self) -> Floats:
        """Several times quicker, since the terms are nearly in line with each other."""
        point = self.start
        value, gradient = self._evaluate(point)
        for _ in range(_MOST_STEPS):
            step = self._newton_step(point, gradient)
            if not -(gradient @ step) > _SETTLED * value:
                return point + step
            for length in 0.3 ** np.arange(12):
                new_value, gradient = self._evaluate(point + length * step)
                if new_value < value:
                    break
            point, value = point + length * step, new_value
        return point

    def _evaluate(self, point: Floats) -> tuple[float, Floats]:
        """The loss per row and its gradient. Leaves the class probabilities in `chances`."""
        slopes, offsets = point[: self.count], point[self.count :]
        logits = (slopes @ self.terms).reshape(self.classes, -1) + offsets[:, None]
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        totals = odds.sum(axis=0)
        self.chances = odds / totals
        misses = weighted(self.chances, self.weights) - self.wanted
        pull = self.penalties * (point - self.start)
        value = weighted(np.log(totals), self.weights).sum() - np.vdot(self.wanted, logits)
        value += pull @ (point - self.start) / 2
        gradient = np.concatenate([self.terms @ misses.ravel(), misses.sum(axis=1)]) + pull
        return value / self.rows, gradient / self.rows

    def _newton_step(self, point: Floats, gradient: Floats) -> Floats:
        """From the point last evaluated, to the least of the quadratic within the limits."""
        count, chances, gradient = self.count, self.chances, gradient * self.rows
        masses, terms = weighted(chances, self.weights), self.terms.reshape(count, *chances.shape)
        centred = terms - (terms * chances).sum(axis=1, keepdims=True)
        pulled = centred * masses
        own = pulled.reshape(count, -1) @ centred.reshape(count, -1).T
        across = pulled.sum(axis=2)
        among = np.diag(masses.sum(axis=1) + self.penalties[count:]) - masses @ chances.T
        # The offsets are free, so they follow from the slopes.
        following = np.linalg.solve(among, np.column_stack([across.T, gradient[count:]]))
        curvature = own + np.diag(self.penalties[:count]) - across @ following[:, :-1]
        push = curvature @ point[:count] - gradient[:count] + across @ following[:, -1]
        moved = least_nonnegative(curvature, push) - point[:count]
        return np.concatenate([moved, -following[:, :-1] @ moved - following[:, -1]])


def _softened_targets(targets: Ints, classes: int) -> Floats:
    """(classes, rows). As if half a row of each class were mislabelled: nothing is certain."""
    doubt = 0.5 / (np.bincount(targets, minlength=classes)[targets] + 1)
    wanted = np.tile(doubt / (classes - 1), (classes, 1))
    wanted[targets, np.arange(len(targets))] = 1 - doubt
    return wanted
