"""What such families share: the folds, stopping them together, and the mean of their models.

Each row is scored by the folds that left it out, so cross-validation needs no refit.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import require_whole
from riskpath._core.family import GROUP_LEFT_OUT, LEFT_OUT, Family, Fit, Path
from riskpath._core.folds import dealing_order
from riskpath._core.links import Link, logit_link, probabilities
from riskpath._core.weights import centre_and_scale, mean
from riskpath._model.parts import Part
from riskpath._model.predictors.mean import Mean
from riskpath.families._limits import is_wide, too_many_cells

_MOST_SCORES = 100_000_000
_MOST_CELLS_UNASKED = 3_000_000
_MANY_ROWS = 20_000


class Learner(ABC):
    """One fold's model, which grows a level at a time."""

    link: Link

    @abstractmethod
    def advance(self, level: int) -> Floats:
        """Grows to the next level, and gives the held-out rows' raw outputs there."""

    @abstractmethod
    def fitted(self) -> "Stages":
        """The levels reached, without what only training needs."""


class Stages(ABC):
    @abstractmethod
    def raw(self, features: Floats) -> Floats:
        """(levels reached, rows, outputs)"""

    @abstractmethod
    def predictor(self, index: int) -> Part: ...


@dataclass(frozen=True, kw_only=True)
class FoldedFamily(Family):
    folds: int | None = None
    repeats: int = 1

    def __post_init__(self) -> None:
        if self.folds is not None:
            require_whole("folds", self.folds, least=2, most=100)
        require_whole("repeats", self.repeats, least=1, most=100)

    @abstractmethod
    def _learner(
        self,
        train: Dataset,
        held_out: Floats,
        shape: Shape,
        levels: Array,
        rng: np.random.Generator,
    ) -> Learner:
        """`shape` is the whole table's, so that its folds are fitted the same way."""

    @abstractmethod
    def _shown(self, shape: Shape) -> dict[str, Any]:
        """Its settings, for `params`."""

    def _last_hope(self, best: int, shape: Shape) -> float:
        """The level at which to give up, if none since `best` has been better."""
        return np.inf

    def _fold_count(self, shape: Shape) -> int:
        return self.folds or (5 if shape.rows <= _MANY_ROWS else 4)

    def _offers(self, shape: Shape) -> set[str]:
        return {LEFT_OUT, GROUP_LEFT_OUT}

    def _takes_weights(self) -> bool:
        return True

    def _obstacle(self, shape: Shape) -> str | None:
        if shape.rows * len(self._plan(shape)) * max(1, shape.classes) > _MOST_SCORES:
            return "its held-out scores for so many rows and classes would not fit in memory"
        return too_many_cells(shape)

    def _reluctance(self, shape: Shape) -> str | None:
        return "it would be slow on so large a table" if is_too_large(shape) else None

    def _fit(self, fit: Fit) -> Path:
        data, shape = fit.training(), fit.data.shape
        splits = list(_splits(data, self._fold_count(shape), self.repeats, fit.rng))
        learners = [
            self._learner(
                data.take(train).reweighted(), data.features[held], shape, fit.levels, fit.rng
            )
            for train, held in splits
        ]
        scores, losses = [], []
        for level in fit.levels.tolist():
            scores.append(_held_out(learners, splits, level, data.rows) / self.repeats)
            losses.append(_smooth_loss(scores[-1], learners[0].link, data))
            best = int(fit.levels[np.argmin(losses)])
            if self.levels is None and level >= self._last_hope(best, shape):
                break
        shown = self._shown(shape) | {"models": len(learners)}
        stages = [each.fitted() for each in learners]
        return _MeanPath(self, fit.levels, learners[0].link, stages, np.array(scores), shown)


def is_too_large(shape: Shape) -> bool:
    return is_wide(shape) or shape.rows * max(shape.columns, 20) > _MOST_CELLS_UNASKED


@dataclass(frozen=True, eq=False)
class Aims:
    """What a model in log-odds or in standard units is fitted to."""

    wanted: Floats
    """(outputs, rows): indicators of the classes, or standardised values."""
    base: Floats
    """The best fixed raw outputs."""
    scale: float
    link: Link

    @classmethod
    def of(cls, data: Dataset) -> "Aims":
        link = logit_link(data.classes)
        if not data.classes:
            centre, scale = centre_and_scale(data.targets, data.weights)
            return cls((data.targets[None] - centre) / scale, np.array([centre]), scale, link)
        wanted = 1.0 * (data.targets == np.arange(data.classes)[:, None])
        logs = np.log(mean(wanted.T, data.weights) + 0.1 / data.rows)
        if data.classes == 2:
            return cls(wanted[1:], logs[1:] - logs[0], 1.0, link)
        return cls(wanted, logs, 1.0, link)


def _splits(
    data: Dataset, folds: int, repeats: int, rng: np.random.Generator
) -> Iterator[tuple[Ints, Ints]]:
    """The rows to train on, and those held out. A lone row or group has to be both."""
    for _ in range(repeats):
        fold_of = dealing_order(data, rng) % folds
        for fold in range(int(fold_of.max()) + 1):
            train, held = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            yield train if len(train) else held, held


def _held_out(
    learners: Sequence[Learner], splits: Sequence[tuple[Ints, Ints]], level: int, rows: int
) -> Floats:
    raws = [each.advance(level) for each in learners]
    total = np.zeros((rows, raws[0].shape[1]))
    for (_, held), raw in zip(splits, raws, strict=True):
        total[held] += raw
    return total


def _smooth_loss(raw: Floats, link: Link, data: Dataset) -> float:
    if not data.classes:
        return float(mean(np.square(raw[:, 0] - data.targets), data.weights))
    chances = probabilities(raw, link)[np.arange(data.rows), data.targets]
    return float(-mean(np.log(chances + 1e-4), data.weights))


class _MeanPath(Path):
    """The levels past an early stop repeat the last one reached."""

    def __init__(
        self,
        family: Family,
        levels: Array,
        link: Link,
        folds: Sequence[Stages],
        held_out: Floats,
        shown: dict[str, Any],
    ) -> None:
        self.levels, self.link, self.outputs = levels, link, held_out.shape[2]
        self.folds, self.held_out, self.shown = folds, held_out, shown
        self.level_key = family._level_name.replace(" ", "_")
        self.reached = np.minimum(np.arange(len(levels)), len(held_out) - 1)

    def raw(self, features: Floats) -> Floats:
        first, *rest = self.folds
        total = sum((fold.raw(features) for fold in rest), first.raw(features))
        return (total / len(self.folds))[self.reached]

    def left_out(self, data: Dataset, rows: slice, levels: slice = slice(None)) -> Floats:
        return self.held_out[self.reached[levels], rows]

    def predictor(self, index: int) -> Mean:
        return Mean(tuple(fold.predictor(int(self.reached[index])) for fold in self.folds))

    def params(self, index: int) -> dict[str, Any]:
        return {self.level_key: int(self.levels[self.reached[index]]), **self.shown}
