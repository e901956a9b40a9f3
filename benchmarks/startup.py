"""The first run, later runs and one prediction, as whole processes, in CPU seconds.

Each run of ours stands between two of its yardstick, since a machine's speed drifts.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

GRID_SEARCH = """
import matplotlib.pyplot
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV

table = pd.read_csv("tumours.csv")
search = GridSearchCV(RandomForestClassifier(random_state=0), {"max_depth": [4, None]})
search.fit(table.drop(columns="diagnosis"), table["diagnosis"])
"""
SELECT = "-m riskpath select tumours.csv --target diagnosis --jobs 1 --out"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


def process_seconds(arguments, folder, cache):
    """`cache` names a folder of compiled kernels, which is empty until it is used."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | ONE_THREAD | {"NUMBA_CACHE_DIR": str(folder / cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(name, command, yardstick, folder, caches, target):
    theirs, ours = [process_seconds(yardstick, folder, "none")], []
    for cache in caches:
        ours.append(process_seconds(command.split(), folder, cache))
        theirs.append(process_seconds(yardstick, folder, "none"))
    ratios = [2 * own / (theirs[at] + theirs[at + 1]) for at, own in enumerate(ours)]
    print(
        f"{name:16} {statistics.median(ours):6.2f} s, {statistics.median(ratios):.2f}x "
        f"the yardstick (from {min(ratios):.2f} to {max(ratios):.2f}; target {target})",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    search, imports = ["-c", GRID_SEARCH], ["-c", "import numpy, polars"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        process_seconds([Path(__file__).parents[1] / "examples/export_table.py"], folder, "none")
        lines = (folder / "new.csv").read_text().splitlines(keepends=True)
        (folder / "one.csv").write_text("".join(lines[:2]))
        # Python's own bytecode, which pip writes on installing.
        process_seconds(["-m", "compileall", Path(__file__).parents[1] / "src"], folder, "none")

        fresh = [f"cache-{run}" for run in range(runs)]
        compare("first run", f"{SELECT} default", search, folder, fresh, 2.5)
        compare("later runs", f"{SELECT} default", search, folder, fresh, 1)
        for family in ("linear", "tree"):
            command = f"{SELECT} {family} --family {family} --no-forecast"
            process_seconds(command.split(), folder, fresh[0])
        for model in ("default", "linear", "tree"):
            command = f"-m riskpath predict {model}/model.riskpath one.csv"
            compare(f"predict, {model}", command, imports, folder, ["none"] * 3 * runs, 2)
        print(f"Kernels that predict compiled: {len(list(folder.glob('none/**/*.nbc')))}")


if __name__ == "__main__":
    main()
