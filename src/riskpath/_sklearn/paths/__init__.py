"""Which estimators have a path. Modules load on first use, as most need Numba."""

from collections.abc import Container
from importlib import import_module
from typing import Any

from riskpath._sklearn.paths.contract import Recipe

_RECIPES = {
    "DecisionTreeClassifier": "tree.PRUNING",
    "DecisionTreeRegressor": "tree.PRUNING",
    "ExtraTreeClassifier": "tree.PRUNING",
    "ExtraTreeRegressor": "tree.PRUNING",
    "KNeighborsClassifier": "neighbors.NEIGHBORS",
    "KNeighborsRegressor": "neighbors.NEIGHBORS",
    "Ridge": "least_squares.RIDGE",
    "Lasso": "least_squares.LASSO",
    "ElasticNet": "least_squares.LASSO",
    "KernelRidge": "kernel_ridge.KERNEL_RIDGE",
    "SVC": "svm.CLASSIFIER",
    "SVR": "svm.REGRESSOR",
    "LogisticRegression": "logistic.LOGISTIC",
    "RandomForestClassifier": "ensembles.FOREST",
    "RandomForestRegressor": "ensembles.FOREST",
    "ExtraTreesClassifier": "ensembles.FOREST",
    "ExtraTreesRegressor": "ensembles.FOREST",
    "AdaBoostClassifier": "ensembles.STAGES",
    "AdaBoostRegressor": "ensembles.MEDIANS",
    "GradientBoostingClassifier": "ensembles.STAGES",
    "GradientBoostingRegressor": "ensembles.STAGES",
    "HistGradientBoostingClassifier": "ensembles.ITERATIONS",
    "HistGradientBoostingRegressor": "ensembles.ITERATIONS",
    "LGBMClassifier": "ensembles.LIGHTGBM",
    "LGBMRegressor": "ensembles.LIGHTGBM",
    "XGBClassifier": "ensembles.XGBOOST",
    "XGBRegressor": "ensembles.XGBOOST",
}
_PACKAGES = ("sklearn", "lightgbm", "xgboost")


def recipe_for(estimator: Any, varied: Container[str]) -> Recipe | str:
    """The estimator's recipe, or why it has none. `varied` names its parameters in the grid."""
    kind = type(estimator)
    if _is_listed(kind):
        module, name = _RECIPES[kind.__name__].split(".")
        recipe = getattr(import_module(f"{__package__}.{module}"), name)
        return recipe.renamed if recipe.renamed and recipe.renamed.parameter in varied else recipe
    if parent := next(filter(_is_listed, kind.__mro__), None):
        return f"{kind.__name__} is a subclass of {parent.__name__}, and may behave differently"
    return f"no path is known for {kind.__name__}"


def _is_listed(kind: type) -> bool:
    return kind.__name__ in _RECIPES and kind.__module__.split(".")[0] in _PACKAGES
