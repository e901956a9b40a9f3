"""Replace or keep: the new model against an old one, on sealed rows that neither has seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from riskpath._api import select as flow
from riskpath._certify.sealed import rival
from riskpath._model.model import Model

LINEAR = {"families": rp.families.Linear(levels=[0.01]), "rule": "holdout"}
MEMORY = {"families": rp.families.Neighbors(levels=[1]), "rule": "holdout"}


def table(rows, seed=0, noise=0.5):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return X, np.where(X.a + X.b + noise * rng.normal(size=rows) > 0, "yes", "no")


def first_line(selection):
    return selection.summary().splitlines()[0].split(maxsplit=1)[1]


def test_the_first_line_says_which_to_use(tmp_path):
    X, y = table(2000)
    good, poor = (rp.select(each[:400], y[:400], **LINEAR).model for each in (X, X[["a"]]))
    poor.save(tmp_path / "old.riskpath")
    better = rp.select(X, y, against=tmp_path / "old.riskpath", **LINEAR)
    assert first_line(better) == "Use the new model." and better.comparison.upper < 0
    assert better.to_dict()["comparison"]["better"] == "first"
    assert "Use the new model." in better._repr_html_()
    assert better.certificate == rp.select(X, y, **LINEAR).certificate
    assert first_line(rp.select(X, y, against=good, **MEMORY)) == "Keep the old model."
    assert "cannot tell" in first_line(rp.select(X, y, against=good, **LINEAR))


def test_the_old_models_training_rows_would_flatter_it(monkeypatch):
    X, y = table(900, noise=100)
    old = rp.select(X, y, random_state=1, **MEMORY)
    new = rp.select(X[::-1], y[::-1], against=old.model, **LINEAR)
    fresh = np.intersect1d(old.sealed_rows, 899 - new.sealed_rows)
    found = new.comparison
    assert (found.n, found.left_out) == (len(fresh), len(new.sealed_rows) - len(fresh))
    assert found.second == pytest.approx(np.mean(old.model.predict(X.iloc[fresh]) != y[fresh]))
    assert found.lower < 0 < found.upper
    monkeypatch.setattr(rival, "_seen", lambda old, hashes, *rest: np.zeros(len(hashes), bool))
    assert rp.select(X[::-1], y[::-1], against=old.model, **LINEAR).comparison.better == "second"


def test_rows_that_set_a_threshold_are_left_out_and_a_requirement_comes_first():
    X, y = table(1200)
    required = {"require": "recall>=0.9", **LINEAR}
    old = rp.select(X[:600], y[:600], **required).model
    new = rp.select(X, y, against=old, **LINEAR)
    assert new.comparison.n == np.sum(new.sealed_rows >= 600)
    assert "only the old model is proved" in " ".join(new.summary().split())
    in_each = {"by": "g", "require": "recall>=0.8 in each subgroup", **LINEAR}
    fairer = rp.select(X.assign(g=np.arange(1200) % 2), y, against=old, **in_each)
    assert first_line(fairer) == "Use the new model."
    same = rp.select(X[:600], y[:600], against=old, **required)
    assert same.comparison.n == 0 and "cannot tell" in first_line(same)
    stricter = rp.select(X, y, against=old, require="recall>=0.97", **LINEAR)
    assert first_line(stricter) == "Use the new model." and "Only that one" in stricter.summary()
    paid, unpaid = (each.comparison for each in (rp.select(X, y, against=old, **required), new))
    assert paid.upper - paid.lower > 1.3 * (unpaid.upper - unpaid.lower)


def test_coarse_rows_are_told_by_their_places():
    X, y = table(1500)
    X = X.round()
    old = rp.select(X[:600], y[:600], random_state=1, **LINEAR)
    new = rp.select(X, y, against=old.model, **LINEAR)
    fresh = np.isin(new.sealed_rows, old.sealed_rows) | (new.sealed_rows >= 600)
    assert fresh.sum() - 3 <= new.comparison.n <= fresh.sum()
    with pytest.raises(rp.RiskPathError, match="cannot be told"):
        rp.select(X[::-1], y[::-1], against=old.model, **LINEAR)


def test_old_models_without_full_fingerprints():
    X, y = table(900)
    bare = rp.select(X[:300], y[:300], store_rows=False, **LINEAR).model
    with pytest.raises(rp.RiskPathError, match="keeps no fingerprints"):
        rp.select(X, y, against=bare, **LINEAR)
    assert rp.select(X[300:], y[300:], against=bare, independent=True, **LINEAR).comparison.doubts

    trained = rp.select(X[:300], y[:300], random_state=1, **LINEAR).model._trained
    known = trained.fingerprints
    some = {name: getattr(known, name)[:40] for name in ("hashes", "counts", "rare")}
    sampled = Model(replace(trained, fingerprints=replace(known, is_sample=True, **some)))
    new = rp.select(X, y, against=sampled, **LINEAR)
    assert new.comparison.n == np.sum(new.sealed_rows >= 300)
    with pytest.raises(rp.RiskPathError, match="cannot recognise them all"):
        rp.select(X[100:], y[100:], against=sampled, **LINEAR)


def test_a_group_that_the_old_model_saw_is_left_out_whole():
    X, y = table(1200)
    groups = np.arange(1200) % 400
    is_old = (groups < 200) & (np.arange(1200) < 800)
    old = rp.select(X[is_old], y[is_old], groups=groups[is_old], random_state=1, **LINEAR)
    new = rp.select(X, y, groups=groups, against=old.model, **LINEAR)
    unseen = {*groups[is_old][old.sealed_rows], *range(200, 400)}
    assert new.comparison.n == len(unseen & set(groups[new.sealed_rows]))


@pytest.mark.parametrize("loss", ["auc", "f1", "balanced-error", "log-loss", "squared"])
def test_each_kind_of_loss_is_compared(loss):
    X, y = table(1500)
    y = X.a + X.b if loss == "squared" else y
    old = rp.select(X[["a"]][:300], y[:300], **LINEAR).model
    options = {"loss": loss, "weights": 1 + np.arange(1500) % 2, **LINEAR}
    assert rp.select(X, y, against=old, **options).comparison.better == "first"


def test_a_bad_old_model_is_an_error_before_any_fitting(monkeypatch):
    X, y = table(300)
    old = rp.select(X, y, **LINEAR).model
    monkeypatch.setattr(flow, "search", None)
    for message, (inputs, target), options in [
        ("riskpath model", (X, y), {"against": object()}),
        ("missing.riskpath", (X, y), {"against": "missing.riskpath"}),
        ("is for classification", (X, X.a + X.b), {}),
        ("classes are", (X, np.where(y == "yes", "cat", "dog")), {}),
        ("cannot read this table", (X[["a"]], y), {}),
        ("cannot go with", (X, y), {"certify": False}),
    ]:
        with pytest.raises(rp.RiskPathError, match=message):
            rp.select(inputs, target, **{"against": old} | options)
