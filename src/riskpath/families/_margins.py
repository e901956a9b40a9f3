"""The margins of two-class scores f(x) = w·φ(x) + b, with an allowance for rounding.

The first rows of a table in random order are set aside, and alone fix the feature space.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar, cast

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.capacity import Margin
from riskpath._core.dataset import UNSEEN_CATEGORY, Dataset
from riskpath._model.predictors.kernel import Distance, KernelBasis
from riskpath._model.predictors.standardizer import Standardizer
from riskpath.bounds._margin import margin_counts
from riskpath.families._capacity import dropped_columns_cost

Inputs = TypeVar("Inputs", bound=Standardizer | Distance)

# The constant feature that carries the intercept, as a share of the rows' usual distance.
_CONSTANT = 0.2
# Short of this squared length nothing overflows or is clipped. Longer rows count as errors.
_FARTHEST = 1e28
_MOST_ROUNDING = 0.01
_STEP = 2.0**-52
_ROWS_AT_ONCE = 256


def aside_count(rows: int) -> int:
    return max(1, rows // 2)


def fitted_aside(data: Dataset, count: int, fit: Callable[[Dataset], Inputs]) -> Inputs:
    """`fit` on the first rows, with their categories numbered in order of appearance.

    The usual codes rank the categories by their counts in all the rows, which would break ties.
    A category that occurs once here counts as unseen, since later rows decide whether it is kept.
    """
    aside = data.take(np.arange(count))
    features, categories, codes = aside.features.copy(), aside.categories.copy(), {}
    for column in np.flatnonzero(categories):
        seen, counts = np.unique(features[:, column], return_counts=True, equal_nan=False)
        features[np.isin(features[:, column], seen[counts == 1]), column] = UNSEEN_CATEGORY
        known = features[:, column] >= 0
        values, first, places = np.unique(
            features[known, column], return_index=True, return_inverse=True
        )
        order = np.argsort(first)
        features[known, column] = np.argsort(order)[places]
        codes[column], categories[column] = values[order], max(1, len(values))

    def restored(inputs: Standardizer) -> Standardizer:
        centres = inputs.centres.copy()
        for at in np.flatnonzero(~inputs.is_number & ~inputs.marks_missing):
            centres[at] = codes[inputs.sources[at]][int(centres[at])]
        return replace(inputs, centres=centres)

    fitted = fit(replace(aside, features=features, categories=categories))
    if isinstance(fitted, Distance):
        return cast(Inputs, replace(fitted, standardizer=restored(fitted.standardizer)))
    return cast(Inputs, restored(fitted))


def first_scored(data: Dataset, count: int) -> int:
    """The row from which a bound scores: after those set aside, and once both classes are named."""
    others = np.flatnonzero(data.targets != data.targets[0])
    return max(count, int(others[0]) + 1) if len(others) else data.rows


@dataclass(frozen=True)
class _Geometry:
    """Inner products in feature space. The vectors are each level's w, and then the pilots."""

    scores: Floats
    """(levels, rows), without the intercepts."""
    squared_lengths: Floats
    squared_distances: Floats
    """Of each row from the mean of those set aside."""
    products: Floats
    """(vectors, vectors)"""
    masses: Floats
    """A vector's product with another is off by at most `precision` times both their masses."""
    precision: float


def linear_margins(
    data: Dataset, aside: int, inputs: Standardizer, vectors: Floats, intercepts: Floats
) -> Margin:
    """`vectors` holds each level's weights, and then pilots that read only the first rows."""
    points = inputs.transform(data.features)
    with np.errstate(over="ignore", invalid="ignore"):
        scores, lengths = vectors[: len(intercepts)] @ points.T, np.vecdot(points, points)
        points -= points[:aside].mean(axis=0)
        distances = np.vecdot(points, points)
    masses, precision = np.linalg.norm(vectors, axis=1), 4 * _STEP * (inputs.width + aside + 8)
    space = _Geometry(scores, lengths, distances, vectors @ vectors.T, masses, precision)
    return _margins(data, aside, space, intercepts)


def kernel_margins(
    data: Dataset, aside: int, basis: KernelBasis, vectors: Floats, intercepts: Floats
) -> Margin:
    """As `linear_margins`, with every row as a centre. The solver's tolerance plays no part."""
    points, lengths = basis.centres, _diagonal(basis)
    values = _weighed(basis, points, vectors)
    nearness = _weighed(replace(basis, centres=points[:aside]), points, np.ones((1, aside)))[0]
    distances = lengths - (2 * nearness - nearness[:aside].mean()) / aside
    masses, precision = np.abs(vectors) @ np.sqrt(lengths), _kernel_precision(basis)
    scores, products = values[: len(intercepts)], values @ vectors.T
    space = _Geometry(scores, lengths, distances, products, masses, precision)
    return _margins(data, aside, space, intercepts)


def _margins(data: Dataset, aside: int, space: _Geometry, intercepts: Floats) -> Margin:
    levels, precision = len(intercepts), space.precision
    scores, masses = space.scores + intercepts[:, None], space.masses[:levels]
    usual = float(space.squared_distances[:aside].mean())
    constant = _CONSTANT * (math.sqrt(usual) if usual > 1e-12 else 1)
    reach = float(np.sqrt(space.squared_lengths[:aside]).mean())

    error = precision * (masses + np.abs(intercepts) / constant)
    at_centre = np.abs(scores[:, :aside].mean(axis=1)) + error * (reach + constant)
    squared_norms = space.products.diagonal()[:levels] + precision * masses**2
    squared_norms = np.maximum(squared_norms + (at_centre / constant) ** 2, 1e-200)
    norms, stretch = np.sqrt(squared_norms), 2 + 2 * reach / constant
    rounding = error * stretch / norms + precision * stretch**2
    rounding = np.where(rounding < _MOST_ROUNDING, rounding, 1.0)

    scored = slice(first_scored(data, aside), None)
    is_near = space.squared_lengths[scored] < _FARTHEST
    distances = np.where(is_near, np.maximum(space.squared_distances[scored], 0), np.nan)
    signed = scores[:, scored] * (2 * data.targets[scored] - 1)
    margins = np.minimum(signed / np.sqrt(distances + constant**2) / norms[:, None], 1)
    return Margin(
        counts=np.array([margin_counts(each) for each in margins - rounding[:, None]]),
        novelty=np.fmin(np.maximum(_residuals(space, levels), 1e-200) / squared_norms, 1),
        rounding=rounding,
        choice_cost=dropped_columns_cost(data.shape) + math.log(len(space.masses) - levels),
    )


def _residuals(space: _Geometry, levels: int) -> Floats:
    """At least ‖w − a·p‖², for the pilot p and the multiple a that come nearest."""
    own, pilots = np.split(space.products.diagonal(), [levels])
    shared = space.products[:levels, levels:]
    multiples = shared / np.maximum(pilots, 1e-100)
    masses = space.masses[:levels, None] + np.abs(multiples) * space.masses[levels:]
    residuals = own[:, None] - 2 * multiples * shared + multiples**2 * pilots
    return (residuals + space.precision * masses**2).min(axis=1)


def _weighed(basis: KernelBasis, points: Floats, weights: Floats) -> Floats:
    """(weights, points)"""
    starts = range(0, len(points), _ROWS_AT_ONCE)
    return np.hstack([weights @ basis.against(points[at : at + _ROWS_AT_ONCE]).T for at in starts])


def _diagonal(basis: KernelBasis) -> Floats:
    if basis.name in ("gaussian", "laplace"):
        return np.ones(basis.width)
    assert basis.name in ("linear", "polynomial"), "a kernel that the proof does not cover"
    return (basis.gamma * np.vecdot(basis.centres, basis.centres) + basis.offset) ** basis.degree


def _kernel_precision(basis: KernelBasis) -> float:
    """Covers one kernel value, relative to ‖φ(x)‖·‖φ(z)‖, and two sums over the rows."""
    rows, width = basis.centres.shape
    # Gaussian distances come from inner products, which cancel if some centre is far out.
    farthest = np.vecdot(basis.centres, basis.centres).max()
    spread = basis.gamma * farthest if basis.name == "gaussian" else 0
    return float(1e-12 + 2 * _STEP * (rows + (width + 8) * basis.degree * (2 + 32 * spread)))
