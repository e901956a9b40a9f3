"""Inputs and targets that lie far outside the other values."""

import numpy as np
import pytest

import riskpath as rp
from riskpath._checks.values import tamed
from tests.samples import dataset


def line(rows=200):
    rng = np.random.default_rng(0)
    X = rng.random((rows, 2))
    return X, 3 * X[:, 0] + 0.1 * rng.normal(size=rows)


def test_a_wild_input_is_limited_and_named_after_saving(tmp_path):
    rp.select(*line(), families="linear").model.save(tmp_path / "m")
    model = rp.load(tmp_path / "m")
    with pytest.warns(UserWarning, match="999999.*in row 2.*out-of-range"):
        predicted = model.predict(np.array([[4, 0.5], [999999, 0.5], [-1e30, 0.5]]))
    np.testing.assert_allclose(predicted[:2], [12, 18], rtol=0.05)
    assert predicted[2] > -16 and model.notes(np.array([[4, 0.5]])) == []


def test_a_model_certified_on_its_training_rows_limits_no_input():
    X, y = line()
    model = rp.select(X, y > 1.5, certify="all-rows").model
    assert all(feature.limits is None for feature in model._trained.encoder.features)


@pytest.mark.parametrize("wild", [[1e6], [-500.0], [1e3, 1e5, -1e9]])
def test_wild_targets_are_named_and_do_little_harm(wild):
    X, y = line(400)
    clean = rp.select(X, y, families="linear")
    rows = np.setdiff1d(np.arange(400), clean.sealed_rows)[: len(wild)]
    y[rows] = wild
    spoilt = rp.select(X, y, families="linear")
    (note,) = (note for note in spoilt.notes if note.code == "wild-target")
    assert f"in row {rows[0] + 1}." in note.message
    assert spoilt.certificate.upper < 1.3 * clean.certificate.upper


def test_no_bound_rests_on_clipped_targets():
    X, y = line()
    y[0] = 1e6
    for may_clip in (False, True):
        data, notes = tamed(dataset(X, y, 0), "y", np.arange(200), may_clip=may_clip)
        assert notes and (data.targets[0] < 4) == np.isinf(data.reading_nats) == may_clip


def test_long_tails_rare_amounts_and_a_far_minority_stay_as_they_are():
    rng = np.random.default_rng(0)
    tails = [rng.lognormal(sigma=1.5, size=1000) for _ in range(50)]
    rare, minority = np.r_[np.zeros(997), 5, 80, 9000], np.r_[rng.random(992), np.full(8, 1e4)]
    for y in (*tails, rare, minority):
        data, notes = tamed(dataset(y[:, None], y, 0), "y", np.arange(1000), may_clip=True)
        assert (data.targets == y).all() and bool(notes) == (y is minority)
