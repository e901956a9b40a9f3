"""Losses that judge a miss as a ratio are best served by fitting the logarithm of the target."""

from dataclasses import replace
from typing import cast

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.dataset import Dataset
from riskpath._core.errors import RiskPathError
from riskpath._core.links import to_logs
from riskpath._core.metric import Metric
from riskpath._core.path import Predictor
from riskpath._core.text import amount, quoted
from riskpath._model.parts import Part
from riskpath._model.predictors.composite import Exponential, Unlogging
from riskpath._model.predictors.trees import TreeEnsemble


def require_logarithms(loss: Metric, name: str, targets: Floats) -> None:
    if loss.log_shift is None or (least := targets.min()) > 0 or (loss.log_shift and least == 0):
        return
    needed = "of 0 or more" if loss.log_shift else "above 0"
    raise RiskPathError(
        f"The loss '{loss.name}' needs targets {needed}, but {quoted(name)} holds "
        f"{amount(least)}. Use the loss {'log or ' if least == 0 else ''}absolute."
    )


def as_fitted(data: Dataset, loss: Metric) -> Dataset:
    """The data with the objective that serves the loss, and the targets on its scale."""
    targets = data.targets if loss.log_shift is None else to_logs(data.targets, loss.log_shift)
    return replace(data, targets=targets, fitted_by=loss.objective(data.classes))


def in_target_units(predictor: Predictor, unlogging: Unlogging | None) -> Predictor:
    if unlogging is None:
        return predictor
    if isinstance(predictor, TreeEnsemble) and len(predictor.roots) == 1:
        # It stays a tree, which can be printed as rules.
        values = unlogging.apply(predictor.base + predictor.values)
        return replace(predictor, values=values, base=np.zeros(1))
    return Exponential(cast(Part, predictor), unlogging)
