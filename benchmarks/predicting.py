"""Prediction: a tree ensemble's speed against LightGBM's, and `riskpath predict`'s memory.

Both predict with the same trees, of the kind that `Boosting(symmetric=False)` grows. The default,
symmetric boosting is timed in rows a second. One thread, warm, in CPU seconds.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

import riskpath as rp
from benchmarks.tables import find_tables, table_parser
from benchmarks.timing import cpu_seconds
from riskpath._model.predictors.trees import TreeEnsemble
from riskpath.families._lightgbm import export_trees

ROWS = 20_000
# A child's peak counts what its parent held when it was forked, so a small process starts it.
MEASURING = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print(used.ru_maxrss, used.ru_utime + used.ru_stime)"
)


def speed_ratio(table):
    frame, y = table.frame(ROWS)
    words = [at for at, name in enumerate(frame) if not pd.api.types.is_numeric_dtype(frame[name])]
    columns = [frame[name] for name in frame]
    X = np.column_stack([c.factorize()[0] if at in words else c for at, c in enumerate(columns)])
    X = np.ascontiguousarray(X, float)
    X[:, words] = np.where(X[:, words] < 0, np.nan, X[:, words])
    y = pd.factorize(y)[0] if table.task == "classification" else y
    training = lightgbm.Dataset(X, y.astype(float), categorical_feature=words)
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, training, 200)
    nodes, values, roots = export_trees(booster.model_to_string(), np.zeros(X.shape[1]))
    model = TreeEnsemble(nodes, values.reshape(-1, 1), roots, 0 * roots, np.zeros(1), "identity")
    np.testing.assert_allclose(model.raw(X)[:, 0], booster.predict(X), atol=1e-9)
    ours = cpu_seconds(lambda: model.raw(X))
    theirs = cpu_seconds(lambda: booster.predict(X, num_threads=1))
    print(f"{table.name:11} LightGBM {theirs:.3f} s / ours {ours:.3f} s = {theirs / ours:.2f}x")
    return theirs / ours


def symmetric_speed(table):
    """A whole `predict`, from a frame to answers, by a model fitted on 2,000 rows."""
    frame, y = table.frame(ROWS)
    model = rp.select(frame[:2000], y[:2000], families="boosting", task=table.task).model
    speed = len(frame) / cpu_seconds(lambda: model.predict(frame))
    print(f"{table.name:11} symmetric boosting {speed:,.0f} rows a second")
    return speed


def report_memory(table, sizes):
    frame, y = table.frame(5000)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.riskpath")
        rp.select(frame, y, families="tree").model.save(model)
        body = frame.to_csv(index=False, header=False)
        for rows in sizes:
            file = Path(folder, "new.csv")
            with file.open("w") as stream:
                stream.write(frame[:0].to_csv(index=False))
                stream.writelines(body for _ in range(rows // len(frame)))
            command = [
                sys.executable,
                "-m",
                "riskpath",
                "predict",
                model,
                file,
                "--out",
                os.devnull,
            ]
            output = subprocess.check_output([sys.executable, "-c", MEASURING, *command])
            peak, seconds = map(float, output.split())
            peak /= 2**20 if sys.platform == "darwin" else 2**10
            print(
                f"predict {table.name}: {rows:9,} rows, {file.stat().st_size / 2**20:4.0f} MiB: "
                f"peak memory {peak:.0f} MiB, {seconds:.1f} s"
            )


def main():
    parser = table_parser(__doc__)
    parser.add_argument("--rows", nargs="*", type=int, default=[500_000, 5_000_000])
    arguments = parser.parse_args()
    tables = find_tables(arguments)
    ratios = [speed_ratio(table) for table in tables]
    print(
        f"Geometric mean {statistics.geometric_mean(ratios):.2f}x LightGBM's speed "
        f"(from {min(ratios):.2f} to {max(ratios):.2f}; target 0.5)"
    )
    print(f"Symmetric boosting: at least {min(map(symmetric_speed, tables)):,.0f} rows a second")
    report_memory(tables[0], arguments.rows)


if __name__ == "__main__":
    main()
