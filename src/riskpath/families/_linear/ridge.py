"""Principal axes, and ridge regression on them, where each penalty costs one division an axis."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.capacity import Spectrum
from riskpath._core.metric import Metric
from riskpath._core.path import Rows
from riskpath._core.tally import Tally
from riskpath._core.weights import mean, root_weighted, weighted
from riskpath._numerics.jit import reordering_kernel

_LEAST_SLACK = 1e-15
_CACHED_CELLS = 15_000


@dataclass(frozen=True, eq=False)
class Axes:
    centre: Floats
    directions: Floats
    """(width, rank), orthonormal."""
    variances: Floats

    @classmethod
    def fit(cls, design: Floats, weights: Floats | None = None) -> tuple["Axes", Floats]:
        """The axes and the rows' coordinates on them. `design` is centred in place."""
        rows, width = design.shape
        centre = weighted(np.ones(rows), weights) @ design / rows
        design -= centre
        scaled = root_weighted(design, weights)
        gram = scaled.T @ scaled if width <= rows else scaled @ scaled.T
        squares, vectors = np.linalg.eigh(gram)
        real = squares > max(squares[-1], 0) * 1e-15 * len(gram)
        squares, vectors = squares[real], vectors[:, real]
        if width > rows:
            vectors = scaled.T @ vectors / np.sqrt(squares)
        return cls(centre, vectors, squares / rows), design @ vectors

    def coordinates(self, design: Floats) -> Floats:
        return (design - self.centre) @ self.directions

    def restore(self, weights: Floats, intercepts: Floats) -> tuple[Floats, Floats]:
        """Weights on the axes (last dimension) as weights and intercepts on the design."""
        restored = weights @ self.directions.T
        return restored, intercepts - restored @ self.centre

    def degrees_of_freedom(self, penalties: Floats) -> Floats:
        """Of a ridge fit with each penalty per row, counting the intercept."""
        return 1 + (self.variances / (self.variances + penalties[:, None])).sum(axis=1)


class AxisRidge:
    """Minimises mean squared error + penalty·‖weights‖², the intercepts being free."""

    def __init__(
        self,
        coordinates: Floats,
        variances: Floats,
        targets: Floats,
        penalties: Floats,
        row_weights: Floats | None = None,
    ) -> None:
        """`coordinates` (rows, axes) are centred and orthogonal; `targets` is (rows, outputs)."""
        self.coordinates, self.variances, self.penalties = coordinates, variances, penalties
        self.rows, self.outputs = targets.shape
        self.means, self.row_weights = mean(targets, row_weights), row_weights
        self.centred = np.ascontiguousarray((targets - self.means).T)  # (outputs, rows)
        self.moments = weighted(self.centred, row_weights) @ coordinates / self.rows
        self.shrinkage = 1 / (variances + penalties[:, None])
        self.weights = self.moments * self.shrinkage[:, None]  # (levels, outputs, axes)

    def left_out(self, rows: Rows, levels: slice) -> Floats:
        """Exact leave-one-out predictions, with the basis and the total penalty held fixed."""
        slack = (1 - 1 / self.rows) - self._leverages(rows, levels)
        if self.row_weights is not None:
            slack = 1 - self.row_weights[rows] * (1 - slack)
        misses = self._centred_fit(rows, levels)
        misses -= self.centred[:, rows]
        misses /= np.maximum(slack, _LEAST_SLACK, out=slack)[:, None]
        misses += self.centred[:, rows] + self.means[:, None]
        return misses.transpose(0, 2, 1)

    def tallies(self, loss: Metric) -> tuple[Tally, Tally]:
        """The training and leave-one-out losses of a single, unweighted output, in one pass."""
        totals, every = np.zeros((4, len(self.penalties))), slice(None)
        step = max(64, _CACHED_CELLS // len(self.penalties))
        for rows in (slice(start, start + step) for start in range(0, self.rows, step)):
            fitted, leverages = (
                self.weights[:, 0] @ self.coordinates[rows].T,
                self._leverages(rows, every),
            )
            targets, room = self.centred[0, rows], 1 - 1 / self.rows
            _add_losses(fitted, leverages, targets, room, loss.power == 2, totals)
        return Tally(self.rows, totals[0], totals[1]), Tally(self.rows, totals[2], totals[3])

    def spectrum(self) -> Spectrum:
        energies = self.rows * np.square(self.moments).sum(axis=0) / self.variances
        total = np.vdot(weighted(self.centred, self.row_weights), self.centred)
        remainder = max(float(total - energies.sum()), 0.0)
        eigenvalues, ridges = self.rows * self.variances, self.rows * self.penalties
        return Spectrum(eigenvalues, energies, remainder, self.outputs, ridges)

    def _leverages(self, rows: Rows, levels: slice) -> Floats:
        """Without the intercept's 1/m."""
        return (self.shrinkage[levels] / self.rows) @ np.square(self.coordinates[rows]).T

    def _centred_fit(self, rows: Rows, levels: slice) -> Floats:
        weights, coordinates = self.weights[levels], self.coordinates[rows]
        flat = weights.reshape(len(weights) * self.outputs, -1) @ coordinates.T
        return flat.reshape(len(weights), self.outputs, len(coordinates))


@reordering_kernel
def _add_losses(
    fitted: Floats, leverages: Floats, targets: Floats, room: float, squared: bool, totals: Floats
) -> None:
    for level in range(len(fitted)):
        train = train_squares = left_out = left_out_squares = 0.0
        for row in range(len(targets)):
            miss = abs(fitted[level, row] - targets[row])
            slack = room - leverages[level, row]
            wider = miss / (slack if slack > _LEAST_SLACK else _LEAST_SLACK)
            miss, wider = (miss * miss, wider * wider) if squared else (miss, wider)
            train += miss
            train_squares += miss * miss
            left_out += wider
            left_out_squares += wider * wider
        totals[0, level] += train
        totals[1, level] += train_squares
        totals[2, level] += left_out
        totals[3, level] += left_out_squares
