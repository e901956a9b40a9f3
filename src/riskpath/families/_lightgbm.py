"""LightGBM's boosted trees, by number of rounds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.family import Family, Fit, Path
from riskpath._core.links import logit_link
from riskpath._core.weights import centre_and_scale
from riskpath._model.predictors.trees import TreeEnsemble
from riskpath.families._levels import given_or, whole_levels
from riskpath.families._lightgbm_export import export_trees
from riskpath.families._limits import is_wide

_SMALL, _LARGE = 3000, 20_000
_FEWEST_TRIED_COLUMNS = 8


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

    def _takes_weights(self) -> bool:
        return True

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
        objective = {0: "regression", 2: "binary"}.get(shape.classes, "multiclass")
        min_leaf = self.min_leaf or min(20, max(1, round(shape.rows**0.5 / 3)))
        return {
            "objective": objective,
            "num_class": shape.outputs,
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

    def _fit(self, fit: Fit) -> Path:
        import lightgbm

        data = fit.training()
        settings = self._settings(fit.data.shape) | {"seed": int(fit.rng.integers(2**31))}
        # LightGBM keeps targets as float32, which large offsets and tiny scales would not survive.
        centre, scale = _target_scale(data)
        training = lightgbm.Dataset(
            data.features,
            (data.targets - centre) / scale,
            weight=data.weights,
            categorical_feature=np.flatnonzero(data.categories).tolist(),
            params=settings,
        )
        booster = lightgbm.Booster(settings, training)
        # A round without a split adds no tree, but the next one samples other columns.
        grown = np.empty(fit.levels[-1], np.int64)
        for done in range(len(grown)):
            booster.update()
            grown[done] = booster.num_trees()

        nodes, values, roots = export_trees(booster.model_to_string(), _column_means(data.features))
        outputs = data.shape.outputs
        first_outputs = np.arange(len(roots)) % outputs
        link = logit_link(data.classes)
        trees = TreeEnsemble(
            nodes, values * scale, roots, first_outputs, np.full(outputs, centre), link
        )
        shown = {"learning_rate": settings["learning_rate"], "leaves": settings["num_leaves"]}
        return _BoostingPath(fit.levels, grown[fit.levels - 1], trees, shown)


def _usual_rounds(shape: Shape) -> int:
    """Each round grows a tree for every class, so many classes get fewer rounds."""
    most = 120 if shape.rows <= _SMALL else 300 if shape.rows <= _LARGE else 400
    return min(most, max(most // 4, 3 * most // shape.outputs))


def _shortcuts(shape: Shape) -> dict[str, Any]:
    """Coarser bins for few rows and a sample of many columns: quicker, and no less accurate."""
    share = min(1, max(0.4, _FEWEST_TRIED_COLUMNS / shape.columns))
    bins = 255 if shape.rows > _SMALL else 63
    return {"max_bin": bins // 4 if is_wide(shape) else bins, "feature_fraction": share}


def _target_scale(data: Dataset) -> tuple[float, float]:
    return (0.0, 1.0) if data.classes else centre_and_scale(data.targets, data.weights)


def _column_means(features: Floats) -> Floats:
    present = np.count_nonzero(features == features, axis=0)
    return np.nansum(features, axis=0) / np.maximum(present, 1)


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
