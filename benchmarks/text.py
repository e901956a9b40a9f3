"""`select` on tables with free text, against TF-IDF and a linear model from scikit-learn.

Both train on the same rows and are scored on the same others, by the error rate or the RMSE. The
baseline has word 1- and 2-grams and character 2- to 5-grams of each text, and the other columns
standardised or one-hot. It gets the best of three penalties on the scored rows, which favours it.
"""

import argparse
import statistics
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import riskpath as rp
from benchmarks.timing import timed

SCORED_ROWS = 4000
MOST_CLASSES = 20


def baseline_losses(X, y, new, truth, is_regression):
    numbers = list(X.select_dtypes("number"))
    others = [name for name in X if name not in numbers]
    X, new = (rows.fillna(dict.fromkeys(others, "")) for rows in (X, new))
    texts = [name for name in others if X[name].nunique() > len(X) / 5]
    encoder = make_column_transformer(
        *((TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), name) for name in texts),
        *(
            (
                TfidfVectorizer(
                    analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True
                ),
                name,
            )
            for name in texts
        ),
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), [name for name in others if name not in texts]),
    )
    seen, unseen = encoder.fit_transform(X), encoder.transform(new)
    if is_regression:
        models = [Ridge(alpha) for alpha in (10, 3, 1)]
    else:
        models = [LogisticRegression(C=C, max_iter=300) for C in (1, 5, 25)]
    return [loss(model.fit(seen, y).predict(unseen), truth, is_regression) for model in models]


def loss(predicted, truth, is_regression):
    return (
        np.sqrt(np.mean((predicted - truth) ** 2)) if is_regression else np.mean(predicted != truth)
    )


def split(path, target, rows):
    frame = pd.read_csv(path).dropna(subset=target).sample(frac=1, random_state=0)
    y = frame.pop(target).to_numpy()
    scored = min(SCORED_ROWS, len(y) // 3)
    is_regression = y.dtype.kind in "if" and len(np.unique(y)) > MOST_CLASSES
    trained = slice(scored, scored + rows)
    return frame[trained], y[trained], frame[:scored], y[:scored], is_regression


def compare(path, target, rows):
    """Prints one line of the table, and returns the ratio of the losses."""
    X, y, new, truth, is_regression = parts = split(path, target, rows)
    losses, their_time = timed(baseline_losses, *parts)
    task = "regression" if is_regression else "classification"
    chosen, our_time = timed(rp.select, X, y, task=task, certify=False)
    predicted, predicting = timed(chosen.model.predict, new)
    with tempfile.TemporaryDirectory() as folder:
        chosen.model.save(file := Path(folder, "model"))
        size = file.stat().st_size
    ours, theirs = loss(predicted, truth, is_regression), min(losses)
    cells = (
        *(path.stem, f"{len(y):,}", f"{theirs:.3f}", f"{ours:.3f}", f"{chosen.estimate:.3f}"),
        *(f"{our_time / their_time:.1f}", f"{len(new) / predicting:,.0f}", f"{size / 1e6:.1f}"),
    )
    print("|", " | ".join(cells), "|", flush=True)
    return ours / theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="CSV files")
    parser.add_argument("--target", default="y", help="the column to predict")
    parser.add_argument("--rows", nargs="+", type=int, default=[300, 3000], help="to train on")
    given = parser.parse_args()
    print("| Table | Rows | Baseline | riskpath | Its estimate | CPU ratio | Rows a second | MB |")
    print("|---" * 8 + "|")
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        ratios = [compare(path, given.target, rows) for path in given.tables for rows in given.rows]
    print(f"\nLoss over the baseline's: geometric mean {statistics.geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
