"""The settings of the families whose models the engine grows in folds and averages."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

from riskpath._core.arrays import Floats
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import require_whole
from riskpath._core.family import AVERAGED, Averaging, Family, Fit, GrowingLearner
from riskpath.families._levels import is_wide, too_many_cells

_MOST_SCORES = 100_000_000
_MOST_CELLS_UNASKED = 3_000_000
_MANY_ROWS = 20_000
_FOLDS_FOR_A_CURVE = 3


@dataclass(frozen=True, kw_only=True)
class AveragedFamily(Family):
    _averages_targets: ClassVar[bool] = False

    folds: int | None = None
    repeats: int = 1

    def __post_init__(self) -> None:
        if self.folds is not None:
            require_whole("folds", self.folds, least=2, most=100)
        require_whole("repeats", self.repeats, least=1, most=100)

    @abstractmethod
    def _learner(self, fit: Fit, train: Dataset, held_out: Floats) -> GrowingLearner:
        """Its settings follow `fit.data`, the whole table, so that all folds are fitted alike."""

    @abstractmethod
    def _shown(self, shape: Shape) -> dict[str, Any]:
        """Its settings, for `params`."""

    def _patience(self, shape: Shape) -> Callable[[int], float] | None:
        """When to stop early: see `Averaging.patience`."""
        return None

    def _fold_count(self, shape: Shape) -> int:
        return self.folds or (5 if shape.rows <= _MANY_ROWS else 4)

    def _lighter(self) -> Self:
        return replace(self, folds=self.folds or _FOLDS_FOR_A_CURVE)

    def _offers(self, shape: Shape) -> set[str]:
        return {AVERAGED}

    def _obstacle(self, shape: Shape) -> str | None:
        if shape.rows * len(self._plan(shape)) * shape.objective.averaged_outputs > _MOST_SCORES:
            return "its held-out scores for so many rows and classes would not fit in memory"
        return too_many_cells(shape)

    def _reason_to_skip(self, shape: Shape) -> str | None:
        return "it would be slow on so large a table" if is_too_large(shape) else None

    def _fit(self, fit: Fit) -> Averaging:
        shape = fit.data.shape
        return Averaging(
            start=partial(self._learner, fit),
            folds=self._fold_count(shape),
            repeats=self.repeats,
            patience=self._patience(shape) if self.levels is None else None,
            settings=self._shown(shape),
            averages_targets=self._averages_targets,
        )


def is_too_large(shape: Shape) -> bool:
    return is_wide(shape) or shape.rows * max(shape.columns, 20) > _MOST_CELLS_UNASKED
