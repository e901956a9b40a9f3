import json
import pickle
from unittest import mock

import numpy as np
import pytest

import riskpath as rp
from riskpath._results.json_values import as_json
from riskpath._select import diagnostics as gathering
from tests.samples import slope_and_step


@pytest.fixture(scope="module")
def blended():
    return rp.select(*slope_and_step(400), families=["tree", "linear"], blend=True)


def test_a_record_survives_json_unchanged(blended):
    for values in (blended.to_dict(), blended.model._trained.selection):
        assert json.loads(json.dumps(values, allow_nan=False)) == values
    assert sum(member["weight"] for member in blended.params["members"]) == pytest.approx(1)


def test_changing_the_values_leaves_the_record_alone(blended):
    before = json.dumps(blended.to_dict())
    blended.to_dict()["best_single"]["params"].clear()
    blended.params["members"][0]["params"].clear()
    blended.paths["tree"].params[0].clear()
    assert json.dumps(blended.to_dict()) == before


def test_a_pickled_selection_has_its_record_but_no_table(blended):
    copy = pickle.loads(pickle.dumps(blended))
    assert str(copy) == str(blended) and copy.to_dict() == blended.to_dict()
    with pytest.raises(rp.RiskPathError, match="no training rows"):
        copy.forecast()


def test_an_array_is_refused():
    with pytest.raises(TypeError, match="ndarray"):
        as_json({"rows": np.zeros(3)})


def test_diagnostics_wait_until_they_are_read(monkeypatch):
    X, y = slope_and_step(100)
    expected = rp.select(X, y, families="linear").to_dict()["diagnostics"]
    looks = mock.Mock(wraps=gathering.reliance)
    monkeypatch.setattr(gathering, "reliance", looks)
    chosen = rp.select(X, y, families="linear")
    chosen.model.predict(X)
    assert looks.call_count == 0
    X[:], y[:] = 0, 0
    assert chosen.to_dict()["diagnostics"] == expected
    assert pickle.loads(pickle.dumps(chosen)).to_dict()["diagnostics"] == expected
    assert looks.call_count == 1
