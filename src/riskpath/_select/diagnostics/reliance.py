"""Which columns a model leans on."""

from collections.abc import Sequence

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.links import probabilities
from riskpath._core.path import Predictor
from riskpath._core.randomness import stream
from riskpath._model.encoding.encoder import Feature
from riskpath._model.problem import Problem
from riskpath._results.diagnostics import Reliance

_MOST_COLUMNS, _FEWEST_TRIALS, _BUNDLES = 12, 4, 64


def reliance(
    problem: Problem, predictor: Predictor, seed: int, budget: int, most: int = _MOST_COLUMNS
) -> tuple[Reliance, ...]:
    """How far the prediction moves when one column takes another row's value, most first.

    It reads no target, so a model that has memorised its rows gains nothing by it.
    `budget` is about how many predictions it may make, and `most` how many columns to list.
    """
    data, rng = problem.data, stream(seed, "diagnostics")
    columns = np.arange(data.shape.columns)
    while len(columns) > 2 * _BUNDLES:  # too many to try singly: keep the bundles that matter most
        bundles = np.array_split(columns, _BUNDLES)
        rough = _movements(data, predictor, bundles, budget // 2, rng).mean(axis=1)
        best = np.argsort(-rough, kind="stable")[:_MOST_COLUMNS]
        columns = rng.permutation(np.concatenate([bundles[at] for at in best]))
    if len(columns) > 2 * most:  # a quick look at all, then a longer one at the best
        budget //= 2
        rough = _movements(data, predictor, list(columns[:, None]), budget, rng).mean(axis=1)
        columns = columns[np.argsort(-rough, kind="stable")[: 3 * most // 2]]
    moved = _movements(data, predictor, list(columns[:, None]), budget, rng)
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
    predictor: Predictor,
    bundles: Sequence[Ints],
    budget: int,
    rng: np.random.Generator,
) -> Floats:
    """(bundles, trials): in the target's units, or the probability that changes class."""
    trials = max(_FEWEST_TRIALS, budget // (len(bundles) + 1))
    shares = None if data.weights is None else data.weights / data.weights.sum()
    rows, donors = data.features[rng.choice(data.rows, (2, trials), p=shares)]

    def answers(tables: Floats) -> Floats:
        raw = predictor.raw(tables.reshape(-1, rows.shape[1]))
        values = raw if predictor.link == "identity" else probabilities(raw, predictor.link) / 2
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
