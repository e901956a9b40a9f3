"""Regressions that also measure their misses, and how many patterns of misses they could make."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from riskpath._core.capacity import Capacity, Growth, Misses
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.family import Family
from riskpath._core.path import Path, Predictor
from riskpath._model.predictors.linear import LinearPredictor
from riskpath._model.predictors.polynomial_basis import PolynomialBasis
from riskpath._model.predictors.standardizer import Standardizer
from riskpath._model.predictors.trees import LEAF, TreeEnsemble
from riskpath.bounds._vc import miss_steps
from riskpath.families._count_cost import count_cost, subset_cost
from riskpath.families._linear.family import Linear
from riskpath.families._polynomial import Polynomial
from riskpath.families._proved.rounding import rounding_in_range
from riskpath.families._tree import Tree
from riskpath.families._trees.capacity import skeleton_cost


class _Richness(NamedTuple):
    """A level's class is a linear space of functions, once some things have been named."""

    nats: float
    pointers: int
    """How many of those things are a value of one of the rows."""
    dimension: float
    rounding: float


@dataclass(frozen=True, kw_only=True)
class _ProvedRegression(Family):
    @abstractmethod
    def _richness(self, predictor: Predictor, level: float, data: Dataset) -> _Richness: ...

    def _limits(self, shape: Shape) -> int:
        """Each column's least and greatest value, and the least target."""
        return 2 * shape.offered_columns + 1

    def _offers(self, shape: Shape) -> set[str]:
        return super()._offers(shape) | {"misses"}

    def _capacity(self, path: Path, data: Dataset) -> Capacity:
        steps, classes = [], []
        for index, level in enumerate(path.levels.tolist()):
            predictor = path.predictor(index)
            steps.append(miss_steps(np.abs(predictor.raw(data.features)[:, 0] - data.targets)))
            classes.append(self._richness(predictor, level, data))
        sizes, beyond = np.array(steps).transpose(1, 0, 2)
        nats, pointers, dimension, rounding = np.array(classes, float).T
        # The size of a miss is one more dimension, and a row can be missed on either side.
        growth = Growth(nats + (dimension + 1) * math.log(2), pointers, dimension + 1)
        misses = Misses(sizes, beyond, growth, rounding, self._limits(data.shape))
        return replace(path.capacity(data), misses=misses)


@dataclass(frozen=True, kw_only=True)
class ProvedTree(_ProvedRegression, Tree):
    def _limits(self, shape: Shape) -> int:
        """Only the least target, as a tree does no arithmetic on the columns."""
        return 1

    def _richness(self, predictor: Predictor, level: float, data: Dataset) -> _Richness:
        assert isinstance(predictor, TreeEnsemble)
        nodes, named = predictor.nodes, len(predictor.nodes.members)
        thresholds = nodes.threshold[nodes.column != LEAF]
        categorical = int(np.isnan(thresholds).sum())
        numeric = len(thresholds) - categorical
        nats = skeleton_cost(data.shape, *np.array([numeric, categorical, named], float))
        return _Richness(float(nats), numeric + named, len(thresholds) + 1, 0.0)


@dataclass(frozen=True, kw_only=True)
class ProvedLinear(_ProvedRegression, Linear):
    def _richness(self, predictor: Predictor, level: float, data: Dataset) -> _Richness:
        return _of_polynomials(predictor, 1, data)


@dataclass(frozen=True, kw_only=True)
class ProvedPolynomial(_ProvedRegression, Polynomial):
    def _richness(self, predictor: Predictor, level: float, data: Dataset) -> _Richness:
        richness = _of_polynomials(predictor, int(level), data)
        return richness._replace(nats=richness.nats + float(count_cost(level - 1)))


def _of_polynomials(predictor: Predictor, degree: int, data: Dataset) -> _Richness:
    """All those of this degree in the inputs, whatever the inputs' means and scales."""
    assert isinstance(predictor, LinearPredictor)
    basis = predictor.basis
    inputs = basis.inputs if isinstance(basis, PolynomialBasis) else basis
    assert isinstance(inputs, Standardizer)
    columns, named = data.offered_columns, inputs.named_categories
    nats = sum(
        subset_cost(int(of.sum()), columns) for of in (inputs.is_number, inputs.marks_missing)
    )
    # The categories are a set of pairs, each of a column and a row.
    nats += float(count_cost(named)) + named * math.log(math.e * columns / max(named, 1))
    # Past any number of rows, a dimension's size no longer matters.
    dimension = min(math.comb(inputs.width + degree, degree), 1e15)
    return _Richness(nats, named, dimension, rounding_in_range(predictor, inputs, degree, data))
