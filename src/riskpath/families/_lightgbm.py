"""LightGBM's boosted trees, by number of rounds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.family import Family, Fit
from riskpath._core.metric import Metric
from riskpath._core.objectives import (
    Logistic,
    Objective,
    Softmax,
    SquaredLoss,
)
from riskpath._core.path import Path, Predictions
from riskpath._core.progress import reporting
from riskpath._core.tally import Tally
from riskpath._model.predictors.trees import TreeEnsemble
from riskpath.families._levels import given_or, whole_levels
from riskpath.families._lightgbm_bins import SharedBins
from riskpath.families._lightgbm_export import export_trees
from riskpath.families._limits import is_wide

_SMALL, _LARGE = 3000, 20_000
_FEWEST_TRIED_COLUMNS = 8
_BLOCK_CELLS, _MOST_REMEMBERED = 1 << 18, 1 << 23
_OBJECTIVES = {SquaredLoss: "regression", Logistic: "binary", Softmax: "multiclass"}


@dataclass(frozen=True, kw_only=True)
class LeafwiseBoosting(Family):
    """The path of `Boosting` that LightGBM fits. Settings left at None follow the table's size."""

    name = "boosting"
    _level_name = "rounds"

    learning_rate: float | None = None
    leaves: int | None = None
    min_leaf: int | None = None

    def _plan(self, shape: Shape) -> Array:
        return given_or(self, whole_levels(_usual_rounds(shape), growth=1.15))

    def _objectives(self) -> tuple[type[Objective], ...]:
        return tuple(_OBJECTIVES)

    def _obstacle(self, shape: Shape) -> str | None:
        try:
            import lightgbm  # noqa: F401
        except ImportError:
            return "LightGBM is not installed (pip install lightgbm)"
        except OSError:
            return (
                "LightGBM cannot find its OpenMP runtime (on macOS: brew install libomp; "
                "on Debian or Ubuntu: apt install libgomp1)"
            )
        return None

    def _settings(self, shape: Shape) -> dict[str, Any]:
        """LightGBM's parameters."""
        min_leaf = self.min_leaf or min(20, max(1, round(shape.rows**0.5 / 3)))
        return {
            "objective": _OBJECTIVES[type(shape.objective)],
            "num_class": shape.objective.outputs,
            "learning_rate": self.learning_rate or max(0.1, round(8 / _usual_rounds(shape), 2)),
            "num_leaves": self.leaves or min(127, max(4, round(shape.rows**0.5 / 3))),
            "min_data_in_leaf": min_leaf,
            "min_data_per_group": min_leaf,
            "min_data_in_bin": 1 if shape.rows < 200 else 3,
            "lambda_l2": 1.0,
            "num_threads": 1,
            "deterministic": True,
            "force_col_wise" if is_wide(shape) else "force_row_wise": True,
            "verbosity": -1,
            "metric": "none",
        } | ({} if self.leaves else _shortcuts(shape))

    def _prepare(self, data: Dataset) -> SharedBins | None:
        """With times, later rows have no say even in the bins of an earlier fit."""
        return None if data.splitter.is_forward else SharedBins()

    def _fit(self, fit: Fit) -> Path:
        import lightgbm

        data, bins, settings = fit.data, fit.prepared, self._settings(fit.data.shape)
        rows = np.arange(data.rows) if fit.rows is None else np.sort(fit.rows)
        if bins is None:
            data, bins, rows = data.take(rows), SharedBins(), np.arange(len(rows))
        targets, weights = data.targets[rows], data.weights_of(rows)
        weights = None if weights is None else weights / weights.mean()
        # LightGBM keeps targets as float32, which large offsets and tiny scales would not survive.
        centre, scale = data.objective.units(targets, weights)
        training = bins.training_set(data, rows, (targets - centre) / scale, weights, settings)
        booster = lightgbm.Booster(settings | {"seed": int(fit.rng.integers(2**31))}, training)
        # A round without a split adds no tree, but the next one samples other columns.
        grown = np.empty(fit.levels[-1], np.int64)
        for done in reporting(range(len(grown))):
            booster.update()
            grown[done] = booster.num_trees()

        typical = _column_means(data.features, rows)
        nodes, values, roots = export_trees(booster.model_to_string(), typical)
        outputs = data.objective.outputs
        first_outputs = np.arange(len(roots)) % outputs
        link = data.objective.link
        trees = TreeEnsemble(
            nodes, values * scale, roots, first_outputs, np.full(outputs, centre), link
        )
        shown = {"learning_rate": settings["learning_rate"], "leaves": settings["num_leaves"]}
        return _BoostingPath(fit.levels, grown[fit.levels - 1], trees, shown)


def _usual_rounds(shape: Shape) -> int:
    """Each round grows a tree for every class, so many classes get fewer rounds."""
    most = 120 if shape.rows <= _SMALL else 300 if shape.rows <= _LARGE else 400
    return min(most, max(most // 4, 3 * most // shape.objective.outputs))


def _shortcuts(shape: Shape) -> dict[str, Any]:
    """Coarser bins for few rows and a sample of many columns: quicker, and no less accurate."""
    share = min(1, max(0.4, _FEWEST_TRIED_COLUMNS / shape.columns))
    bins = 255 if shape.rows > _SMALL else 63
    return {"max_bin": bins // 4 if is_wide(shape) else bins, "feature_fraction": share}


def _column_means(features: Floats, rows: Ints) -> Floats:
    """A block at a time, so that a large table is not copied."""
    totals, present = np.zeros((2, features.shape[1]))
    for part in np.array_split(rows, 1 + len(rows) * features.shape[1] // _BLOCK_CELLS):
        block = features[part]
        totals += np.nansum(block, axis=0)
        present += np.count_nonzero(block == block, axis=0)
    return totals / np.maximum(present, 1)


class _BoostingPath(Path):
    def __init__(
        self, levels: Ints, tree_counts: Ints, trees: TreeEnsemble, settings: dict[str, Any]
    ) -> None:
        self.levels, self.tree_counts = levels, tree_counts
        self.trees, self.settings = trees, settings
        self.link, self.outputs = trees.link, len(trees.base)

    def raw(self, features: Floats) -> Floats:
        out = np.empty((len(self.levels), len(features), self.outputs))
        done = 0
        for index, count in enumerate(self.tree_counts):
            out[index] = out[index - 1] if index else self.trees.base
            self.trees.add_trees(features, slice(done, count), out[index])
            done = count
        return out

    def predictions(self, rows: Ints | None = None) -> Predictions:
        return Predictions(self) if rows is None else _Remembered(self, rows)

    def predictor(self, index: int) -> TreeEnsemble:
        count, trees = self.tree_counts[index], self.trees
        if count >= len(trees.roots):
            return trees
        end = trees.roots[count]
        return replace(
            trees,
            nodes=trees.nodes.first(end),
            values=trees.values[:end],
            roots=trees.roots[:count],
            first_outputs=trees.first_outputs[:count],
        )

    def params(self, index: int) -> dict[str, Any]:
        return {"rounds": int(self.levels[index]), **self.settings}


@dataclass(eq=False)
class _Remembered(Predictions):
    """Scoring keeps the last levels' outputs, which would take the longest to work out again."""

    last: Floats | None = None

    def power_tally(self, scored: Dataset, loss: Metric) -> Tally:
        path = self.path
        kept = min(len(path.levels), _MOST_REMEMBERED // (scored.rows * path.outputs))
        self.last = last = np.empty((kept, scored.rows, path.outputs))

        def tally(part: slice) -> Tally:
            raw = self.raw(scored, part)
            last[:, part] = raw[len(raw) - kept :]
            return loss.tally_scores(raw, path.link, scored.targets[part])

        return path.sum_blocks(scored.rows, tally)

    def raw_at(self, scored: Dataset, index: int) -> Floats:
        from_end = index - len(self.path.levels)
        if self.last is None or from_end < -len(self.last):
            return super().raw_at(scored, index)
        return self.last[from_end]
