"""The additive family against the explainable boosting machine (EBM), on TabArena's rows.

`benchmarks.arena` describes the folder. Errors are compared with the EBM's published ones. Timing
the EBM itself, on the tables named by --time, needs `pip install interpret-core`.
"""

import argparse
import warnings
from pathlib import Path

import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import riskpath as rp
from benchmarks.arena import LOSS_OF, error_of
from benchmarks.timing import timed


def compare(table, published, times_ebm):
    is_test, y = table.pop("test") == 1, table.pop("target")
    task = "regression" if published["problem"] == "regression" else "classification"
    options = {"task": task, "loss": LOSS_OF[published["problem"]], "certify": False, "n_jobs": 1}
    training = table[~is_test], y[~is_test]
    chosen, seconds = timed(rp.select, *training, families="additive", **options)
    found = {
        "error / EBM's": error_of(chosen.model, table[is_test], y[is_test]) / published["error"],
        "terms": chosen.params["terms"],
        "seconds": seconds,
    }
    if times_ebm:
        from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

        ebm = (
            ExplainableBoostingClassifier if chosen.model.classes else ExplainableBoostingRegressor
        )
        found["EBM's seconds"] = timed(ebm(n_jobs=1).fit, *training)[1]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--time", nargs="*", default=[], metavar="TABLE")
    arguments = parser.parse_args()
    published = pd.read_csv(arguments.folder / "published.csv").query("method == 'EBM (default)'")
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        rows = {
            name: compare(
                pd.read_csv(arguments.folder / f"{name}.csv.gz"), each, name in arguments.time
            )
            for name, each in published.set_index("table").iterrows()
        }
    found = pd.DataFrame(rows).T
    print(found.round(3).to_string())
    print(f"Geometric mean of the error ratios: {stats.gmean(found.iloc[:, 0]):.3f}")


if __name__ == "__main__":
    main()
