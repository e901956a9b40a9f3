"""Every diagnostic that suits a model. Only counts and quantiles are kept, and no row."""

from dataclasses import replace

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset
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
    rows, first = np.unique(choice.held_out[0], return_index=True)  # repeats count once
    add = _with_classes if problem.data.classes else _with_values
    return add(found, problem.data, rows, choice.held_out[1][first], model)


def _with_classes(
    found: Diagnostics, data: Dataset, rows: Ints, raw: Floats, model: Trained
) -> Diagnostics:
    truth, weights, chances = data.targets[rows], _weights(data, rows), model.scores(raw)
    if model.setting and model.setting.use == "set":
        sizes = model.setting.sets(chances).sum(axis=1)
        found = replace(found, mean_set_size=float(np.average(sizes, weights=weights)))
    return replace(
        found,
        confusion=confusion(truth, model.decisions(raw), weights, data.classes),
        calibration=reliability(truth, chances, weights, model.positive),
    )


def _with_values(
    found: Diagnostics, data: Dataset, rows: Ints, raw: Floats, model: Trained
) -> Diagnostics:
    if not (usable := np.isfinite(raw[:, 0])).any():
        return found
    rows, raw = rows[usable], raw[usable]
    predicted, weights, groups = raw[:, 0], _weights(data, rows), groups_by(raw[:, 0])
    if model.setting:
        low, high = model.interval(data.features[rows], model.decisions(raw))
        found = replace(
            found, intervals=intervals(predicted - low, high - predicted, weights, groups)
        )
    misses = data.targets[rows] - predicted
    return replace(found, residuals=residuals(misses, predicted, weights, groups))


def _weights(data: Dataset, rows: Ints) -> Floats:
    """With a mean of 1, so that their sums read as rows."""
    weights = data.weights_of(rows)
    return np.ones(len(rows)) if weights is None else weights / weights.mean()
