"""`select(time=)` against default LightGBM with calendar columns, on the future of each table.

The folder holds `NAME.csv.gz` for each table, in time order, with the columns `time` (dates) and
`target` (numbers, or yes and no). The first 70% is the past. The error is the RMSE, or 1 - AUC.
"""

import argparse
import warnings
from pathlib import Path

import lightgbm
import pandas as pd
from scipy import stats
from sklearn import metrics
from threadpoolctl import threadpool_limits

import riskpath as rp
from benchmarks.timing import timed

PAST = 0.7


def error_of(said, y):
    if y.dtype == bool:
        return 1 - metrics.roc_auc_score(y, said)
    return metrics.root_mean_squared_error(y, said)


def scores_of(model, X, y):
    return model.predict_proba(X)[:, 1] if y.dtype == bool else model.predict(X)


def peer_scores(X, y, fitted):
    """For every row, from a fit on the first so many."""
    when = X["time"].dt
    calendar = {"hour": when.hour, "weekday": when.day_of_week, "day": when.day_of_year}
    X = X.assign(time=X["time"].astype("int64") / 1e15, **calendar)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    kind = lightgbm.LGBMClassifier if y.dtype == bool else lightgbm.LGBMRegressor
    return scores_of(kind(verbose=-1, n_jobs=1).fit(X[:fitted], y[:fitted]), X, y)


def read(path):
    """The columns, the targets, the number of rows in the past, and `select`'s options."""
    X = pd.read_csv(path, parse_dates=["time"])
    y = X.pop("target")
    past = int((X["time"] < X["time"].iloc[int(PAST * len(X))]).sum())
    if pd.api.types.is_numeric_dtype(y):
        return X, y.to_numpy(float), past, {"task": "regression", "n_jobs": 1}
    return X, (y == "yes").to_numpy(), past, {"loss": "auc", "n_jobs": 1}


def model_figures(X, y, past, options):
    chosen, seconds = timed(rp.select, X[:past], y[:past], time="time", **options)
    shuffled = timed(rp.select, X[:past], y[:past], certify=False, **options)[1]
    error = error_of(scores_of(chosen.model, X[past:], y), y[past:])
    return {
        "error / peer's": error / error_of(peer_scores(X, y, past)[past:], y[past:]),
        "error / backtest's": error / chosen.estimate,
        "seconds": seconds,
        "seconds / shuffled": seconds / shuffled,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = {}
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for path in sorted(parser.parse_args().folder.glob("*.csv.gz")):
            rows[path.name.split(".")[0]] = model_figures(*read(path))
    found = pd.DataFrame(rows).T
    found.loc["geometric mean"] = stats.gmean(found)
    print(found.round(3).to_string())


if __name__ == "__main__":
    main()
