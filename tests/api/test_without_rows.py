"""store_rows=False: what leaves the model, and what still works."""

import json
import zipfile

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import riskpath as rp
from riskpath.families import Sweep
from tests.command import run
from tests.samples import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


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
