"""`select` among TabArena's published results, on the same training and test rows.

The folder holds `NAME.csv.gz` for each table, with the columns `target` and `test` (1 for a test
row), and `published.csv`, with the columns `table`, `problem`, `method` and `error`. The error is
1 - AUC for a "binary" problem, the log loss for a "multiclass" one, and the RMSE for "regression".
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from scipy import stats
from sklearn import metrics
from threadpoolctl import threadpool_limits

import riskpath as rp
from benchmarks.timing import timed

AUTOGLUON = "AutoGluon 1.4 (best, 4h)"
LOSS_OF = {"binary": "auc", "multiclass": "log-loss", "regression": "squared"}


def error_of(model, X, y):
    if not model.classes:
        return metrics.root_mean_squared_error(y, model.predict(X))
    chances, codes = model.predict_proba(X), y.map(model.classes.index)
    if len(model.classes) == 2:
        return 1 - metrics.roc_auc_score(codes, chances[:, 1])
    return metrics.log_loss(codes, chances, labels=range(len(model.classes)))


def megabytes(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save(file := Path(folder) / "model.riskpath")
        return file.stat().st_size / 1e6


def place(table, published, effort):
    problem, errors = published["problem"].iloc[0], published.set_index("method")["error"]
    is_test, y = table.pop("test") == 1, table.pop("target")
    task = "regression" if problem == "regression" else "classification"
    options = {"task": task, "loss": LOSS_OF[problem], "effort": effort, "certify": False}
    chosen, seconds = timed(rp.select, table[~is_test], y[~is_test], n_jobs=1, **options)
    error = error_of(chosen.model, table[is_test], y[is_test])
    batch = table[is_test].sample(10_000, replace=True, random_state=0)
    return {
        "rows": len(table),
        "win rate": (errors > error).mean(),
        "error / AutoGluon's": error / errors[AUTOGLUON],
        "seconds": seconds,
        "MB": megabytes(chosen.model),
        "rows a second": len(batch) / timed(chosen.model.predict, batch)[1],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--effort", default="normal", choices=["quick", "normal", "thorough"])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments, found = parser.parse_args(), {}
    for name, published in pd.read_csv(arguments.folder / "published.csv").groupby("table"):
        if name in (arguments.only or [name]):
            table = pd.read_csv(arguments.folder / f"{name}.csv.gz")
            found[name] = place(table, published, arguments.effort)
            print(name, *(f"{key}: {value:.5g};" for key, value in found[name].items()), flush=True)
    figures = pd.DataFrame(found).T
    ratios = figures["error / AutoGluon's"]
    print(f"Mean win rate: {figures['win rate'].mean():.3f}")
    print(f"Error / AutoGluon's: {stats.gmean(ratios):.3f}, at worst {ratios.max():.3f}")
    print(f"Median CPU seconds: {figures['seconds'].median():.1f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
