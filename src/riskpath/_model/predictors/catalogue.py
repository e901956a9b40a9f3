"""Every part of a predictor that a model file may hold."""

from riskpath._model.parts import Part
from riskpath._model.predictors import (
    committee,
    composite,
    derived,
    kernel,
    linear,
    mlp,
    neighbors,
    standardizer,
    text,
    trees,
)

_MODULES = committee, composite, derived, kernel, linear, mlp, neighbors, standardizer, text, trees
PREDICTOR_PARTS = [
    each
    for module in _MODULES
    for each in vars(module).values()
    if isinstance(each, type)
    and issubclass(each, Part)
    and hasattr(each, "kind")
    and not each.foreign
]
