"""Blends, efforts, and dropping paths early."""

import numpy as np
import pytest
from scipy import optimize, special

import riskpath as rp
from riskpath._select.stacking import stack
from tests.samples import TASKS, mixed_frame

PAIR = [rp.families.Tree(), rp.families.Linear()]


def plane_and_step(task, rows, seed=0):
    """Half of the signal suits a tree, and half a linear model."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8))
    signal = X[:, :6].sum(axis=1) / 2 + 3.0 * (np.abs(X[:, 7]) > 0.7)
    cuts = [1.5] if task == "binary" else [0, 1.5, 3]
    return X, signal if task == "regression" else np.digitize(signal, cuts)


@pytest.mark.parametrize("task", TASKS)
def test_a_blend_beats_its_members_and_survives_saving(task, tmp_path):
    (X, y), (new, truth) = plane_and_step(task, 900), plane_and_step(task, 4000, seed=1)
    blend, single = (rp.select(X, y, families=PAIR, blend=wanted) for wanted in (True, False))
    assert (blend.family, blend.level) == ("blend", 2)
    assert sum(member["weight"] for member in blend.params["members"]) == pytest.approx(1)
    assert blend.to_dict()["best_single"]["estimate"] == single.estimate
    assert f"Best single  {single.family}" in str(blend)

    def loss(model):
        predicted = model.predict(new)
        return np.mean(predicted != truth if TASKS[task] else (predicted - truth) ** 2)

    assert loss(blend.model) < loss(single.model)
    blend.model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        rp.load(tmp_path / "model").predict(new), blend.model.predict(new)
    )


def test_named_families_are_blended_only_on_request():
    assert rp.select(*plane_and_step("regression", 300), families=PAIR).family != "blend"


def test_a_simple_truth_gets_a_simple_model():
    rng, chosen = np.random.default_rng(0), []
    for _ in range(5):  # on about one sample in eight, a blend gains enough by luck
        X = rng.normal(size=(400, 3))
        chosen.append(rp.select(X, X @ [1, 2, 3] + 0.1 * rng.normal(size=400)).family)
    assert chosen.count("linear") >= 3
    X = X.round()
    assert rp.select(X, (X[:, 0] > 0) & (X[:, 1] > 0), effort="quick").family == "tree"


@pytest.mark.parametrize("noise", [0, 1e-200, 1e-60, 1e-16])
def test_a_perfect_model_needs_no_company(noise):
    scores = np.random.default_rng(0).normal(size=(3, 50, 1)) * [[[1]], [[noise]], [[1e30]]]
    assert stack(scores, np.zeros(50), 0).weights == pytest.approx([0, 1, 0])


def test_value_weights_are_the_constrained_least_squares():
    rng = np.random.default_rng(0)
    y = rng.normal(size=20_000)
    scores = y + rng.normal(size=(3, 20_000)) * [[1], [1.5], [30]]
    best = optimize.minimize_scalar(lambda w: np.square([w, 1 - w] @ scores[:2] - y).sum()).x
    assert stack(scores[..., None], y, 0).weights == pytest.approx([best, 1 - best, 0], abs=1e-3)


def test_class_weights_recover_the_true_logits():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 10_000, 3))
    chances = special.softmax(2 * scores[0] + 0.5 * scores[1], axis=1)
    y = (rng.random((10_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    assert stack(scores, y, 3).weights == pytest.approx([2, 0.5, 0], abs=0.1)


def test_effort_sets_how_much_is_tried():
    X, y = mixed_frame("binary", 80)
    tried = [
        set(rp.select(X, y, effort=effort).paths) for effort in ("quick", "normal", "thorough")
    ]
    assert len(tried[0]) < len(tried[1]) < len(tried[2])
    assert {"network", "polynomial"} <= tried[2] - tried[1]


def test_a_weak_signal_for_a_rare_class_does_not_end_in_a_constant_model():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 4))
    y = rng.random(2500) < 0.03 * np.exp(0.9 * X[:, 0].clip(-2, 2))
    chosen = rp.select(X, y, families=["tree", "linear"], blend=True, certify=False)
    assert chosen.paths["tree"].picks["cv"] == 1
    assert np.corrcoef(chosen.model.predict_proba(X)[:, 1], X[:, 0])[0, 1] > 0.7


def test_hopeless_costly_paths_are_dropped_on_a_sample(monkeypatch):
    monkeypatch.setattr("riskpath._select.search._SCOUTED_ROWS", 200)
    monkeypatch.setattr("riskpath._select.search._FEWEST_TO_SCOUT", 400)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 6))
    chosen = rp.select(X, X.sum(axis=1) + 0.01 * rng.normal(size=500), certify=False)
    (note,) = [note for note in chosen.notes if note.code == "dropped-early"]
    assert "kernel-ridge" in note.message and "forest" in note.message
    assert {"tree", "linear", "boosting"} <= set(chosen.paths) and "forest" not in chosen.paths


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effort": "quik"}, "Did you mean"),
        ({"blend": "yes"}, "blend must be"),
        ({"blend": True, "rule": "srm"}, "srm picks one model"),
    ],
)
def test_bad_options_get_clear_errors(options, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(*mixed_frame("binary"), **options)


def test_a_very_wide_table_gets_one_plain_kernel():
    X = np.random.default_rng(0).normal(size=(60, 1200))
    chosen = rp.select(X, X[:, 7] > 0, families=["kernel-ridge", "boosting"], certify=False)
    assert list(chosen.paths) == ["kernel-ridge", "boosting"]
    assert chosen.paths["kernel-ridge"].params[0]["columns"] == "standardised"
    assert chosen.to_dict()["diagnostics"]["columns"][0]["name"] == "8"
