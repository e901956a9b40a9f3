"""A network's Gibbs posterior by Laplace's method: its free energy, and its cavity outputs."""

import math
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.dataset import Dataset
from riskpath._core.path import Cavity
from riskpath._model.predictors.hidden_layer import HiddenLayer
from riskpath._model.predictors.linear import LinearPredictor
from riskpath.families._cavity.pulls import Pulls
from riskpath.families._cavity.response import (
    LARGEST_EXACT,
    averaged_response,
    exact_response,
    single,
)

_MOST_DEVIATIONS = 1.5


def network_cavities(
    networks: Sequence[LinearPredictor], data: Dataset, penalty: float, most_weights: float
) -> Iterator[Cavity]:
    """The free energy is the penalised loss, summed over the rows, plus ½ ln det(H/λ), where H is
    its Gauss-Newton Hessian and λ the prior's. For values, the noise level is at its best.

    Biases are free in training. Here they have the weights' prior, since a flat one has no volume.
    """
    design = cast(HiddenLayer, networks[0].basis).inputs.transform(data.features)
    # One method for the whole path, so that its levels compare.
    respond = exact_response if min(data.rows, most_weights) <= LARGEST_EXACT else averaged_response
    scale = data.objective.units(data.targets, None)[1]
    ridge = penalty * data.rows
    for network in networks:
        layer, output = cast(HiddenLayer, network.basis), network.weights / scale
        active = np.maximum(design @ layer.weights.T + layer.biases, 0)
        raw = active @ output.T + network.intercepts / scale
        if data.classes:
            pulls = Pulls.of_classes(raw, data.targets)
        else:
            pulls = Pulls.of_values(raw, data.targets / scale)
        backwards = (pulls.directions @ output) * (active > 0)
        layers = [(backwards, _with_ones(design)), (pulls.directions, _with_ones(active))]
        response = respond(layers, pulls.curvatures, ridge)
        squares = np.square(layer.weights).sum() + np.square(output).sum()
        energy = float(pulls.losses.sum() + ridge * squares / 2)
        susceptibilities = response.susceptibilities
        if not data.classes:
            noise = max(2 * energy / data.rows, 1e-300)
            energy = data.rows / 2 * math.log(noise)
            susceptibilities = _within_posterior(susceptibilities, pulls.forces, noise)
        free_energy = energy + response.log_determinant / 2
        yield Cavity(scale * pulls.released(susceptibilities), free_energy)


def _within_posterior(susceptibilities: Floats, misses: Floats, noise: float) -> Floats:
    """Training stops short of the minimum, and a row that it could have fitted would turn that
    small miss into a huge one. So no output may move much further than the posterior spreads it.
    """
    reach = _MOST_DEVIATIONS * np.sqrt(noise * susceptibilities)
    return np.minimum(susceptibilities, reach / np.maximum(np.abs(misses), 1e-150))


def _with_ones(inputs: Floats) -> Floats:
    return single(np.column_stack([inputs, np.ones(len(inputs))]))
