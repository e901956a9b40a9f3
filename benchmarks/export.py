"""One row through the default model's ONNX file, against default LightGBM on a frame of one row.

Both are fitted on a table's training rows, and answer its test rows on one thread. Times are the
medians of CPU time. FOLDER is as for `benchmarks.arena`.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import lightgbm
import pandas as pd

import riskpath as rp

ROWS = 100


def median_seconds(answer, requests):
    seconds = []
    for request in requests:
        start = time.thread_time()
        answer(request)
        seconds.append(time.thread_time() - start)
    return statistics.median(seconds)


def onnx_seconds(path, frame):
    import onnxruntime  # after the export, which turns its telemetry off

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    columns = {
        each.name: frame[each.name].astype(object).fillna("").map(str).to_numpy(object)
        if each.type == "tensor(string)"
        else frame[each.name].to_numpy(float)
        for each in session.get_inputs()
    }
    rows = [{name: cells[[row]] for name, cells in columns.items()} for row in range(ROWS)]
    return median_seconds(lambda row: session.run(None, row), rows)


def lightgbm_seconds(frame, y, is_test, is_classes):
    words = [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
    frame = frame.astype(dict.fromkeys(words, "category"))
    frame.columns = [f"column_{at}" for at in range(frame.shape[1])]
    kind = lightgbm.LGBMClassifier if is_classes else lightgbm.LGBMRegressor
    peer = kind(n_jobs=1, verbose=-1).fit(frame[~is_test], y[~is_test])
    return median_seconds(peer.predict, [frame[is_test][row : row + 1] for row in range(ROWS)])


def ratio(path, task):
    frame = pd.read_csv(path)
    y, is_test = frame.pop("target"), frame.pop("test") == 1
    model = rp.select(frame[~is_test], y[~is_test], task=task, independent=True).model
    with tempfile.TemporaryDirectory() as folder:
        model.export(file := Path(folder, "model.onnx"))
        ours, size = onnx_seconds(file, frame[is_test]), file.stat().st_size
    theirs = lightgbm_seconds(frame, y, is_test, bool(model.classes))
    print(
        f"{path.name.split('.')[0]:45} {size / 1e6:4.0f} MB  ONNX {1000 * ours:5.2f} ms / "
        f"LightGBM {1000 * theirs:5.2f} ms = {ours / theirs:.2f}",
        flush=True,
    )
    return ours / theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    problems = pd.read_csv(arguments.folder / "published.csv").groupby("table").problem.first()
    ratios = [
        ratio(
            arguments.folder / f"{name}.csv.gz",
            "regression" if problems[name] == "regression" else "classification",
        )
        for name in arguments.only or problems.index
    ]
    print(
        f"Median {statistics.median(ratios):.2f} of LightGBM's time "
        f"(from {min(ratios):.2f} to {max(ratios):.2f}; target 0.5)"
    )


if __name__ == "__main__":
    main()
