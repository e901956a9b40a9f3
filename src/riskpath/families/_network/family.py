"""Networks with one hidden layer, by its width."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.capacity import Capacity
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import require_positive
from riskpath._core.family import CAVITY, Family, Fit
from riskpath._core.notes import Note
from riskpath._core.path import Cavity, Path
from riskpath._model.predictors.hidden_layer import HiddenLayer
from riskpath._model.predictors.linear import LinearPredictor
from riskpath._model.predictors.standardizer import Standardizer, standardized_width
from riskpath.dimension._architectures import relu_network_dimension
from riskpath.families._growth import growth_in_columns
from riskpath.families._levels import given_or, store_levels
from riskpath.families._limits import too_many_cells
from riskpath.families._linear.paths import convergence_notes
from riskpath.families._network.laplace import network_cavities
from riskpath.families._network.training import PenalisedLoss, Weights

_MOST_CELLS_UNASKED = 1_000_000
_MOST_UNIT_CELLS = 50_000_000


@dataclass(frozen=True, kw_only=True)
class Network(Family):
    """One hidden layer of rectified linear units, on standardised columns. A level is its width.

    `penalty` is the weight decay per row; None means 1/rows, or for regression a tenth of that.
    The VC bound for two classes is that of Bartlett, Harvey, Liaw and Mehrabian (2019).
    """

    name = "network"
    _level_name = "units"

    penalty: float | None = None

    def __post_init__(self) -> None:
        store_levels(self, whole=True, most=10_000)
        if self.penalty is not None:
            require_positive("penalty", self.penalty)

    def _plan(self, shape: Shape) -> Array:
        return given_or(self, 2 ** np.arange(7))

    def _offers(self, shape: Shape) -> set[str]:
        return {"dimension", "description", CAVITY} | ({"growth"} if shape.classes == 2 else set())

    def _obstacle(self, shape: Shape) -> str | None:
        units = int(self._plan(shape)[-1])
        if units * (shape.rows + 20 * standardized_width(shape)) > _MOST_UNIT_CELLS:
            return f"{units:,} units on a table of this size would not fit in memory"
        return too_many_cells(shape)

    def _reason_to_skip(self, shape: Shape) -> str | None:
        is_slow = shape.rows * (standardized_width(shape) + 20) > _MOST_CELLS_UNASKED
        return "it would be slow on so large a table" if is_slow else None

    def _fit(self, fit: Fit) -> Path:
        data = fit.training()
        inputs = Standardizer.fit(data)
        targets = data.objective.encode(data.targets, data.weights)
        penalty = self.penalty or (1 if data.classes else 0.1) / fit.data.rows
        loss = PenalisedLoss(inputs.transform(data.features), data, targets.values, penalty)
        weights = Weights(np.empty((0, inputs.width + 1)), np.zeros((len(targets.values), 1)))
        networks, converged = [], []
        for units in fit.levels:
            weights = loss.minimise(weights.widened(units, fit.rng))
            layer = HiddenLayer(inputs, weights.hidden[:, :-1].copy(), weights.hidden[:, -1].copy())
            slopes, intercepts = (
                targets.scale * weights.output[:, :-1],
                targets.to_raw(weights.output[:, -1]),
            )
            networks.append(LinearPredictor(layer, slopes, intercepts, data.objective.link))
            converged.append(weights.converged)
        return _NetworkPath(fit.levels, inputs, networks, converged, penalty)


class _NetworkPath(Path):
    def __init__(
        self,
        levels: Ints,
        inputs: Standardizer,
        networks: list[LinearPredictor],
        converged: list[bool],
        penalty: float,
    ) -> None:
        self.levels, self.inputs, self.penalty = levels, inputs, penalty
        self.networks, self.converged = networks, converged
        self.link, self.outputs = networks[0].link, len(networks[0].intercepts)

    def raw(self, features: Floats) -> Floats:
        return np.stack([network.raw(features) for network in self.networks])

    def predictor(self, index: int) -> LinearPredictor:
        return self.networks[index]

    def params(self, index: int) -> dict[str, Any]:
        params = {"units": int(self.levels[index]), "weights": int(self._weight_counts()[index])}
        if self.link == "logistic":
            params["vc_dimension_bound"] = relu_network_dimension(
                self.inputs.width, [params["units"]]
            )
        return params

    def capacity(self, data: Dataset) -> Capacity:
        def dimensions(variables: int) -> list[int]:
            return [relu_network_dimension(variables, [units]) for units in self.levels.tolist()]

        growth = growth_in_columns(data, self.inputs, dimensions)
        return Capacity.of_parameters(self._weight_counts(), data.rows, growth=growth)

    def cavities(self, data: Dataset, levels: slice = slice(None)) -> Iterator[Cavity]:
        most_weights = self._weight_counts()[-1]
        return network_cavities(self.networks[levels], data, self.penalty, most_weights)

    def notes(self, index: int) -> list[Note]:
        return convergence_notes(self.converged[index], "network's")

    def _weight_counts(self) -> Floats:
        return self.levels * (self.inputs.width + 1.0 + self.outputs) + self.outputs
