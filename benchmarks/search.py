"""How many times faster PathSearchCV is than GridSearchCV, and how far their scores differ.

Five folds, the default scorer, the final refit included; one thread, warm, in CPU seconds.
"""

import importlib.util
import statistics
import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import riskpath as rp
from benchmarks.tables import find_tables, table_parser
from benchmarks.timing import cpu_seconds


@dataclass(frozen=True)
class Workload:
    classifier: object
    regressor: object
    grid: object
    """Or a function of the number of columns that gives it."""
    rows: int
    target: float | None
    form: str = "plain"
    """Or "weighted"; or "sparse", for the raw table behind a OneHotEncoder."""


def reduced(reducer, last):
    return Pipeline([("scale", StandardScaler()), ("reduce", reducer), ("last", last)])


def ten_sizes(key):
    return lambda columns: {key: np.unique(np.linspace(1, columns, 10).astype(int))}


COSTS = {"C": 2.0 ** np.arange(-3, 9)}
SHRINKINGS = {"alpha": np.geomspace(1e-4, 1, 20)}
WORKLOADS = {
    "neighbors": Workload(
        KNeighborsClassifier(), KNeighborsRegressor(), {"n_neighbors": range(1, 101)}, 3000, 60
    ),
    "tree": Workload(
        DecisionTreeClassifier(random_state=0),
        DecisionTreeRegressor(random_state=0),
        {"ccp_alpha": np.geomspace(1e-5, 0.05, 50)},
        5000,
        25,
    ),
    "svc": Workload(SVC(), None, COSTS, 3000, 10),
    "svr": Workload(None, SVR(), {"C": 2.0 ** np.arange(-3, 6)}, 2000, None),
    "kernel-ridge": Workload(
        None, KernelRidge(kernel="rbf"), {"alpha": np.geomspace(1e-3, 100, 20)}, 2000, 8
    ),
    "logistic": Workload(LogisticRegression(), None, {"C": np.geomspace(1e-4, 1e4, 20)}, 5000, 3),
    "ridge": Workload(None, Ridge(), {"alpha": np.geomspace(1e-3, 1e4, 50)}, 5000, None),
    "forest": Workload(
        RandomForestClassifier(random_state=0),
        RandomForestRegressor(random_state=0),
        {"n_estimators": range(10, 101, 10)},
        500,
        4,
    ),
    "lasso": Workload(None, Lasso(), SHRINKINGS, 4000, 5),
    "elastic-net": Workload(None, ElasticNet(), SHRINKINGS, 4000, 5),
    "pca": Workload(
        reduced(PCA(svd_solver="covariance_eigh"), LogisticRegression()),
        reduced(PCA(svd_solver="covariance_eigh"), Ridge()),
        ten_sizes("reduce__n_components"),
        4000,
        4,
    ),
    "k-best": Workload(
        reduced(SelectKBest(), LogisticRegression()),
        reduced(SelectKBest(f_regression), Ridge()),
        ten_sizes("reduce__k"),
        4000,
        3,
    ),
    "adaboost": Workload(
        None, AdaBoostRegressor(random_state=0), {"n_estimators": [25, 50]}, 4000, 1
    ),
    "fallback": Workload(
        GaussianNB(), None, {"var_smoothing": np.geomspace(1e-9, 1, 10)}, 3000, 0.95
    ),
}
if importlib.util.find_spec("xgboost"):
    from xgboost import XGBClassifier, XGBRegressor

    WORKLOADS["xgboost"] = Workload(
        XGBClassifier(n_jobs=1),
        XGBRegressor(n_jobs=1),
        {"n_estimators": range(10, 101, 10)},
        4000,
        3,
    )
# With weights or sparse input, a path should keep half its gain.
HALF_GAINS = {
    "tree": 20,
    "svc": 6,
    "svr": 6,
    "kernel-ridge": 4.6,
    "logistic": 1.6,
    "ridge": 8,
    "forest": 2.5,
}
WORKLOADS |= {
    f"{name}-{form}": replace(WORKLOADS[name], rows=4000, target=target, form=form)
    for form, more in [("weighted", {}), ("sparse", {"neighbors": 45})]
    for name, target in (HALF_GAINS | more).items()
}


def search_on(workload, table):
    """The estimator, the grid, X, y and the keywords of `fit`; None if the table does not suit."""
    estimator = workload.classifier if table.task == "classification" else workload.regressor
    if estimator is None:
        return None
    X, y = table.matrix(workload.rows)
    if table.task == "regression":
        y = (y - y.mean()) / y.std()
    grid = workload.grid(X.shape[1]) if callable(workload.grid) else workload.grid
    if workload.form == "weighted":
        weights = np.random.default_rng(0).uniform(0.25, 1.75, len(y))
        return estimator, grid, X, y, {"sample_weight": weights}
    if workload.form == "sparse":
        X = table.frame(workload.rows)[0]
        if not (words := list(X.select_dtypes(exclude="number"))):
            return None
        numbers = Pipeline([("fill", SimpleImputer()), ("scale", StandardScaler())])
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), words), remainder=numbers, sparse_threshold=1
        )
        estimator = Pipeline([("encode", encoder), ("last", estimator)])
        grid = {f"last__{name}": values for name, values in grid.items()}
    return estimator, grid, X, y, {}


def timed(search, X, y, keywords):
    return cpu_seconds(lambda: search.fit(X, y, **keywords)), search.cv_results_["mean_test_score"]


def measure(name, workload, tables):
    ratios, gaps = [], []
    for table in tables:
        if (found := search_on(workload, table)) is None:
            continue
        estimator, grid, X, y, keywords = found
        search = rp.PathSearchCV(estimator, grid)
        few = {keyword: weights[:300] for keyword, weights in keywords.items()}
        clone(search).set_params(cv=2).fit(X[:300], y[:300], **few)  # compiles the kernels
        ours, scores = timed(search, X, y, keywords)
        theirs, expected = timed(GridSearchCV(estimator, grid), X, y, keywords)
        ratios.append(theirs / ours)
        gaps.append(np.abs(scores - expected).max())
        print(
            f"{name:21} {table.name:11} {theirs:7.2f} s / {ours:6.3f} s = {ratios[-1]:6.2f}x, "
            f"mean scores within {gaps[-1]:.0e}, route {search.route_}",
            flush=True,
        )
    if not ratios:
        return f"{name:21} no table of its task"
    return (
        f"{name:21} {statistics.geometric_mean(ratios):6.2f}x (from {min(ratios):.2f} to "
        f"{max(ratios):.2f}; target {workload.target or 'none'}), scores within {max(gaps):.0e}"
    )


def main():
    parser = table_parser(__doc__)
    parser.add_argument("--paths", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rows", type=int, help="in place of each workload's own number")
    arguments = parser.parse_args()
    chosen = {name: WORKLOADS[name] for name in arguments.paths}
    if arguments.rows:
        chosen = {name: replace(each, rows=arguments.rows) for name, each in chosen.items()}
    tables = find_tables(arguments)
    warnings.simplefilter("ignore")  # of convergence, and of columns that are constant in a fold
    with threadpool_limits(1):
        means = [measure(name, workload, tables) for name, workload in chosen.items()]
    print("\nGeometric means over the tables", *means, sep="\n")


if __name__ == "__main__":
    main()
