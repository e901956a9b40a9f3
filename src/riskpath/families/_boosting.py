"""Gradient-boosted trees, by number of rounds."""

from collections.abc import Mapping
from dataclasses import dataclass

from riskpath._core.arrays import Array
from riskpath._core.dataset import Shape
from riskpath._core.errors import RiskPathError, require_positive, require_whole
from riskpath._core.family import Averaging, Effort, Family, Fit
from riskpath._core.path import Path
from riskpath.families._folded.family import is_too_large
from riskpath.families._folded.symmetric.family import symmetric_variants
from riskpath.families._levels import store_levels
from riskpath.families._lightgbm import LeafwiseBoosting

_MOST_SYMMETRIC_ROUNDS = 20_000


@dataclass(frozen=True, kw_only=True)
class Boosting(Family):
    """Boosted trees. A level is the number of rounds; settings left at None follow the table.

    With `symmetric=True`, each tree makes one test at each depth, and several depths are tried.
    Each model is the mean of its folds' models, which stop early unless `levels` are given.

    With `symmetric=False`, LightGBM grows one model leaf by leaf. `leaves` is the most leaves in
    each tree, and `min_leaf` the fewest rows in a leaf. Unless `leaves` is given, each tree also
    sees only a sample of a wide table's columns.

    None means symmetric trees, unless another setting is given or the table is very large.
    """

    name = "boosting"
    _level_name = "rounds"

    learning_rate: float | None = None
    leaves: int | None = None
    min_leaf: int | None = None
    symmetric: bool | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.symmetric, bool | None):
            raise RiskPathError(f"symmetric must be True, False or None, not {self.symmetric!r}.")
        if self.symmetric is None and (self.leaves, self.min_leaf) != (None, None):
            object.__setattr__(self, "symmetric", False)  # only LightGBM has these settings
        is_leafwise = self.symmetric is False
        store_levels(self, whole=True, most=2**31 - 1 if is_leafwise else _MOST_SYMMETRIC_ROUNDS)
        if self.learning_rate is not None:
            require_positive("learning_rate", self.learning_rate)
        if self.leaves is not None:
            require_whole("leaves", self.leaves, least=2, most=131_072)
        if self.min_leaf is not None:
            require_whole("min_leaf", self.min_leaf, least=1, most=2**31 - 1)
        if not is_leafwise and (self.leaves or self.min_leaf or (self.learning_rate or 0) > 1):
            raise RiskPathError(
                "Symmetric trees take no leaves or min_leaf, and a learning_rate of at most 1. "
                "symmetric=False grows trees leaf by leaf, with LightGBM."
            )

    def _variants(self, shape: Shape, effort: Effort = "normal") -> Mapping[str, Family]:
        if self.symmetric or (self.symmetric is None and not is_too_large(shape)):
            return symmetric_variants(shape, effort, self.levels, self.learning_rate)
        leafwise = LeafwiseBoosting(
            levels=self.levels,
            learning_rate=self.learning_rate,
            leaves=self.leaves,
            min_leaf=self.min_leaf,
        )
        return {"": leafwise}

    def _first(self, shape: Shape) -> Family:
        return next(iter(self._variants(shape).values()))

    def _plan(self, shape: Shape) -> Array:
        return self._first(shape)._plan(shape)

    def _fit(self, fit: Fit) -> Path | Averaging:
        return self._first(fit.data.shape)._fit(fit)

    def _obstacle(self, shape: Shape) -> str | None:
        return self._first(shape)._obstacle(shape)
