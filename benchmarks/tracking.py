"""Requirements that track, beside adaptive conformal inference and MAPIE (`pip install mapie`).

The folder is as for `benchmarks.timed`. The future is served in 60 batches, each labelled before
the next. The requirement is 90% coverage for values and 90% recall for classes, and its price is
the interval score or the share of false alarms. The peers wrap default LightGBM, fitted on 80% of
the past. Prices are relative to those of adaptive conformal inference (ACI).
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from mapie.regression import TimeSeriesRegressor
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

import riskpath as rp
from benchmarks.timed import peer_scores, read

MISS, BATCHES, STEP = 0.1, 60, 0.005


def ours(model, X, y, batches):
    watch = rp.Monitor.of(model)
    for rows in batches:
        new = X.iloc[rows]
        yield watch.model.predict(new) if y.dtype == bool else watch.model.predict_interval(new)
        watch.observe(new, y[rows])


def adaptive(said, y, start, batches):
    """Gibbs and Candès (2021), over a moving window of scores."""
    scores, counts = (-said, y) if y.dtype == bool else (abs(y - said), np.ones(len(y), bool))
    window, level = counts[start : batches[0][0]].sum(), MISS
    for rows in batches:
        recent = scores[start : rows[0]][counts[start : rows[0]]][-window:]
        cut = np.quantile(recent, np.clip(1 - level, 0, 1))
        yield scores[rows] <= cut if y.dtype == bool else (said[rows] - cut, said[rows] + cut)
        level += STEP * np.sum(MISS - (scores[rows] > cut)[counts[rows]])


def by_mapie(method, said, y, start, batches):
    """Its only column is the prediction, which a fitted identity passes on."""
    X, known = said[:, None], slice(start, batches[0][0])
    identity = LinearRegression().fit([[0], [1]], [0, 1])
    mapie = TimeSeriesRegressor(identity, method=method, cv="prefit").fit(X[known], y[known])
    for rows in batches:
        ends = mapie.predict(X[rows], confidence_level=1 - MISS, allow_infinite_bounds=True)[1]
        # An unbounded end would make the price infinite, so it gets the range seen so far.
        seen = y[: rows[0]]
        yield np.nan_to_num(ends[:, :, 0].T, neginf=seen.min(), posinf=seen.max())
        if method == "aci":
            mapie.adapt_conformal_inference(X[rows], y[rows], gamma=STEP)
        mapie.update(X[rows], y[rows])


def judged(batches_of_answers, y):
    answers = np.concatenate(list(batches_of_answers), axis=-1)
    if y.dtype == bool:
        met, price = answers[y], answers[~y].mean()
    else:
        low, high = answers
        beyond = np.maximum(low - y, 0) + np.maximum(y - high, 0)
        met, price = beyond == 0, np.mean(high - low + 2 / MISS * beyond)
    sixth = min(part.mean() for part in np.array_split(met, 6))
    return {"met": met.mean(), "worst sixth": sixth, "price": price}


def selected(X, y, past, options):
    require = "recall>=0.9" if y.dtype == bool else "coverage>=0.9"
    return rp.select(X[:past], y[:past], time="time", require=require, **options).model


def figures(model, X, y, past):
    batches, start = np.array_split(np.arange(past, len(y)), BATCHES), int(0.8 * past)
    said = peer_scores(X, y, start)
    methods = {"riskpath": ours(model, X, y, batches), "ACI": adaptive(said, y, start, batches)}
    if y.dtype != bool:
        for method in ("enbpi", "aci"):
            methods[f"MAPIE {method}"] = by_mapie(method, said, y, start, batches)
    found = pd.DataFrame({name: judged(each, y[past:]) for name, each in methods.items()}).T
    return found.assign(price=found["price"] / found["price"]["ACI"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    tables = {}
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for path in sorted(parser.parse_args().folder.glob("*.csv.gz")):
            X, y, past, options = read(path)
            tables[path.name.split(".")[0]] = figures(selected(X, y, past, options), X, y, past)
    print(pd.concat(tables).round(3).to_string())


if __name__ == "__main__":
    main()
