"""The shape of the main columns' effects: partial dependence (Friedman 2001) on training rows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.randomness import stream
from riskpath._model.encoding.encoder import Feature
from riskpath._model.problem import Problem
from riskpath._model.trained import Trained
from riskpath._results.diagnostics import Effect, Reliance

_MOST_EFFECTS, _MOST_CATEGORIES, _MOST_CLASSES = 6, 8, 4
_POINTS, _ROWS = 13, 64
# Of the leading column's movement. Below it a curve is a flat line.
_VISIBLE = 0.05


def effects(
    problem: Problem, model: Trained, columns: Sequence[Reliance], seed: int
) -> tuple[Effect, ...]:
    """Of the first few of `columns`. Free text has no values to vary."""
    data, features = problem.data, problem.encoder.features
    places = {each.title: at for at, each in enumerate(features) if each.kind != "text"}
    shares = None if data.weights is None else data.weights / data.weights.sum()
    rows = data.features[stream(seed, "effects").choice(data.rows, _ROWS, p=shares)]
    found: list[Effect] = []
    for column in columns:
        if (at := places.get(column.name)) is None or len(found) == _MOST_EFFECTS:
            continue
        feature, values = features[at], _grid(data.features[:, at], features[at])
        if len(values) < 2 or column.movement < _VISIBLE * columns[0].movement:
            continue
        tables = np.tile(rows, (len(values), 1))
        tables[:, at] = np.repeat(values, _ROWS)
        raw = model.raw(tables)
        answers = model.chances(raw) if data.objective.classifies else model.decisions(raw)
        means = answers.reshape(len(values), _ROWS, -1).mean(axis=1)
        if np.isfinite(means).all():
            labels = tuple(feature.labels[int(code)] for code in values if feature.labels)
            lines = _lines(means, model)
            found.append(Effect(column.name, _kind(feature), tuple(values.tolist()), labels, lines))
    return tuple(found)


def _grid(column: Floats, feature: Feature) -> Floats:
    """The commonest categories, or the numbers' range without its outer 2% at either end."""
    known = column[~np.isnan(column)]
    if feature.labels:  # whose codes run from the commonest
        return np.unique(known[known >= 0])[:_MOST_CATEGORIES]
    if len(distinct := np.unique(known)) <= _POINTS:
        return distinct
    return np.unique(np.quantile(known, np.linspace(0.02, 0.98, _POINTS)))


def _kind(feature: Feature) -> Literal["number", "date", "category"]:
    if feature.labels:
        return "category"
    return "date" if feature.kind == "date" and not feature.cycle else "number"


def _lines(means: Floats, model: Trained) -> tuple[tuple[int | None, tuple[float, ...]], ...]:
    """For the positive class, or else for those whose probability moves most."""
    if not model.target.classes:
        return ((None, tuple(means[:, 0].tolist())),)
    moving = sorted(np.argsort(-np.ptp(means, axis=0), kind="stable")[:_MOST_CLASSES].tolist())
    codes = moving if model.positive is None else [model.positive]
    return tuple((code, tuple(means[:, code].tolist())) for code in codes)
