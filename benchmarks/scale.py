"""The default `select` at full size: peak memory, growth of time, two jobs, and awkward shapes.

Each run has a process of its own, so that its peak memory is its own.
"""

import json
import multiprocessing
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import riskpath as rp
from benchmarks.tables import find_tables, table_parser


def synthetic(rows, seed=0):
    """Thirty columns, of which twelve matter, through sums, products and steps."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 30))
    signal = X[:, :6] @ np.linspace(1, 0.2, 6) + X[:, 6] * X[:, 7] + np.sin(2 * X[:, 8])
    signal += 1.5 * ((X[:, 9] > 0.5) & (X[:, 10] < 0)) - np.abs(X[:, 11])
    return X, (signal + 0.5 * rng.normal(size=rows) > -0.5).astype(int)


def wide():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20_000))
    return X, (X[:, 0] + X[:, 1] > 0).astype(int)


def many_valued():
    rng = np.random.default_rng(0)
    shop, x = rng.integers(10_000, size=60_000), rng.normal(size=60_000)
    y = rng.normal(size=10_000)[shop] + x + 0.5 * rng.normal(size=60_000) > 0
    return pd.DataFrame({"shop": [f"s{each}" for each in shop], "x": x}), y


def gigabytes(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def selected(make, *arguments, jobs=1, test=None):
    X, y = make(*arguments)
    rp.select(X[:200], y[:200], effort="quick")  # loads the kernels
    wall, cpu = time.perf_counter(), time.process_time()
    chosen = rp.select(X, y, n_jobs=jobs)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return {
        "wall": wall,
        "cpu": cpu,
        "GB": gigabytes(resource.getrusage(resource.RUSAGE_SELF)),
        "bound": chosen.certificate.upper,
        "error": test and np.mean(chosen.model.predict(test[0]) != test[1]),
        "model": chosen.family,
    }


def apart(name, *arguments, **options):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        run = pool.submit(selected, *arguments, **options).result()
    figures = "  ".join(f"{k} {v:.4g}" for k, v in run.items() if isinstance(v, float))
    print(f"{name:14} {run['model']:13} {figures}", flush=True)
    return run


def full_tables(tables):
    for table in tables:
        apart(table.name, table.frame, jobs=2)


def two_jobs(tables):
    speedups = []
    for table in tables:
        one, two = (apart(table.name, table.frame, 5000, jobs=jobs) for jobs in (1, 2))
        speedups.append(one["wall"] / two["wall"])
    print(f"Two jobs: {statistics.geometric_mean(speedups):.2f}x one (target 1.7)")


def growth(tables):
    test = synthetic(200_000, seed=1)
    small, large = (
        apart(f"{n:,} rows", synthetic, n, jobs=2, test=test) for n in (50_000, 500_000)
    )
    with threadpool_limits(1):
        peer = HistGradientBoostingClassifier(random_state=0).fit(*synthetic(500_000))
        print(f"HistGradientBoosting on 500,000 rows: error {1 - peer.score(*test):.4f}")
    print(f"Ten times the rows: {large['cpu'] / small['cpu']:.1f}x the CPU time (target 12)")


def parquet_file(path, rows):
    X, y = synthetic(rows)
    pl.DataFrame({f"x{at}": X[:, at] for at in range(30)} | {"target": y}).write_parquet(path)


def watched(*arguments):
    """Runs the command on a terminal: its result, its use of resources, and when its bar moved."""
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "riskpath", *map(str, arguments), "--json"]
    moves = {"start": time.perf_counter()}
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            command, stdout=output, stderr=terminal, env=os.environ | {"TERM": "xterm"}
        )
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other end has closed
            while drawn := os.read(screen, 1 << 16):
                for share in re.findall(rb"\d+\.\d%", drawn):
                    moves.setdefault(share, time.perf_counter())
        os.close(screen)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"This failed: {' '.join(command)}")
        output.seek(0)
        return json.load(output), usage, np.array([*moves.values(), time.perf_counter()])


def parquet(tables):
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.parquet")
        for rows in (500_000, 5_000_000):
            # A child's peak counts what its parent held when it was forked.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(parquet_file, file, rows).result()
            result, usage, moves = watched("select", file, "--target", "target", "--jobs", 2)
            seconds.append(usage.ru_utime + usage.ru_stime)
            print(
                f"{rows:9,} rows: cpu {seconds[-1]:.0f}  wall {np.ptp(moves):.0f}  "
                f"GB {gigabytes(usage):.2f}  bound {result['certificate']['upper']:.4f}  "
                f"the bar moved {len(moves) - 2} times, and stood for at most "
                f"{np.diff(moves).max() / np.ptp(moves):.1%} of the run",
                flush=True,
            )
    print(f"Ten times the rows: {seconds[1] / seconds[0]:.1f}x the CPU time (target 12)")


def shapes(tables):
    apart("200 x 20,000", wide, jobs=2)
    apart("10,000 values", many_valued, jobs=2)


PARTS = {
    "tables": full_tables,
    "jobs": two_jobs,
    "growth": growth,
    "parquet": parquet,
    "shapes": shapes,
}


def main():
    parser = table_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](find_tables(arguments))


if __name__ == "__main__":
    main()
