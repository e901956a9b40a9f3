"""Each path's workload: our run and its peers', on the same matrix.

Ours is a whole `select`: input checks, five folds, the fit on all rows, every rule, the model.
A peer's function returns its CPU seconds, or None if the peer is not installed.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import lightgbm
import numpy as np
from sklearn import ensemble, kernel_ridge, linear_model, metrics, neighbors, svm, tree
from sklearn.model_selection import GridSearchCV

import riskpath as rp
from benchmarks.timing import cpu_seconds
from riskpath._api.inputs import examples_of
from riskpath._certify.sealed.sealing import seal
from riskpath._select.options import checked_options
from riskpath._select.preparing import prepare
from riskpath._select.search import search
from riskpath._table.log import Log

FOLDS = 5
BOTH = ("classification", "regression")
RIDGE_ALPHAS = np.logspace(-3, 5, 50)
LOGISTIC_CS = np.logspace(-4, 4, 20)
BOOSTING = {"learning_rate": 0.1, "leaves": 31, "min_leaf": 20}
ROUNDS = 200
SVM_CS = 2.0 ** np.arange(-3, 9)
KERNEL_ALPHAS = np.logspace(-3, 2, 20)


@dataclass(frozen=True)
class Workload:
    rows: int
    tasks: tuple[str, ...]
    family: Callable
    peers: dict[str, tuple[Callable, float]]
    """Each peer's timing function, and how many times faster we mean to be."""
    folds: int | None = FOLDS
    is_bare: bool = False
    """Time only the fits and the rules, without the checks on the table or the diagnostics."""

    def ours(self, X, y, task):
        family, rule = self.family(X, y, task), rp.rules.CrossValidation(folds=self.folds)
        given = {"task": task, "families": [family], "rule": rule, "certify": False}
        if not self.is_bare:
            return lambda: rp.select(X, y, **given)
        options = checked_options(**given)
        problem = prepare(seal(examples_of(X, y), 0, wanted=False)[0], options, Log())
        return lambda: search(problem.data, problem.loss, options, None)


def grid_seconds(estimator, grid, X, y, task):
    scoring = "accuracy" if task == "classification" else "neg_mean_squared_error"
    return cpu_seconds(lambda: GridSearchCV(estimator, grid, cv=FOLDS, scoring=scoring).fit(X, y))


def tree_grid(X, y, task):
    kind = tree.DecisionTreeClassifier if task == "classification" else tree.DecisionTreeRegressor
    alphas = kind(random_state=0).cost_complexity_pruning_path(X, y).ccp_alphas
    alphas = np.geomspace(np.quantile(alphas[alphas > 0], 0.05), alphas[-1], 50)
    return grid_seconds(kind(random_state=0), {"ccp_alpha": alphas}, X, y, task)


_RPART = """
library(rpart)
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], header = FALSE)
if (arguments[2] == "classification") rows$V1 <- factor(rows$V1)
control <- rpart.control(cp = 0, minsplit = 2, minbucket = 1, xval = 5,
                         maxsurrogate = 0, maxcompete = 0)
cat(median(replicate(3, sum(system.time(rpart(V1 ~ ., rows, control = control))[1:2]))))
"""


def rpart(X, y, task):
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "rows.csv"), Path(folder, "time.R")
        np.savetxt(data, np.column_stack([y, X]), delimiter=",")
        script.write_text(_RPART)
        done = subprocess.run(["Rscript", script, data, task], capture_output=True, text=True)
    return float(done.stdout) if done.returncode == 0 else None


def neighbors_grid(X, y, task):
    classify = task == "classification"
    estimator = neighbors.KNeighborsClassifier() if classify else neighbors.KNeighborsRegressor()
    return grid_seconds(estimator, {"n_neighbors": range(1, 101)}, X, y, task)


def ridge_cv(X, y, task):
    return cpu_seconds(lambda: linear_model.RidgeCV(RIDGE_ALPHAS).fit(X, y))


def logistic_cv(X, y, task):
    """With its default tolerance and iteration limit, and whichever solver is fastest here."""
    searches = (
        linear_model.LogisticRegressionCV(Cs=LOGISTIC_CS, cv=FOLDS, solver=solver)
        for solver in ("lbfgs", "newton-cholesky", "newton-cg")
    )
    return min(cpu_seconds(lambda each=each: each.fit(X, y)) for each in searches)


def lightgbm_cv(X, y, task):
    """With a fit on all the rows, since ours ends with a model too."""
    classes = len(np.unique(y)) if task == "classification" else 0
    objective = {0: "regression", 2: "binary"}.get(classes, "multiclass")
    settings = {
        "objective": objective,
        "num_class": classes if classes > 2 else 1,
        "learning_rate": BOOSTING["learning_rate"],
        "num_leaves": BOOSTING["leaves"],
        "min_data_in_leaf": BOOSTING["min_leaf"],
        "lambda_l2": 1.0,
        "num_threads": 1,
        "verbosity": -1,
    }

    def run():
        rows = lightgbm.Dataset(X, y)
        lightgbm.cv(settings, rows, ROUNDS, nfold=FOLDS, stratified=classes > 0)
        lightgbm.train(settings, rows, ROUNDS)

    return cpu_seconds(run)


def svc_grid(X, y, task):
    return grid_seconds(svm.SVC(gamma=1 / X.shape[1]), {"C": SVM_CS}, X, y, task)


def svc_precomputed(X, y, task):
    """The Gram matrix is made once, and that is not timed."""
    gram = metrics.pairwise.rbf_kernel(X)
    return grid_seconds(svm.SVC(kernel="precomputed"), {"C": SVM_CS}, gram, y, task)


def kernel_ridge_grid(X, y, task):
    return grid_seconds(
        kernel_ridge.KernelRidge(kernel="rbf"), {"alpha": KERNEL_ALPHAS}, X, y, task
    )


def himalaya_cv(X, y, task):
    try:
        from himalaya.kernel_ridge import KernelRidgeCV
    except ImportError:
        return None
    return cpu_seconds(lambda: KernelRidgeCV(KERNEL_ALPHAS, kernel="rbf", cv=FOLDS).fit(X, y))


def one_forest(X, y, task):
    """One fit without out-of-bag scores, trying as many columns at each split as ours does."""
    if task == "classification":
        return cpu_seconds(lambda: ensemble.RandomForestClassifier(random_state=0).fit(X, y))
    forest = ensemble.RandomForestRegressor(max_features=1 / 3, random_state=0)
    return cpu_seconds(lambda: forest.fit(X, y))


def _kernel_ridge(folds):
    return Workload(
        2000,
        ("regression",),
        lambda X, y, task: rp.families.KernelRidge(
            gamma=1 / X.shape[1], levels=KERNEL_ALPHAS / len(X)
        ),
        {"GridSearchCV": (kernel_ridge_grid, 8), "himalaya": (himalaya_cv, 5)},
        folds=folds,
    )


WORKLOADS = {
    "tree": Workload(
        5000,
        BOTH,
        lambda X, y, task: rp.families.Tree(),
        {"GridSearchCV": (tree_grid, 100), "rpart": (rpart, 3)},
    ),
    "neighbors": Workload(
        3000,
        BOTH,
        lambda X, y, task: rp.families.Neighbors(levels=range(1, 101)),
        {"GridSearchCV": (neighbors_grid, 200)},
    ),
    "ridge": Workload(
        5000,
        ("regression",),
        lambda X, y, task: rp.families.Linear(levels=RIDGE_ALPHAS / len(X)),
        {"RidgeCV": (ridge_cv, 4)},
        folds=None,  # leave-one-out on both sides
    ),
    "logistic": Workload(
        5000,
        ("classification",),
        lambda X, y, task: rp.families.Linear(levels=1 / (LOGISTIC_CS * len(X))),
        {"LogisticRegressionCV": (logistic_cv, 2.5)},
    ),
    "boosting": Workload(
        5000,
        BOTH,
        lambda X, y, task: rp.families.Boosting(
            symmetric=False, levels=range(1, ROUNDS + 1), **BOOSTING
        ),
        {"lightgbm.cv and final fit": (lightgbm_cv, 1)},
    ),
    "svm": Workload(
        3000,
        ("classification",),
        lambda X, y, task: rp.families.SVM(gamma=1 / X.shape[1], levels=SVM_CS),
        {"GridSearchCV": (svc_grid, 12), "precomputed SVC": (svc_precomputed, 5)},
    ),
    "kernel-ridge": _kernel_ridge(FOLDS),
    "kernel-loo": _kernel_ridge(None),  # our default, leave-one-out, against their five folds
    "forest": Workload(
        5000,
        BOTH,
        lambda X, y, task: rp.families.Forest(),
        {"one RandomForest": (one_forest, 2)},
        folds=None,
    ),
}
WORKLOADS["ridge-path"] = replace(WORKLOADS["ridge"], is_bare=True)
