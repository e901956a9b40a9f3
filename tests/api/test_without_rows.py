"""What a model file holds of its training rows, by default and with store_rows."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import riskpath as rp
from riskpath._core.dataset import Dataset, Shape, TextSpan
from riskpath._model.predictors.text import Ngrams, Vocabulary
from riskpath.families import Sweep
from riskpath.families._catalogue import default_families
from riskpath.families._derived_features import TargetMeans
from tests.command import run
from tests.samples import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def holds_rows(selection):
    return any(part.holds_training_rows for part in selection.model._trained.predictor.walk())


def rings(rows=200):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    return X, np.exp(-np.square(X).sum(axis=1) / 4)


def test_only_a_named_family_or_the_option_stores_rows():
    usual = rp.select(*rings(), effort="quick")
    assert usual.to_dict()["best_single"]["family"] == "kernel-ridge" and not holds_rows(usual)
    assert not {"family-skipped", "holds-training-rows"} & {note.code for note in usual.notes}
    assert holds_rows(rp.select(*rings(), effort="quick", store_rows=True))
    assert holds_rows(rp.select(*rings(), effort="quick", families="kernel-ridge"))


@pytest.mark.parametrize("effort", ["quick", "normal", "thorough"])
def test_no_default_family_stores_rows(effort):
    for rows in (50, 2000, 50_000):
        families = default_families(Shape(rows, np.zeros(3, int), 2, 3), effort)
        assert not any(family._holds_rows for family in families)


def test_no_training_value_can_be_read_from_a_default_kernel_model(tmp_path):
    X, y = rings(60)
    family = rp.families.KernelRidge(synthetic=True)
    rp.select(X, y, families=family, effort="quick").model.save(tmp_path / "m")
    members = contents(tmp_path / "m")
    arrays = {name: np.load(io.BytesIO(v)) for name, v in members.items() if name.endswith(".npy")}
    scaler = "predictor.basis.inputs.standardizer"
    scores = (X - arrays[f"{scaler}.centres.npy"]) * arrays[f"{scaler}.scales.npy"]
    stored = np.concatenate([each.ravel() for each in arrays.values()])
    assert np.abs(stored[:, None] - np.r_[X.ravel(), scores.ravel(), y]).min() > 1e-10
    ends = arrays["profile.cuts.npy"][:, [0, -1]]
    np.testing.assert_array_equal(ends, ends.round(1))


@pytest.mark.parametrize("family", ["tree", "linear", "forest", "boosting(symmetric=false)"])
def test_a_category_of_one_row_is_not_kept_and_counts_as_unseen(family, tmp_path):
    towns = ["Ely", "Rye", "Diss"] * 40 + [f"Hamlet{at}" for at in range(40)]
    X, y = pd.DataFrame({"town": towns}), np.r_[np.tile([0.0, 1, 2], 40), np.full(40, 9.0)]
    rp.select(X, y, families=family, task="regression", certify=False).model.save(tmp_path / "m")
    assert b"Hamlet" not in contents(tmp_path / "m")["model.json"]
    predicted = rp.load(tmp_path / "m").predict({"town": ["Hamlet3", "Elsewhere", "Rye"]})
    assert predicted[0] == predicted[1]
    np.testing.assert_allclose(predicted, [9, 9, 1], atol=0.5)


def test_target_means_keep_no_cell_of_one_row():
    codes = np.r_[np.arange(20), np.arange(10)][:, None] * 1.0
    data = Dataset(codes, np.arange(30.0), np.array([20]), 0, 1)
    lookup, _ = TargetMeans(data, np.random.default_rng(0)).lookup([0])
    assert len(lookup.keys) == 10 and not lookup.read(codes[10:20]).any()


def test_a_vocabulary_keeps_no_part_of_a_word_that_one_row_holds():
    def pieces(first):
        ngrams = Ngrams.of([first, "the cat", "the cat"])
        return Vocabulary.fit(TextSpan(0, 1, 9), ngrams, 1000).pieces.hashes

    np.testing.assert_array_equal(pieces("zyxwv zyxwvu"), pieces(""))


def test_the_file_holds_no_rows_hashes_ranges_or_quoted_cells(tmp_path):
    X, y = mixed_frame("regression")
    X["age"] = X["age"].astype(str)
    X.loc[::120, "age"] = "ask Ada"
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--target", "y", "--effort", "quick", "--no-forecast", "--jobs", "1", "--json"]
    done = run("select", "t.csv", *flags, "--no-store-rows", "--out", "out", folder=tmp_path)
    result = json.loads(done.out)
    assert "family-skipped" not in [note["code"] for note in result["notes"]]
    assert "ask Ada" in done.out

    members = contents(tmp_path / "out/model.riskpath")
    assert all(name.startswith(("predictor", "model.json")) for name in members)
    assert b"ask Ada" not in members["model.json"]
    assert rp.load(tmp_path / "out/model.riskpath").certificate.to_dict() == result["certificate"]


def test_it_changes_no_prediction_and_the_refit_is_as_bare():
    X, y = mixed_frame("binary")
    usual = rp.select(X, y, families="linear")
    bare = rp.select(X, y, families="linear", store_rows=False, refit=True)
    np.testing.assert_array_equal(usual.model.predict_proba(X), bare.model.predict_proba(X))
    assert bare.certificate == usual.certificate
    assert bare.refit._trained.fingerprints is bare.refit._trained.profile is None


def test_certify_and_monitor_say_that_they_cannot_recognise_training_rows():
    X, y = mixed_frame("binary")
    model = rp.select(X, y, families="linear", store_rows=False).model
    with pytest.warns(UserWarning, match="no-fingerprints"):
        rp.certify(model, X, y)
    with pytest.warns(UserWarning, match="no-fingerprints"):
        rp.Monitor.of(model).observe(X, y)


@pytest.mark.parametrize("family", ["neighbors", "svm", Sweep(Ridge(), "alpha", [1])])
def test_a_named_family_that_may_hold_rows_is_refused(family):
    with pytest.raises(rp.RiskPathError, match="can contain training rows"):
        rp.select(*mixed_frame("regression"), families=["auto", family], store_rows=False)
