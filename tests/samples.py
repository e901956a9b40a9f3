"""Seeded tables for the tests."""

import numpy as np
import pandas as pd

from riskpath._core.dataset import Dataset
from riskpath._core.family import Fit
from riskpath._engine.fitting import fit_path as fit_in_engine

TASKS = {"binary": 2, "multiclass": 4, "regression": 0}


def mixed_frame(task, rows=240, seed=0):
    """Numbers, categories and missing values, with a target that depends on all three."""
    rng = np.random.default_rng(seed)
    size, age = rng.normal(size=rows), rng.integers(18, 80, rows)
    colour = rng.choice(["red", "green", "blue", "grey"], rows)
    signal = 1.5 * size + (age - 50) / 20 + 2.0 * np.isin(colour, ["red", "blue"])
    signal += 0.3 * rng.normal(size=rows)
    frame = pd.DataFrame({"size": size, "age": age, "colour": colour, "noise": rng.random(rows)})
    frame.loc[rng.random(rows) < 0.05, "size"] = np.nan
    frame.loc[rng.random(rows) < 0.05, "colour"] = None
    if task == "regression":
        return frame, 100 + 10 * signal
    if task == "binary":
        return frame, np.where(signal > 1, "yes", "no")
    return frame, np.array(["a", "b", "c", "d"])[np.digitize(signal, [-0.5, 1, 2.5])]


def dated_frame(rows, start="2020-01-01", seed=0):
    """Three years of dates, labelled by whether they fall on a weekend."""
    rng = np.random.default_rng(seed)
    day = pd.Timestamp(start) + pd.to_timedelta(rng.integers(1100, size=rows), "D")
    frame = pd.DataFrame({"day": day, "size": rng.random(rows).round(3)})
    return frame, np.where(day.day_of_week >= 5, "closed", "open")


def slope_and_step(rows, seed=0):
    """Values that a blend of a plane and a tree fits better than either."""
    X = np.random.default_rng(seed).normal(size=(rows, 6))
    return pd.DataFrame(X).add_prefix("x"), X.sum(axis=1) + 6 * (np.abs(X[:, 0]) > 1)


def numeric_data(classes, rows=200, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, columns)) * rng.uniform(0.5, 20, columns) + 3
    scaled = (features - features.mean(0)) / features.std(0)
    signal = scaled[:, 0] + np.sin(2 * scaled[:, -1]) + 0.5 * rng.normal(size=rows)
    return dataset(features, _targets(signal, classes), classes)


def mixed_data(classes, rows=200, seed=0):
    rng = np.random.default_rng(seed)
    features = np.column_stack(
        [
            rng.normal(size=rows),
            rng.integers(0, 5, rows),
            rng.integers(0, 4, rows),
            rng.exponential(size=rows) * (rng.random(rows) < 0.3),
        ]
    )
    signal = features[:, 0] + 1.5 * (features[:, 1] % 2) + 0.5 * rng.normal(size=rows)
    features[rng.random(features.shape) < [0.1, 0.1, 0, 0.05]] = np.nan
    return dataset(features, _targets(signal, classes), classes, categories=[0, 5, 0, 0])


def dataset(features, targets, classes, categories=None):
    features = np.ascontiguousarray(features, dtype=float)
    columns = features.shape[1]
    categories = np.zeros(columns, np.int64) if categories is None else np.array(categories)
    targets = np.asarray(targets, np.int64 if classes else float)
    return Dataset(features, targets, categories, classes, columns)


def fit_path(family, data, rows=None):
    levels, rng = family._plan(data.shape), np.random.default_rng(0)
    return fit_in_engine(family, Fit(data, rows, levels, family._prepare(data), rng))


def standardized(train, test):
    mean, deviation = train.mean(0), train.std(0)
    return (train - mean) / deviation, (test - mean) / deviation


def _targets(signal, classes):
    if not classes:
        return signal
    return np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes))


_MOODS = (
    "awful broken late плохо 糟糕",
    "plain usual okay средне 一般",
    "great lovely quick отлично 满意",
    "superb perfect wow чудо 完美",
)
_FILLERS = [
    "the",
    "parcel",
    "box",
    "order",
    "was",
    "and",
    "it",
    "came",
    "really",
    "quite",
    "again",
    "today",
    "with",
    "my",
    "café's",
    "包裹",
]


def reviews(task, rows, seed=0):
    """Short texts in three scripts, whose mood tells the target, beside a price that moves it."""
    rng = np.random.default_rng(seed)
    moods, prices = rng.integers(TASKS[task] or 3, size=rows), rng.normal(size=rows).round(2)
    texts = [
        " ".join(rng.permutation([*rng.choice(_FILLERS, 6), *rng.choice(_MOODS[mood].split(), 2)]))
        + rng.choice(["", "!", "."])
        for mood in moods
    ]
    frame = pd.DataFrame({"review": texts, "price": prices})
    return frame, np.array(["low", "fair", "high", "top"])[moods] if TASKS[
        task
    ] else moods + prices / 2
