"""Boosted symmetric trees, by number of rounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from riskpath._core.arrays import Array, Floats
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.family import Effort, Family, Fit, Learner
from riskpath._model.predictors.trees import DEEPEST
from riskpath.families._folded.family import AveragedFamily
from riskpath.families._folded.symmetric.learner import Booster
from riskpath.families._levels import given_or, whole_levels
from riskpath.families._limits import is_middling

_USUAL_RATE = 0.08
_FEW_ROWS, _MANY_ROWS = 2000, 10_000
# Rounds times the learning rate.
_LONGEST_DESCENT = 120
# For each fold's model, so that files stay small: about 3 MB.
_MOST_LEAF_VALUES = 800_000


def symmetric_variants(
    shape: Shape, effort: Effort, levels: Sequence[float] | None, learning_rate: float | None
) -> dict[str, Family]:
    # Depths and pairs. Plain columns keep a member safe from pairs that only add noise.
    recipes = [(6, 20), (DEEPEST, 0), (3, 0), (4, 40), (DEEPEST, 40)]
    is_thorough = effort == "thorough"
    return {
        f"depth={depth}, pairs={pairs}": SymmetricBoosting(
            depth=depth,
            pairs=pairs,
            levels=levels,
            learning_rate=learning_rate,
            pace=0.4 if is_thorough else 1,
            folds=(12 if shape.rows <= _MANY_ROWS else 8) if is_thorough else None,
            repeats=2 if is_thorough and shape.rows <= _FEW_ROWS else 1,
        )
        for depth, pairs in recipes[: {"quick": 1, "normal": 3}.get(effort)]
    }


@dataclass(frozen=True, kw_only=True)
class SymmetricBoosting(AveragedFamily):
    """One of the paths of `Boosting`, whose trees make a single test at each depth."""

    name = "boosting"
    _level_name = "rounds"

    depth: int
    pairs: int
    learning_rate: float | None = None
    pace: float = 1.0
    """Scales the usual learning rate."""

    def _fold_count(self, shape: Shape) -> int:
        """It is quick enough for more folds, each of which then lacks fewer rows."""
        return self.folds or (8 if shape.rows <= _MANY_ROWS and not is_middling(shape) else 5)

    def _plan(self, shape: Shape) -> Array:
        rounds = min(round(_LONGEST_DESCENT / self._rate(shape)), self._most_rounds(shape))
        return given_or(self, whole_levels(rounds, growth=1.25))

    def _most_rounds(self, shape: Shape) -> int:
        return max(50, min(5000, _MOST_LEAF_VALUES // (shape.objective.outputs << self.depth)))

    def _rate(self, shape: Shape) -> float:
        """Shallow trees and large tables need more rounds, so they take longer steps."""
        rate = (
            self.pace
            * _USUAL_RATE
            * (2 if self.depth <= 3 else 1)
            * max(1, shape.rows / 5000) ** 0.3
        )
        return self.learning_rate or round(min(max(rate, 20 / self._most_rounds(shape)), 0.5), 2)

    def _patience(self, shape: Shape) -> Callable[[int], float]:
        return lambda best: 1.2 * best + 2 / self._rate(shape)

    def _shown(self, shape: Shape) -> dict[str, Any]:
        sizes = {"leaves": 1 << self.depth, "depth": self.depth, "pairs": self.pairs}
        return {"learning_rate": self._rate(shape), **sizes}

    def _learner(self, fit: Fit, train: Dataset, held_out: Floats) -> Learner:
        return Booster(
            train,
            held_out,
            fit.rng,
            rounds=int(fit.levels[-1]),
            depth=self.depth,
            rate=self._rate(fit.data.shape),
            penalty=3.0 if self.depth < DEEPEST else 1.5,
            pairs=self.pairs,
        )
