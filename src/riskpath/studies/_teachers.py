"""Teachers: sources of labelled rows that also know any model's true risk."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.errors import RiskPathError
from riskpath.statmech import _committees as committees
from riskpath.statmech._checks import as_numbers, require_noise

MOST_COMMITTEE_INPUTS = 15
_GRID_POINTS = 100_000
_NEW_POINTS = 5000
_WAVES = 64


class Teacher(Protocol):
    """What `compare` needs of a teacher: any object with these two methods will do.

    Example:
        >>> class Line:
        ...     def sample(self, rows, rng):
        ...         X = rng.random((rows, 1))
        ...         return X, X[:, 0] + rng.normal(0, 0.1, rows)
        ...
        ...     def risk(self, predict):
        ...         X = np.linspace(0, 1, 101)[:, None]
        ...         return np.mean((predict(X) - X[:, 0]) ** 2)
        >>> study = rp.studies.compare(Line(), families="linear", rules="cv", rows=[50], repeats=2)
        >>> study.records[0]["error"] < 0.01
        True
    """

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[ArrayLike, ArrayLike]:
        """Draw labelled rows.

        Args:
            rows: How many.
            rng: The source of all randomness.

        Returns:
            A matrix of numbers and its targets. Floats are values; anything else is classes.
        """

    def risk(self, predict: Callable[[ArrayLike], Array]) -> float:
        """Measure a model against the truth.

        Args:
            predict: Applies the model to a matrix of rows.

        Returns:
            The model's true loss.
        """


class ListedTeacher(ABC):
    """A teacher of two classes whose true error is a mean over a list of points."""

    noise: float

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Draw labelled rows.

        Args:
            rows: How many.
            rng: The source of all randomness.

        Returns:
            A matrix of inputs, and their labels of 0 and 1, with noise.
        """
        features = self._inputs(rows, rng)
        return features, self._labels(features) ^ (rng.random(rows) < self.noise)

    def risk(self, predict: Callable[[ArrayLike], Array]) -> float:
        """Measure a model against the truth.

        Args:
            predict: Applies the model to a matrix of rows.

        Returns:
            How often the model disagrees with the teacher, with no label noise.
        """
        features, labels = self._population
        return float(np.mean(predict(features) != labels))

    @cached_property
    def _population(self) -> tuple[Floats, Ints]:
        features = self._points()
        return features, self._labels(features)

    @abstractmethod
    def _inputs(self, rows: int, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def _points(self) -> Floats: ...

    @abstractmethod
    def _labels(self, features: Floats) -> Ints: ...


@dataclass(frozen=True, eq=False)
class IntervalsTeacher(ListedTeacher):
    """A teacher whose x is uniform on [0, 1], and whose label switches between 0 and 1.

    Risk is measured on 100,000 evenly spaced points.

    Args:
        switches: Where the label changes. It starts at 0.
        noise: The probability that a sampled label is flipped.

    Example:
        >>> rp.studies.IntervalsTeacher([0.25, 0.5]).risk(lambda X: X[:, 0] > 0.25)
        0.5
    """

    switches: Floats
    noise: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "switches", np.sort(as_numbers("switches", self.switches, 0, 1)))
        require_noise(self.noise)

    def _inputs(self, rows: int, rng: np.random.Generator) -> Floats:
        return rng.random((rows, 1))

    def _points(self) -> Floats:
        return midpoints(_GRID_POINTS)

    def _labels(self, features: Floats) -> Ints:
        return np.searchsorted(self.switches, features[:, 0]) % 2


@dataclass(frozen=True, eq=False)
class CommitteeTeacher(ListedTeacher):
    """A teacher that is a majority vote of perceptrons, on uniform inputs of ±1.

    Args:
        weights: A row of ±1 for each member. Risk is exact, so there are at most 15 columns.
        noise: The probability that a sampled label is flipped.

    Example:
        >>> rp.studies.CommitteeTeacher([[1, 1, 1]]).risk(lambda X: X[:, 0] > 0)
        0.25
    """

    weights: Array
    noise: float = 0.0

    def __post_init__(self) -> None:
        weights = committees.as_signs("weights", self.weights, 2)
        if weights.size % 2 == 0 or weights.shape[1] > MOST_COMMITTEE_INPUTS:
            raise RiskPathError(
                "weights must have an odd number of rows, and an odd number of columns up to "
                f"{MOST_COMMITTEE_INPUTS}."
            )
        object.__setattr__(self, "weights", weights)
        require_noise(self.noise)

    def _inputs(self, rows: int, rng: np.random.Generator) -> Floats:
        return committees.random_signs(rng, rows, self.weights.shape[1]).astype(float)

    def _points(self) -> Floats:
        return committees.all_signs(self.weights.shape[1]).astype(float)

    def _labels(self, features: Floats) -> Ints:
        return (committees.vote(self.weights, features) > 0).astype(np.int64)


class WavesTeacher(ListedTeacher):
    """Inputs are standard normal, and the classes are the halves of a random smooth function.

    That is a sum of waves, close to a draw from a Gaussian process of width √(inputs/2). The share
    `gap` of inputs nearest the boundary never occurs. Risk is estimated on 5,000 new points.
    """

    def __init__(self, inputs: int, gap: float, noise: float, rng: np.random.Generator) -> None:
        self.noise = noise
        self._frequencies = rng.normal(size=(inputs, _WAVES)) / np.sqrt(inputs / 2)
        self._phases = rng.uniform(0, 2 * np.pi, _WAVES)
        heights = self._heights(rng.normal(size=(_NEW_POINTS, inputs)))
        self._low, self._high = np.quantile(heights, [(1 - gap) / 2, (1 + gap) / 2])
        self._new = self._inputs(_NEW_POINTS, rng)

    def _inputs(self, rows: int, rng: np.random.Generator) -> Floats:
        kept = np.empty((0, len(self._frequencies)))
        while len(kept) < rows:
            drawn = rng.normal(size=(rows, kept.shape[1]))
            heights = self._heights(drawn)
            kept = np.vstack([kept, drawn[(heights <= self._low) | (heights > self._high)]])
        return kept[:rows]

    def _points(self) -> Floats:
        return self._new

    def _labels(self, features: Floats) -> Ints:
        return (self._heights(features) > self._high).astype(np.int64)

    def _heights(self, features: Floats) -> Floats:
        return np.cos(features @ self._frequencies + self._phases).sum(axis=1)


class NetworkTeacher(ListedTeacher):
    """Inputs are standard normal, and the classes are the halves of a sum of rectified units.

    The units are at right angles, so that none is redundant, and alternate in sign. Risk is
    estimated on 5,000 new points.
    """

    def __init__(self, units: int, inputs: int, noise: float, rng: np.random.Generator) -> None:
        self.noise = noise
        self._weights = np.linalg.qr(rng.normal(size=(inputs, units)))[0]
        self._signs = (-1.0) ** np.arange(units)
        self._new = self._inputs(_NEW_POINTS, rng)
        self._middle = np.median(self._heights(self._new))

    def _inputs(self, rows: int, rng: np.random.Generator) -> Floats:
        return rng.normal(size=(rows, len(self._weights)))

    def _points(self) -> Floats:
        return self._new

    def _labels(self, features: Floats) -> Ints:
        return (self._heights(features) > self._middle).astype(np.int64)

    def _heights(self, features: Floats) -> Floats:
        return np.maximum(features @ self._weights, 0) @ self._signs


def midpoints(cells: int) -> Floats:
    """The middles of equal cells of [0, 1], as a column."""
    return (np.arange(cells)[:, None] + 0.5) / cells


def equal_switches(count: int) -> Floats:
    return np.arange(1, count + 1) / (count + 1)


def _wave(points: Floats) -> Floats:
    return np.sin(3 * np.pi * points[:, 0]) * np.exp(0.5 - points[:, 0])


@dataclass(frozen=True)
class CurveTeacher:
    """A damped wave at evenly spaced inputs from 0 to 1, plus Gaussian noise of deviation `noise`.

    Only the noise is drawn anew: at random inputs, a polynomial's variance is ruled by rare samples
    with wide gaps, and no mean settles. Risk is the squared distance from the wave, on 200 points.
    """

    points: ClassVar[Floats] = midpoints(200)
    truth: ClassVar[Floats] = _wave(points)

    noise: float

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        features = rng.permutation(np.linspace(0, 1, rows))[:, None]
        return features, _wave(features) + self.noise * rng.normal(size=rows)

    def risk(self, predict: Callable[[ArrayLike], Array]) -> float:
        return float(np.mean(np.square(predict(self.points) - self.truth)))
