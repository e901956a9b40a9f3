"""The network that `effort="thorough"` puts on top of a blend."""

import numpy as np
import pytest

import riskpath as rp
from riskpath._select import blending as second_layer

MEMBERS = {"families": ["linear", rp.families.Tree(levels=[4])], "blend": True, "n_jobs": 1}


@pytest.fixture(autouse=True)
def small_network(monkeypatch):
    monkeypatch.setattr(second_layer, "_NETWORK", rp.families.MLP(units=16, folds=2))
    monkeypatch.setattr(second_layer, "_FEWEST_ROWS", 500)


def two_regimes(rows, classes, seed=0):
    """A slope on one side of a step, which no fixed weights of a line and a small tree can fit."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    values = np.where(X[:, 0] > 0, X[:, 1] + X[:, 2], 2) + rng.normal(0, 0.1, rows)
    return X, np.digitize(values, [1, -1][: classes - 1]) if classes else values


def loss(model, X, y):
    if not model.classes:
        return np.mean(np.square(model.predict(X) - y))
    return -np.mean(np.log(model.predict_proba(X)[np.arange(len(y)), y]))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_it_beats_the_plain_blend_and_survives_saving_and_refitting(classes, tmp_path):
    table, (X, y) = two_regimes(1200, classes), two_regimes(2000, classes, seed=1)
    plain = rp.select(*table, **MEMBERS)
    stacked = rp.select(*table, **MEMBERS, effort="thorough", refit=True)
    assert plain.to_dict()["params"]["second_layer"] == 0
    assert stacked.to_dict()["params"]["second_layer"] > 0.25
    assert loss(stacked.model, X, y) < 0.95 * loss(plain.model, X, y)
    assert loss(stacked.refit, X, y) < 0.95 * loss(plain.model, X, y)

    stacked.model.save(tmp_path / "model")
    assert loss(rp.load(tmp_path / "model"), X, y) == loss(stacked.model, X, y)


def test_few_rows_get_none():
    chosen = rp.select(*two_regimes(400, 0), **MEMBERS, effort="thorough")
    assert chosen.to_dict()["params"]["second_layer"] == 0
