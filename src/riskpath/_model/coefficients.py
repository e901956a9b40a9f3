"""A linear model's weights, taken from standardised columns back to the columns' own units."""

from typing import Any

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.errors import RiskPathError
from riskpath._model.encoding.encoder import Feature
from riskpath._model.predictors.exponential import Exponential
from riskpath._model.predictors.linear import LinearPredictor
from riskpath._model.predictors.standardizer import Standardizer
from riskpath._model.trained import Trained

INTERCEPT = "(intercept)"


def coefficients(model: Trained) -> dict[Any, Any]:
    linear: object = model.predictor
    offset = 0.0
    if isinstance(linear, Exponential):
        offset = linear.unlogging.offset
        linear = linear.inner
    if not (isinstance(linear, LinearPredictor) and isinstance(linear.basis, Standardizer)):
        raise RiskPathError(
            "Only a model of the linear family has coefficients. To get one, select with "
            "families='linear'."
        )
    names = _names(linear.basis, model.encoder.features)
    weights = _unstandardised(linear.weights, linear.intercepts + offset, linear.basis)
    terms = [dict(zip(names, each.tolist(), strict=True)) for each in weights]
    return terms[0] if len(terms) == 1 else dict(zip(model.target.classes, terms, strict=True))


def _unstandardised(weights: Floats, intercepts: Floats, basis: Standardizer) -> Floats:
    """(outputs, 1 + width). A missing number counts as 0, so its indicator takes on the mean."""
    slopes = weights * basis.scales
    at_mean = slopes * basis.centres * basis.is_number
    for gap in np.flatnonzero(basis.marks_missing):
        slopes[:, gap] += at_mean[:, basis.sources == basis.sources[gap]].sum(axis=1)
    return np.column_stack([intercepts - at_mean.sum(axis=1), slopes])


def _names(basis: Standardizer, features: tuple[Feature, ...]) -> list[str]:
    names = {INTERCEPT: None}
    for source, centre, is_number, is_gap in zip(
        basis.sources, basis.centres, basis.is_number, basis.marks_missing, strict=True
    ):
        name = features[source].title
        if not is_number:
            name += " is missing" if is_gap else f" = {features[source].labels[int(centre)]}"
        while name in names:  # a column may be called anything
            name += "'"
        names[name] = None
    return list(names)
