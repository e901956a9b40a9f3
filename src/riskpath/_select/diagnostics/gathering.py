"""Every diagnostic that suits a model. Only counts and quantiles are kept, and no row."""

from dataclasses import replace

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.dataset import Dataset
from riskpath._core.out_of_fold import OutOfFold
from riskpath._engine.parallel import one_blas_thread
from riskpath._model.problem import Problem
from riskpath._model.trained import Trained
from riskpath._results.diagnostics import Diagnostics
from riskpath._select.diagnostics.calibration import reliability
from riskpath._select.diagnostics.confusion import confusion
from riskpath._select.diagnostics.reliance import reliance
from riskpath._select.diagnostics.residuals import groups_by, intervals, residuals
from riskpath._select.finishing import Choice

_QUICK_PREDICTIONS = 500


@one_blas_thread()
def diagnostics(problem: Problem, choice: Choice, model: Trained, seed: int) -> Diagnostics:
    """Held-out scores are turned into answers as `model` would, with any threshold that it has."""
    found = Diagnostics(columns=reliance(problem, choice.predictor, seed, _QUICK_PREDICTIONS))
    if choice.held_out is None:
        return found
    held = choice.held_out.once()
    if held.link == "identity":
        return _with_values(found, held.take(np.isfinite(held.raw[:, 0])), problem.data, model)
    return _with_classes(found, held, model)


def _with_classes(found: Diagnostics, held: OutOfFold, model: Trained) -> Diagnostics:
    truth, raw, weights = held.targets, held.raw, _weights(held)
    probabilities = model.scores(raw)
    if model.setting and model.setting.use == "set":
        sizes = model.setting.sets(probabilities).sum(axis=1)
        found = replace(found, mean_set_size=float(np.average(sizes, weights=weights)))
    return replace(
        found,
        confusion=confusion(truth, model.decisions(raw), weights, probabilities.shape[1]),
        calibration=reliability(truth, probabilities, weights, model.positive),
    )


def _with_values(found: Diagnostics, held: OutOfFold, data: Dataset, model: Trained) -> Diagnostics:
    if not len(held):
        return found
    rows, raw = held.rows, held.raw
    predicted, weights, groups = raw[:, 0], _weights(held), groups_by(raw[:, 0])
    if model.setting:
        low, high = model.interval(data.features[rows], model.decisions(raw))
        found = replace(
            found, intervals=intervals(predicted - low, high - predicted, weights, groups)
        )
    misses = held.targets - predicted
    return replace(found, residuals=residuals(misses, predicted, weights, groups))


def _weights(held: OutOfFold) -> Floats:
    """With a mean of 1, so that their sums read as rows."""
    return np.ones(len(held)) if held.weights is None else held.weights / held.weights.mean()
