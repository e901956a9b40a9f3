"""Training one fold's network, in float32.

The inputs follow RealMLP (Holzmüller, Grinsztajn and Steinwart 2024). The two large layers are
trained by Muon (Jordan et al. 2024) and the rest by Adam, and what is kept is a running average.
"""

from dataclasses import dataclass, replace

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.dataset import Dataset
from riskpath._core.family import Stages
from riskpath._core.objectives import PRIOR_ROWS
from riskpath._model.predictors.mlp import (
    WAVE_HEIGHT,
    MLPPredictor,
    Weights,
    embedded,
    forward,
    unpacked,
)
from riskpath.families._folded.mlp.inputs import fit_inputs

_WAVES, _FREQUENCY = 3, 2.0
_RATE, _INPUT_RATE = 0.015, 0.09
_MOMENTUM, _MEMORY = 0.9, 0.99
# The average reaches back over about this share of the steps so far.
_AVERAGED_SHARE = 0.15
_MASKS = 512


class Trainer:
    """A `Learner` whose levels are epochs."""

    def __init__(
        self,
        train: Dataset,
        held_out: Floats,
        rng: np.random.Generator,
        *,
        units: int,
        batch: int,
        decay: float,
        dropout: float,
    ) -> None:
        inputs, own = fit_inputs(train, rng)
        self.objective, self.rng, self.batches = train.objective, rng, -(-train.rows // batch)
        targets = self.objective.encode(train.targets, train.weights)
        constant = self.objective.best_constant(targets.values, train.weights, PRIOR_ROWS)
        self.rows = own.astype(np.float32)
        self.held_out = inputs.transform(held_out).astype(np.float32)
        self.wanted = np.ascontiguousarray(targets.values.T, np.float32)
        self.offsets = constant.astype(np.float32)
        self.row_weights = (
            None if train.weights is None else train.weights.astype(np.float32)[:, None]
        )
        base, link = targets.to_raw(constant), self.objective.link
        self.model = MLPPredictor(inputs, units, _WAVES, np.zeros(0), targets.scale, base, link)
        self.optimiser = _Optimiser(self.model.shapes, decay, rng)
        is_kept = rng.random((_MASKS + batch, units)) >= dropout
        self.masks = (is_kept / (1 - dropout)).astype(np.float32)
        self.epochs = 0
        self.reached: list[MLPPredictor] = []

    def advance(self, level: int) -> Floats:
        for _ in range(self.epochs, level):
            for rows in np.array_split(self.rng.permutation(len(self.rows)), self.batches):
                self.find_slopes(rows)
                self.optimiser.step()
        self.epochs = level
        self.reached.append(replace(self.model, weights=self.optimiser.average.copy()))
        return _raw(self.reached[-1], self.held_out)

    def fitted(self) -> Stages:
        return _Epochs(self.reached)

    def find_slopes(self, rows: Array) -> None:
        """The gradient of the batch's mean loss."""
        weights, slopes, inputs = self.optimiser.weights, self.optimiser.slopes, self.rows[rows]
        read, angles, cosines = embedded(weights, inputs)
        first, first_gates = self._layer(read @ weights.first + weights.first_biases)
        second, second_gates = self._layer(first @ weights.second + weights.second_biases)
        raw = second @ weights.last + (weights.last_biases + self.offsets)

        expected = self.objective.expected(raw.T)
        back = self.objective.gradient(expected, self.wanted[rows].T).T / len(rows)
        back = back if self.row_weights is None else back * self.row_weights[rows]
        slopes.last[:], slopes.last_biases[:] = second.T @ back, back.sum(axis=0)
        back = np.dot(back, weights.last.T) * second_gates
        slopes.second[:], slopes.second_biases[:] = first.T @ back, back.sum(axis=0)
        back = back @ weights.second.T * first_gates
        slopes.first[:], slopes.first_biases[:] = read.T @ back, back.sum(axis=0)

        back, width, numbers = back @ weights.first.T, inputs.shape[1], angles.shape[2]
        on_waves = back[:, width:].reshape(angles.shape)
        slopes.gains[:] = np.einsum("ij,ij->j", back[:, :width], inputs)
        slopes.gains[:numbers] += WAVE_HEIGHT * np.einsum("ikj,ikj->j", on_waves, cosines)
        on_angles, heights = on_waves * np.sin(angles), -WAVE_HEIGHT * weights.gains[:numbers]
        slopes.phases[:] = on_angles.sum(axis=0) * heights
        slopes.frequencies[:] = np.einsum("ikj,ij->kj", on_angles, inputs[:, :numbers]) * heights

    def _layer(self, fields: Array) -> tuple[Array, Array]:
        """The units' outputs after dropout, and their slopes. Masks are reused: drawing is slow."""
        start = self.rng.integers(_MASKS)
        gates = self.masks[start : start + len(fields)] * (fields > 0)
        return fields * gates, gates


class _Optimiser:
    def __init__(
        self, shapes: Weights[tuple[int, ...]], decay: float, rng: np.random.Generator
    ) -> None:
        size = sum(int(np.prod(shape)) for shape in shapes)
        self.vectors = np.zeros((8, size), np.float32)
        self.average, self.steps = self.vectors[-1], 0
        self.weights, self.slopes, self.momenta, _, self.moves, rates, decays, _ = (
            unpacked(each, shapes) for each in self.vectors
        )
        start = self.weights
        for layer, scale in zip(start[:3], (1, 1, 0.1), strict=True):
            layer[:] = rng.normal(0, scale / len(layer) ** 0.5, layer.shape)
        start.gains[:] = 1
        start.frequencies[:] = rng.normal(0, _FREQUENCY, shapes.phases)
        start.phases[:] = rng.uniform(-np.pi, np.pi, shapes.phases)
        for each, rate in zip(rates, 6 * [_RATE] + 3 * [_INPUT_RATE], strict=True):
            each[:] = rate
        # Decay on the gains too lets the network turn useless inputs off.
        for each in (*decays[:3], decays.gains):
            each[:] = _RATE * decay

    def step(self) -> None:
        weights, slopes, momenta, squares, moves, rates, decays, average = self.vectors
        self.steps += 1
        momenta += (1 - _MOMENTUM) * (slopes - momenta)
        small = slice(self.weights.first.size + self.weights.second.size, None)
        squares[small] += (1 - _MEMORY) * (np.square(slopes[small]) - squares[small])
        sizes = np.sqrt(squares[small] / (1 - _MEMORY**self.steps))
        moves[small] = momenta[small] / (sizes + 1e-7)
        for layer in range(2):
            ahead = _MOMENTUM * self.momenta[layer] + (1 - _MOMENTUM) * self.slopes[layer]
            self.moves[layer][:] = _evened(ahead) * (0.2 * max(ahead.shape) ** 0.5)
        weights -= rates * moves + decays * weights
        average += min(1, 1 / (_AVERAGED_SHARE * self.steps)) * (weights - average)


def _evened(matrix: Array) -> Array:
    """A tall matrix with its singular values moved towards 1, by three Newton-Schulz steps."""
    if len(matrix) < matrix.shape[1]:
        return _evened(matrix.T).T
    matrix = matrix / (np.abs(matrix).max() + 1e-30)
    products = matrix.T @ matrix
    size = float(np.linalg.norm(products)) + 1e-12
    matrix, products = matrix / size**0.5, products / size
    for step in range(3):
        products = matrix.T @ matrix if step else products
        matrix = 3.4445 * matrix + matrix @ (2.0315 * (products @ products) - 4.775 * products)
    return matrix


def _raw(model: MLPPredictor, inputs: Array) -> Floats:
    outputs = forward(unpacked(model.weights, model.shapes), inputs)
    return outputs.astype(np.float64) * model.scale + model.base


@dataclass(frozen=True, eq=False)
class _Epochs:
    models: list[MLPPredictor]

    def raw(self, features: Floats) -> Floats:
        out = np.empty((len(self.models), len(features), len(self.models[0].base)))
        for rows, inputs in self.models[0].inputs.blocks(features):
            out[:, rows] = [_raw(model, inputs.astype(np.float32)) for model in self.models]
        return out

    def predictor(self, index: int) -> MLPPredictor:
        return self.models[index]
