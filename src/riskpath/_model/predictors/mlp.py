"""A network of two hidden layers, on softly clipped numbers, waves of them, and indicators."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.links import Link
from riskpath._model.expression import Expression, beside
from riskpath._model.parts import (
    Basis,
    Part,
    checked_outputs,
    require,
    require_array,
    require_part,
    require_within,
)
from riskpath._model.predictors.derived import DerivedFeatures
from riskpath._model.predictors.standardizer import FARTHEST

_Each = TypeVar("_Each")
_CLIP = 3.0
# So few that the layers stay in the cache.
_INPUTS_AT_ONCE = 1 << 14
WAVE_HEIGHT = 0.5


class Weights(NamedTuple, Generic[_Each]):
    first: _Each
    """(inputs + waves × numbers, units)"""
    second: _Each
    last: _Each
    first_biases: _Each
    second_biases: _Each
    last_biases: _Each
    gains: _Each
    """One for each input."""
    frequencies: _Each
    """(waves, numbers)"""
    phases: _Each


def weight_shapes(
    inputs: int, numbers: int, waves: int, units: int, outputs: int
) -> Weights[tuple[int, ...]]:
    layers = (inputs + waves * numbers, units), (units, units), (units, outputs)
    biases, each_wave = ((units,), (units,), (outputs,)), (waves, numbers)
    return Weights(*layers, *biases, (inputs,), each_wave, each_wave)


def unpacked(flat: Array, shapes: Weights[tuple[int, ...]]) -> Weights[Array]:
    """Views of one vector."""
    parts = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return Weights(*(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)))


def embedded(weights: Weights[Array], inputs: Array) -> tuple[Array, Array, Array]:
    """What the first layer reads; and the waves' angles and cosines."""
    numbers = weights.phases.shape[1]
    angles = inputs[:, None, :numbers] * weights.frequencies + weights.phases
    cosines = np.cos(angles)
    waves = (cosines * (WAVE_HEIGHT * weights.gains[:numbers])).reshape(len(inputs), -1)
    return np.hstack([inputs * weights.gains, waves]), angles, cosines


def forward(weights: Weights[Array], inputs: Array) -> Array:
    first = np.maximum(embedded(weights, inputs)[0] @ weights.first + weights.first_biases, 0)
    second = np.maximum(first @ weights.second + weights.second_biases, 0)
    return second @ weights.last + weights.last_biases


@dataclass(frozen=True, eq=False)
class ClippedInputs(Basis):
    """Numbers and then indicators, centred, scaled and kept within ±3. Missing counts as 0."""

    kind = "clipped-inputs"

    numbers: DerivedFeatures
    flagged: Ints
    """The column that each indicator reads."""
    flagged_values: Floats
    """The value that it looks for, which may be NaN."""
    centres: Floats
    scales: Floats

    @property
    def width(self) -> int:
        return len(self.centres)

    def transform(self, features: Floats) -> Floats:
        return self.beside(self.numbers.by_column(features), features)

    def beside(self, numbers: Floats, features: Floats) -> Floats:
        """With the (numbers, rows) given."""
        values = np.hstack([numbers.T, indicators(features, self.flagged, self.flagged_values)])
        scores = ((values - self.centres) * self.scales).clip(-FARTHEST, FARTHEST)
        scores[scores != scores] = 0
        return scores / np.sqrt(1 + np.square(scores / _CLIP))

    def exported(self, features: Expression) -> Expression:
        # No feature is infinite, so infinity can stand for a missing value.
        wanted = np.where(np.isnan(self.flagged_values), np.inf, self.flagged_values)
        flags = features.filled(np.inf).take(self.flagged).equals(wanted).cast()
        values = beside([self.numbers.exported(features), flags])
        scores = ((values - self.centres) * self.scales).filled(0).within(FARTHEST)
        return scores / (scores * scores / _CLIP**2 + 1).each("Sqrt")

    def check(self, columns: int, classes: int) -> None:
        require_part(self.numbers, DerivedFeatures, columns, classes)
        require_array("flagged", self.flagged, np.int64, None)
        require_within("flagged", self.flagged, 0, columns)
        count = len(self.flagged)
        require_array("flagged_values", self.flagged_values, np.float64, count, finite=False)
        require_array("centres", self.centres, np.float64, self.numbers.width + count)
        require_array("scales", self.scales, np.float64, self.width)


def indicators(features: Floats, columns: Ints, values: Floats) -> Array:
    read = features[:, columns]
    return (read == values) | ((read != read) & (values != values))


@dataclass(frozen=True, eq=False)
class MLPPredictor(Part):
    kind = "mlp"

    inputs: ClippedInputs
    units: int
    waves: int
    weights: Array
    """float32, in the order of `Weights`."""
    scale: float
    base: Floats
    link: Link

    @property
    def shapes(self) -> Weights[tuple[int, ...]]:
        inputs = self.inputs
        return weight_shapes(
            inputs.width, inputs.numbers.width, self.waves, self.units, len(self.base)
        )

    @cached_property
    def _layers(self) -> Weights[Floats]:
        """In float64, so that an answer hardly depends on the machine or on the other rows."""
        return unpacked(self.weights.astype(np.float64), self.shapes)

    def raw(self, features: Floats) -> Floats:
        out = np.empty((len(features), len(self.base)))
        for rows, inputs in self.inputs.blocks(features, _INPUTS_AT_ONCE):
            out[rows] = forward(self._layers, inputs) * self.scale + self.base
        return out

    def exported(self, features: Expression) -> Expression:
        weights = unpacked(self.weights.astype(np.float64), self.shapes)
        inputs = self.inputs.exported(features)
        numbers = np.tile(np.arange(self.inputs.numbers.width), self.waves)
        # As sines, since only late versions of onnxruntime have a cosine of doubles.
        angles = inputs.take(numbers) * weights.frequencies.ravel()
        waves = (angles + (weights.phases.ravel() + np.pi / 2)).each("Sin")
        gains = np.append(weights.gains, WAVE_HEIGHT * weights.gains[numbers])
        first = beside([inputs, waves]).linear(gains[:, None] * weights.first, weights.first_biases)
        second = first.at_least(0).linear(weights.second, weights.second_biases).at_least(0)
        return second.linear(
            weights.last * self.scale, weights.last_biases * self.scale + self.base
        )

    def check(self, columns: int, classes: int) -> None:
        require_part(self.inputs, ClippedInputs, columns, classes)
        for size in (self.units, self.waves):
            require(type(size) is int and 0 < size < 2**20, "a size is out of range")
        require_array("base", self.base, np.float64, checked_outputs(self.link, classes))
        count = sum(int(np.prod(shape)) for shape in self.shapes)
        require_array("weights", self.weights, np.float32, count)
        require(isinstance(self.scale, float) and np.isfinite(self.scale), "the scale is no number")
