"""Which columns a model leans on, and how: their partial dependence (Friedman 2001)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.randomness import stream
from riskpath._model.encoding.encoder import Feature
from riskpath._model.problem import Problem
from riskpath._model.trained import Trained
from riskpath._results.diagnostics import Effect, Reliance

_MOST_COLUMNS, _FEWEST_TRIALS, _BUNDLES = 12, 4, 64

_MOST_EFFECTS, _MOST_CATEGORIES, _MOST_CLASSES = 6, 8, 4
_POINTS, _ROWS = 13, 64
# Of the leading column's movement. Below it a curve is a flat line.
_VISIBLE = 0.05


def reliance(
    problem: Problem, model: Trained, seed: int, budget: int, most: int = _MOST_COLUMNS
) -> tuple[Reliance, ...]:
    """How far the prediction moves when one column takes another row's value, most first.

    It reads no target, so a model that has memorised its rows gains nothing by it.
    `budget` is about how many predictions it may make, and `most` how many columns to list.
    """
    data, rng = problem.data, stream(seed, "diagnostics")
    columns = np.arange(data.shape.columns)
    while len(columns) > 2 * _BUNDLES:  # too many to try singly: keep the bundles that matter most
        bundles = np.array_split(columns, _BUNDLES)
        rough = _movements(data, model, bundles, budget // 2, rng).mean(axis=1)
        best = np.argsort(-rough, kind="stable")[:_MOST_COLUMNS]
        columns = rng.permutation(np.concatenate([bundles[at] for at in best]))
    if len(columns) > 2 * most:  # a quick look at all, then a longer one at the best
        budget //= 2
        rough = _movements(data, model, list(columns[:, None]), budget, rng).mean(axis=1)
        columns = columns[np.argsort(-rough, kind="stable")[: 3 * most // 2]]
    moved = _movements(data, model, list(columns[:, None]), budget, rng)
    means, errors = moved.mean(axis=1), moved.std(axis=1) / np.sqrt(moved.shape[1])
    return tuple(
        Reliance(_title(problem.encoder.features[columns[at]]), float(means[at]), float(errors[at]))
        for at in np.argsort(-means, kind="stable")[:most]
        if 0 < means[at] < np.inf and np.isfinite(errors[at])
    )


def _title(feature: Feature) -> str:
    return feature.name if feature.kind == "text" else feature.title


def _movements(
    data: Dataset,
    model: Trained,
    bundles: Sequence[Ints],
    budget: int,
    rng: np.random.Generator,
) -> Floats:
    """(bundles, trials): in the target's units, or the probability that changes class."""
    trials = max(_FEWEST_TRIALS, budget // (len(bundles) + 1))
    shares = None if data.weights is None else data.weights / data.weights.sum()
    rows, donors = data.features[rng.choice(data.rows, (2, trials), p=shares)]

    def answers(tables: Floats) -> Floats:
        raw = model.predictor.raw(tables.reshape(-1, rows.shape[1]))
        values = model.probabilities(raw) / 2 if model.target.classes else raw
        return values.reshape(len(tables), trials, -1)

    original, moved = answers(rows[None]), []
    step = max(1, 4_000_000 // rows.size)
    for block in (bundles[start : start + step] for start in range(0, len(bundles), step)):
        tables = np.tile(rows, (len(block), 1, 1))
        for table, bundle in zip(tables, block, strict=True):
            table[:, bundle] = donors[:, bundle]
            for span in (span for span in data.texts if span.column in bundle):
                table[:, span.start : span.stop] = donors[:, span.start : span.stop]
        moved.append(np.abs(answers(tables) - original).sum(axis=2))
    return np.concatenate(moved)


def effects(
    problem: Problem, model: Trained, columns: Sequence[Reliance], seed: int
) -> tuple[Effect, ...]:
    """The partial dependence on the first few of `columns`. Free text has no values to vary."""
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
        answers = model.probabilities(raw) if data.objective.classifies else model.decisions(raw)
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
    """The curves to draw: the positive class's, or else those of the classes that move most."""
    if not model.target.classes:
        return ((None, tuple(means[:, 0].tolist())),)
    moving = sorted(np.argsort(-np.ptp(means, axis=0), kind="stable")[:_MOST_CLASSES].tolist())
    codes = moving if model.positive is None else [model.positive]
    return tuple((code, tuple(means[:, code].tolist())) for code in codes)
