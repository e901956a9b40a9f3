"""Ridge and logistic paths over any basis."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Bools, Floats
from riskpath._core.capacity import Capacity
from riskpath._core.dataset import Dataset
from riskpath._core.links import Link
from riskpath._core.metric import Metric
from riskpath._core.notes import Note
from riskpath._core.path import Cavity, LeftOut, Path, Predictions, Rows
from riskpath._core.tally import Tally
from riskpath._model.parts import Basis
from riskpath._model.predictors.linear import LinearPredictor
from riskpath._model.predictors.standardizer import Standardizer
from riskpath.families._capacity import growth_in_columns
from riskpath.families._cavity import LogisticCavities
from riskpath.families._linear.logistic import logistic_path
from riskpath.families._linear.ridge import Axes, AxisRidge

# The log-odds of a class that the training rows lack: never predicted, and still finite.
ABSENT_CLASS = -1e6


class LinearPath(Path):
    """One row of coefficients for each level, on one basis."""

    block_cells = 1 << 15  # so little is done to each cell that it pays to stay in the cache

    def __init__(
        self, levels: Array, basis: Basis, weights: Floats, intercepts: Floats, link: Link
    ) -> None:
        """`weights` is (levels, outputs, width), and `intercepts` (levels, outputs)."""
        self.levels, self.basis, self.weights, self.intercepts = levels, basis, weights, intercepts
        self.link, self.outputs = link, weights.shape[1]

    def raw(self, features: Floats) -> Floats:
        weights = self.weights.reshape(-1, self.basis.width)
        flat = np.empty((len(weights), len(features)))
        for rows, design in self.basis.blocks(features):
            np.matmul(weights, design.T, out=flat[:, rows])
        flat += self.intercepts.reshape(-1, 1)
        return flat.reshape(len(self.levels), self.outputs, -1).transpose(0, 2, 1)

    def predictor(self, index: int) -> LinearPredictor:
        weights, intercepts = self.weights[index].copy(), self.intercepts[index].copy()
        return LinearPredictor(self.basis, weights, intercepts, self.link)

    def params(self, index: int) -> dict[str, Any]:
        return {"penalty": float(self.levels[index])}

    def without_rows(self) -> "LinearPath":
        """The path without its training rows, which a fold has no use for."""
        return self


class LeastSquaresPath(LinearPath):
    """Its training and leave-one-out losses come from one pass over the residuals."""

    @abstractmethod
    def own_tallies(self, data: Dataset, loss: Metric) -> tuple[Tally, Tally]:
        """The training and leave-one-out tallies of unweighted rows."""

    def own_predictions(self) -> tuple[Predictions, Predictions]:
        both: dict[str, tuple[Tally, Tally]] = {}
        return _InOnePass(self, None, both, 0), _LeftOutInOnePass(self, None, both, 1)


@dataclass(eq=False)
class _InOnePass(Predictions):
    path: LeastSquaresPath
    both: dict[str, tuple[Tally, Tally]] = field(default_factory=dict)
    which: int = 0

    def power_tally(self, scored: Dataset, loss: Metric) -> Tally:
        if loss.name not in self.both:
            self.both[loss.name] = self.path.own_tallies(scored, loss)
        return self.both[loss.name][self.which]


class _LeftOutInOnePass(_InOnePass, LeftOut):
    pass


class RidgePath(LeastSquaresPath):
    def __init__(self, data: Dataset, penalties: Floats) -> None:
        basis = Standardizer.fit(data)
        axes, coordinates = Axes.fit(basis.transform(data.features), data.weights)
        ridge = AxisRidge(
            coordinates, axes.variances, data.targets[:, None], penalties, data.weights
        )
        weights, intercepts = axes.restore(ridge.weights, ridge.means)
        super().__init__(penalties, basis, weights, intercepts, data.objective.link)
        self.ridge = ridge

    def without_rows(self) -> LinearPath:
        return LinearPath(self.levels, self.basis, self.weights, self.intercepts, self.link)

    def own_tallies(self, data: Dataset, loss: Metric) -> tuple[Tally, Tally]:
        return self.ridge.tallies(loss)

    def left_out(self, data: Dataset, rows: Rows, levels: slice = slice(None)) -> Floats:
        return self.ridge.left_out(rows, levels)

    def capacity(self, data: Dataset) -> Capacity:
        spectrum = self.ridge.spectrum()
        return Capacity.of_parameters(spectrum.degrees_of_freedom, data.rows, spectrum=spectrum)


class LogisticPath(LinearPath):
    basis: Standardizer

    def __init__(self, data: Dataset, penalties: Floats) -> None:
        basis = Standardizer.fit(data)
        self.axes, coordinates = Axes.fit(basis.transform(data.features), data.weights)
        coefficients, self.converged = all_classes_path(coordinates, data, penalties)
        weights, intercepts = self.axes.restore(coefficients[..., :-1], coefficients[..., -1])
        super().__init__(penalties, basis, weights, intercepts, data.objective.link)

    def capacity(self, data: Dataset) -> Capacity:
        # Near the intercepts-only fit, the loss has this curvature along each free direction.
        shares = np.bincount(data.targets, data.weights) / data.rows
        free = data.objective.free_outputs
        curvature = max(1 - float(shares @ shares), 1e-12) / (2 if free == 1 else free)
        freedom = free * self.axes.degrees_of_freedom(self.levels / curvature)
        growth = growth_in_columns(data, self.basis, lambda inputs: [inputs + 1] * len(self.levels))
        return Capacity.of_parameters(freedom, data.rows, growth=growth)

    def cavities(self, data: Dataset, levels: slice = slice(None)) -> Iterator[Cavity]:
        design = self.basis.transform(data.features)
        cavities = LogisticCavities(self.axes.coordinates(design), data.targets, is_on_axes=True)
        for index in range(len(self.levels))[levels]:
            raw = design @ self.weights[index].T + self.intercepts[index]
            yield cavities.of_fit(raw, self.levels[index])

    def notes(self, index: int) -> list[Note]:
        return convergence_notes(self.converged[index], "logistic")


def convergence_notes(converged: bool, solver: str) -> list[Note]:
    message = f"The {solver} solver stopped before it converged."
    return [] if converged else [Note("not-converged", message)]


def all_classes_path(coordinates: Floats, data: Dataset, penalties: Floats) -> tuple[Floats, Bools]:
    """Like `logistic_path`, for rows that may lack some classes, as a fold can."""
    present, labels = np.unique(data.targets, return_inverse=True)
    if len(present) == data.classes:
        return logistic_path(coordinates, labels, data.classes, penalties, data.weights)

    coefficients = np.zeros((len(penalties), data.objective.outputs, coordinates.shape[1] + 1))
    coefficients[..., -1] = ABSENT_CLASS
    converged = np.ones(len(penalties), bool)
    if data.objective.is_binary:
        coefficients *= -1 if present[0] else 1
    elif len(present) == 1:
        coefficients[:, present] = 0
    elif len(present) == 2:  # the same model as a softmax over two classes
        log_odds, converged = logistic_path(coordinates, labels, 2, penalties / 2, data.weights)
        coefficients[:, present] = log_odds * np.array([[-0.5], [0.5]])
    else:
        fitted, converged = logistic_path(
            coordinates, labels, len(present), penalties, data.weights
        )
        coefficients[:, present] = fitted
    return coefficients, converged
