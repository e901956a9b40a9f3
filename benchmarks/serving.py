"""Default models as a service uses them: one dict, a batch, and the slowest early request.

The folder is that of `benchmarks.arena`. The peer for one row is default LightGBM, through its
scikit-learn interface, on a pandas frame of one row. To compare batches with another version of
riskpath, run this with that version on PYTHONPATH and another `--models`.
"""

import argparse
import json
import subprocess
import sys
import warnings
from pathlib import Path

import lightgbm
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import riskpath as rp
from benchmarks.timing import cpu_seconds

REQUESTS, BATCH = 50, 10_000
NEW_PROCESS = """
import json, sys, time, warnings, riskpath
warnings.simplefilter("ignore")
model, times = riskpath.load(sys.argv[1]), []
for row in json.load(sys.stdin):
    start = time.process_time()
    model.predict(row)
    times.append(time.process_time() - start)
print(max(times))
"""


def peer_seconds(X, y, task):
    words = [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]
    X = X.astype(dict.fromkeys(words, "category")).set_axis(range(X.shape[1]), axis=1)
    kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
    peer, rows = kind(verbose=-1, n_jobs=1).fit(X, y), [X[at : at + 1] for at in range(REQUESTS)]
    return cpu_seconds(lambda: [peer.predict(row) for row in rows]) / REQUESTS


def measure(table, task, file, is_batch_only):
    is_test, y = table.pop("test") == 1, table.pop("target")
    if not file.exists():
        rp.select(table[~is_test], y[~is_test], task=task, n_jobs=1).model.save(file)
    model, batch = rp.load(file), table[is_test].sample(BATCH, replace=True, random_state=0)
    found = {
        "MB": file.stat().st_size / 1e6,
        "rows a second": BATCH / cpu_seconds(lambda: model.predict(batch)),
    }
    if is_batch_only:
        return found
    rows = batch[:REQUESTS].to_dict("records")
    ours = cpu_seconds(lambda: [model.predict(row) for row in rows]) / REQUESTS
    command = [sys.executable, "-c", NEW_PROCESS, file]
    slowest = float(subprocess.check_output(command, input=json.dumps(rows).encode()))
    return found | {
        "one dict, ms": 1000 * ours,
        "over LightGBM's": ours / peer_seconds(table[~is_test], y[~is_test], task),
        "slowest request, ms": 1000 * slowest,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=Path, required=True, help="keeps the fitted models")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--batch-only", action="store_true")
    arguments, found = parser.parse_args(), {}
    arguments.models.mkdir(parents=True, exist_ok=True)
    for name, published in pd.read_csv(arguments.folder / "published.csv").groupby("table"):
        if name in (arguments.only or [name]):
            table = pd.read_csv(arguments.folder / f"{name}.csv.gz")
            is_regression = published["problem"].iloc[0] == "regression"
            task = "regression" if is_regression else "classification"
            file = arguments.models / f"{name}.riskpath"
            found[name] = measure(table, task, file, arguments.batch_only)
    figures = pd.DataFrame(found).T
    figures.loc["geometric mean"] = stats.gmean(figures)
    print(figures.round(2).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
