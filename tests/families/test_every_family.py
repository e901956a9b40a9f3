"""The suite that every family passes."""

from dataclasses import fields, replace

import numpy as np
import pytest

import riskpath as rp
from riskpath._core.family import AVERAGED, CAVITY, GROUP_LEFT_OUT, LEFT_OUT, REPEATABLE
from riskpath._core.links import decide
from riskpath._metrics.error import Error
from riskpath._metrics.means import Absolute, Squared
from tests.samples import TASKS, dataset, fit_path, mixed_data, mixed_frame

FAMILIES = {
    "tree": rp.families.Tree(),
    "neighbors": rp.families.Neighbors(),
    "linear": rp.families.Linear(),
    "boosting": rp.families.Boosting(symmetric=False, levels=[1, 2, 10, 40]),
    "svm": rp.families.SVM(gamma=0.2, levels=[0.01, 0.3, 3, 30]),
    "kernel-ridge": rp.families.KernelRidge(kernel="laplace", gamma=0.1),
    "adapted": rp.families.KernelRidge(levels=[1, 1e-2, 1e-4]),
    "nystrom": rp.families.KernelRidge(gamma=0.05, centres=25),
    "forest": rp.families.Forest(trees=20),
    "symmetric": rp.families.Boosting(symmetric=True, levels=[1, 10, 40]),
    "extra-trees": rp.families.ExtraTrees(trees=5, folds=3, pairs=3),
    "mlp": rp.families.MLP(units=16, folds=2, levels=[2, 30]),
    "polynomial": rp.families.Polynomial(),
    "network": rp.families.Network(levels=[1, 4]),
    "constrained": rp.families.Linear(constrained=True, levels=[0.1, 1, 5]),
}

pytestmark = [
    pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES),
    pytest.mark.parametrize("task", TASKS),
]


def first_path(family, data, rows=None):
    variant = next(iter(family._variants(data.shape).values()))
    return variant, fit_path(variant, data, rows)


def test_each_levels_predictor_agrees_with_the_path(family, task):
    data, new = mixed_data(TASKS[task]), mixed_data(TASKS[task], 60, seed=1)
    new.features[:5, 1] = -1  # an unseen category
    _, path = first_path(family, data)
    raw, predicted = path.raw(new.features), path.predict(new.features)
    assert raw.shape == (len(path.levels), 60, path.outputs)
    predictions = path.predictions(np.arange(new.rows))
    predictions.tally(new, Error() if data.classes else Squared())
    for index in range(len(path.levels)):
        again = predictions.at(new, index).raw
        np.testing.assert_allclose(again, raw[index], rtol=1e-4, atol=1e-4)
        predictor = path.predictor(index)
        predictor.check(data.shape.columns, data.classes)
        assert any(part.holds_training_rows for part in predictor.walk()) == family._holds_rows
        np.testing.assert_allclose(predictor.raw(new.features), raw[index], rtol=1e-4, atol=1e-4)
        np.testing.assert_allclose(predicted[index], decide(raw[index], path.link))
    with_a_text = np.c_[new.features, np.full((60, 3), 1e14)]  # which follows the other columns
    np.testing.assert_array_equal(predictor.raw(with_a_text), predictor.raw(new.features))


def test_tallies_are_the_plain_sums_of_losses(family, task):
    data, new = mixed_data(TASKS[task]), mixed_data(TASKS[task], 150, seed=1)
    variant, path = first_path(family, data)
    fitted, held = path.own_predictions()
    for loss in [Error()] if data.classes else [Squared(), Absolute()]:
        cases = [
            (path.predictions(np.arange(new.rows)).tally(new, loss), path.raw(new.features), new)
        ]
        cases.append((fitted.tally(data, loss), path.raw(data.features), data))
        if {LEFT_OUT, AVERAGED} & variant._offers(data.shape):
            levels = [held.at(data, index).raw for index in range(len(path.levels))]
            cases.append((held.tally(data, loss), np.array(levels), data))
        for tally, raw, rows in cases:
            miss = np.abs(decide(raw, path.link) - rows.targets)
            losses = {"error": 1.0 * (miss > 0), "squared": miss**2, "absolute": miss}[loss.name]
            assert tally.rows == rows.rows
            np.testing.assert_allclose(tally.sums, losses.sum(1), rtol=1e-3, atol=1e-3)
            np.testing.assert_allclose(tally.squares, (losses**2).sum(1), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("in_time_order", [False, True])
def test_a_fold_learns_nothing_from_its_held_out_rows(family, task, in_time_order):
    data, other = mixed_data(TASKS[task]), mixed_data(TASKS[task], seed=2)
    train = np.flatnonzero(np.arange(data.rows) % 4)
    other.features[train], other.targets[train] = data.features[train], data.targets[train]
    if in_time_order:
        data, other = (replace(each, times=np.arange(data.rows)) for each in (data, other))
    elif family is FAMILIES["boosting"]:  # LightGBM bins all the rows once, without their targets
        other.features[:] = data.features
    probe = mixed_data(TASKS[task], 50, seed=3).features
    np.testing.assert_allclose(
        first_path(family, data, train)[1].raw(probe),
        first_path(family, other, train)[1].raw(probe),
        atol=1e-12,
    )


def test_it_provides_the_capacities_that_it_offers(family, task):
    data = mixed_data(TASKS[task])
    variant, path = first_path(family, data)
    capacity = path.capacity(data)
    provided = {f.name for f in fields(capacity) if getattr(capacity, f.name) is not None}
    assert provided == variant._offers(data.shape) - {
        AVERAGED,
        CAVITY,
        LEFT_OUT,
        GROUP_LEFT_OUT,
        REPEATABLE,
    }
    if capacity.dimension is not None:
        assert capacity.dimension.shape == path.levels.shape
        assert capacity.dimension[0] < capacity.dimension[-1]


def test_it_learns_and_survives_saving(family, task, tmp_path):
    (X, y), (new, _) = mixed_frame(task, 400), mixed_frame(task, 50, seed=1)
    chosen = rp.select(X, y, families=[family])
    assert chosen.certificate.observed < 0.7 * chosen.certificate.baseline
    chosen.model.save(tmp_path / "model")
    loaded = rp.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(new), chosen.model.predict(new))
    assert loaded.predict(new[:0]).shape == (0,)
    assert loaded.certificate == chosen.certificate
    if TASKS[task]:
        chances = loaded.predict_proba(new)
        np.testing.assert_array_equal(chances, chosen.model.predict_proba(new))
        np.testing.assert_allclose(chances.sum(1), 1)
        assert chances.min() >= 0


def test_a_fold_may_lack_classes(family, task):
    data = mixed_data(TASKS[task])
    for kept in range(1, data.classes) if data.classes else [None]:
        train = np.flatnonzero(data.targets < kept) if kept else np.arange(3)
        _, path = first_path(family, data, train)
        assert np.isfinite(path.raw(data.features)).all()
        assert not kept or (path.predict(data.features) < kept).all()


@pytest.mark.parametrize("oddity", ["constant", "empty", "tiny", "wide", "extreme", "repeated"])
def test_odd_tables_give_finite_answers(family, task, oddity):
    rng = np.random.default_rng(0)
    features = {
        "constant": np.full((30, 2), 0.1),
        "empty": np.full((30, 2), np.nan),
        "tiny": rng.normal(size=(4, 1)),
        "wide": rng.normal(size=(12, 60)),
        "extreme": rng.normal(size=(30, 3)) * [1e-200, 1e99, 1] + [0, 0, 1e15],
        "repeated": np.tile(rng.normal(size=(3, 2)), (10, 2)),
    }[oddity]
    classes = TASKS[task]
    targets = np.arange(len(features)) % (classes or 7)
    data = dataset(features, targets, classes)
    variant, path = first_path(family, data)
    if CAVITY in variant._offers(data.shape):
        assert np.isfinite([cavity.raw for cavity in path.cavities(data)]).all()
    assert np.isfinite(path.raw(np.vstack([features, np.full_like(features, 1e100)]))).all()
    assert np.isfinite(
        path.own_predictions()[0].tally(data, Error() if classes else Squared()).sums
    ).all()
