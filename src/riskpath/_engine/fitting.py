"""Fitting one path. Learners that can grow are run in the splitter's folds, and averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.family import Averaging, Family, Fit, Stages
from riskpath._core.links import Link
from riskpath._core.path import Path, Predictions, Rows
from riskpath._core.splitters import Fold
from riskpath._model.parts import Part
from riskpath._model.predictors.composite import Mean

# Past both, the held-out scores of every level would take most of the memory, so they keep only
# three digits. The models themselves lose none.
_MANY_CLASSES, _MANY_SCORES = 12, 1 << 18


def fit_path(family: Family, fit: Fit) -> Path:
    made = family._fit(fit)
    return made if isinstance(made, Path) else _averaged(made, fit, family._level_name)


def fit_alone(
    family: Family, data: Dataset, levels: Array, rng: np.random.Generator, *, as_fold: bool = False
) -> Path:
    """Fits on all of `data`, sharing no work. `as_fold` spares what only the rules would read."""
    rows = np.arange(data.rows) if as_fold else None
    return fit_path(family, Fit(data, rows, levels, family._prepare(data), rng))


def _averaged(averaging: Averaging, fit: Fit, level_name: str) -> Path:
    data, levels = fit.training(), fit.levels.tolist()
    objective, splitter = data.objective, data.splitter
    link = objective.averaged_link if averaging.averages_targets else objective.link
    folds = splitter.averaging(averaging.folds, averaging.repeats, fit.rng)
    models, rows, raw = _grown_in_folds(averaging, data, folds, levels)
    if splitter.is_forward:  # no fold has seen the latest rows, which matter most
        count = averaging.folds * averaging.repeats
        models = [_grown_on_all(averaging, data, levels[: len(raw)]) for _ in range(count)]
    settings = averaging.settings | {"models": len(models)}
    return _MeanPath(fit.levels, level_name, link, models, rows, raw, settings)


def _grown_in_folds(
    averaging: Averaging, data: Dataset, folds: Sequence[Fold], levels: list[int]
) -> tuple[list[Stages], Ints, Floats]:
    """The folds' models, the rows that they held out, and each level's outputs for those rows."""
    learners = [
        averaging.start(data.take(fold.train).reweighted(), data.features[fold.test])
        for fold in folds
    ]
    rows, repeats = np.unique(np.concatenate([fold.test for fold in folds]), return_counts=True)
    places = [np.searchsorted(rows, fold.test) for fold in folds]
    targets, weights = data.targets[rows], data.weights_of(rows)
    outputs, losses = None, []
    for at, level in enumerate(levels):
        raws = [learner.advance(level) for learner in learners]
        total = np.zeros((len(rows), raws[0].shape[1]))
        for place, raw in zip(places, raws, strict=True):
            total[place] += raw
        total /= repeats[:, None]
        if outputs is None:  # the levels past an early stop cost nothing, as pages are lent on use
            is_bulky = total.shape[1] > _MANY_CLASSES and total.size > _MANY_SCORES
            outputs = np.empty((len(levels), *total.shape), np.float16 if is_bulky else float)
        outputs[at] = total
        if averaging.patience is not None:
            losses.append(data.objective.stopping_loss(total, targets, weights))
            if level >= averaging.patience(levels[int(np.argmin(losses))]):
                break
    assert outputs is not None
    return [learner.fitted() for learner in learners], rows, outputs[: at + 1]


def _grown_on_all(averaging: Averaging, data: Dataset, levels: list[int]) -> Stages:
    learner = averaging.start(data, data.features[:1])
    for level in levels:
        learner.advance(level)
    return learner.fitted()


class _MeanPath(Path):
    """The levels past an early stop repeat the last one reached."""

    def __init__(
        self,
        levels: Array,
        level_name: str,
        link: Link,
        models: Sequence[Stages],
        held_rows: Ints,
        held_raw: Floats,
        settings: dict[str, Any],
    ) -> None:
        self.levels, self.link, self.outputs = levels, link, held_raw.shape[2]
        self.models, self.held_rows, self.held_raw = models, held_rows, held_raw
        self.level_key, self.settings = level_name.replace(" ", "_"), settings
        self.reached = np.minimum(np.arange(len(levels)), len(held_raw) - 1)

    def raw(self, features: Floats) -> Floats:
        first, *rest = self.models
        total = sum((model.raw(features) for model in rest), first.raw(features))
        return (total / len(self.models))[self.reached]

    def own_predictions(self) -> tuple[Predictions, Predictions]:
        return self.predictions(), _FromFolds(self, self.held_rows)

    def predictor(self, index: int) -> Mean:
        reached = int(self.reached[index])
        return Mean(tuple(cast(Part, model.predictor(reached)) for model in self.models))

    def params(self, index: int) -> dict[str, Any]:
        return {self.level_key: int(self.levels[self.reached[index]]), **self.settings}


@dataclass(eq=False)
class _FromFolds(Predictions):
    path: _MeanPath

    def raw(self, scored: Dataset, part: Rows) -> Floats:
        return self.path.held_raw[:, part][self.path.reached].astype(float, copy=False)

    def raw_at(self, scored: Dataset, index: int) -> Floats:
        return self.path.held_raw[self.path.reached[index]].astype(float, copy=False)
