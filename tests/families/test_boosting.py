import builtins
from dataclasses import replace

import lightgbm
import numpy as np
import pytest

import riskpath as rp
from riskpath._metrics.error import Error
from riskpath._select import choosing as planning
from riskpath.families._lightgbm import LeafwiseBoosting
from tests.samples import dataset, fit_path, mixed_data, mixed_frame, numeric_data


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_every_level_matches_a_separate_lightgbm_fit(classes):
    data, new = mixed_data(classes, 600), mixed_data(classes, 200, seed=1).features
    for features in (data.features, new):  # a category that needs more than one word of bits
        features[:, 2] = np.arange(len(features)) * 7 % 45
    data.targets[data.features[:, 2] % 3 == 0] = 0
    data.categories[2] = 45
    new[:9, 1] = -1
    family = LeafwiseBoosting(levels=[1, 7, 30], min_leaf=5)
    path = fit_path(family, data)
    assert path.trees.nodes.members.max() > 32

    centre, scale = (0, 1) if classes else (data.targets.mean(), data.targets.std())
    for rounds, raw in zip(path.levels, path.raw(new), strict=True):
        rows = lightgbm.Dataset(
            data.features, (data.targets - centre) / scale, categorical_feature=[1, 2]
        )
        peer = lightgbm.train(family._settings(data.shape), rows, int(rounds))
        expected = centre + scale * peer.predict(new, raw_score=True).reshape(200, -1)
        np.testing.assert_allclose(raw, expected, atol=1e-10)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_rounds_without_a_split_are_passed_over(classes, seed, monkeypatch):
    """No category here has rows enough for a split, and many rounds sample nothing else."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=100)
    features = np.column_stack([*(rng.permutation(100) % 20 for _ in range(18)), x])
    targets = np.digitize(x, [-0.4, 0.4][: classes - 1]) if classes else (x - x.mean()) / x.std()
    data = dataset(features, targets, classes)
    data.categories[:18] = 20
    family = LeafwiseBoosting(levels=[1, 2, 10, 60])
    settings = family._settings(data.shape) | {"feature_fraction_seed": seed}
    monkeypatch.setattr(LeafwiseBoosting, "_settings", lambda *_: settings)
    path = fit_path(family, data)
    assert 10 < len(path.trees.roots) / path.outputs < 60

    for index, raw in enumerate(path.raw(features)):
        rows = lightgbm.Dataset(features, targets, categorical_feature=list(range(18)))
        peer = lightgbm.train(settings, rows, int(path.levels[index]))
        expected = peer.predict(features, raw_score=True).reshape(100, -1)
        np.testing.assert_allclose(raw, expected, atol=1e-6)
        np.testing.assert_allclose(path.predictor(index).raw(features), expected, atol=1e-6)


def test_a_first_missing_value_counts_as_the_columns_mean():
    data = numeric_data(0)
    path = fit_path(rp.families.Boosting(symmetric=False, levels=[20]), data)
    means = data.features.mean(0, keepdims=True)
    np.testing.assert_array_equal(path.raw(means * np.nan), path.raw(means))


def test_a_large_offset_in_the_target_costs_nothing():
    data = numeric_data(0)
    shifted = dataset(data.features, data.targets + 1e9, 0)
    plain, far = (
        fit_path(rp.families.Boosting(symmetric=False, levels=[20]), each)
        for each in (data, shifted)
    )
    np.testing.assert_allclose(far.raw(data.features) - 1e9, plain.raw(data.features), atol=1e-4)


def test_without_openmp_the_family_is_skipped_and_the_fix_named(monkeypatch):
    real_import = builtins.__import__

    def bare_mac(name, *arguments, **options):
        if name == "lightgbm":
            raise OSError("Library not loaded: libomp.dylib")
        return real_import(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", bare_mac)
    defaults = rp.families.Boosting(symmetric=False), rp.families.Tree()
    monkeypatch.setattr(planning, "default_families", lambda *_: defaults)
    chosen = rp.select(*mixed_frame("binary", 80))
    assert "boosting" not in chosen.paths
    assert any("brew install libomp" in note.message for note in chosen.notes)
    with pytest.raises(rp.RiskPathError, match="brew install libomp"):
        rp.select(*mixed_frame("binary", 80), families=rp.families.Boosting(symmetric=False))
    symmetric = rp.families.Boosting(symmetric=True, levels=[5])
    assert rp.select(*mixed_frame("binary", 80), families=symmetric).paths


@pytest.mark.parametrize("classes", [0, 3])
def test_a_fold_in_shared_bins_reads_no_other_rows_target(classes):
    data, rows = mixed_data(classes), np.arange(0, 200, 2)
    changed = replace(data, targets=np.where(np.arange(200) % 2, data.targets[::-1], data.targets))
    family = LeafwiseBoosting(levels=[3, 10])
    first, second = (fit_path(family, each, rows).raw(data.features) for each in (data, changed))
    np.testing.assert_array_equal(first, second)


def test_remembered_outputs_are_those_of_each_level(monkeypatch):
    monkeypatch.setattr("riskpath.families._lightgbm._MOST_REMEMBERED", 400)
    data = mixed_data(2)
    path = fit_path(LeafwiseBoosting(levels=[1, 3, 6, 10]), data)
    predictions = path.predictions(np.arange(data.rows))
    predictions.tally(data, Error())
    assert len(predictions.last) == 2
    for index, raw in enumerate(path.raw(data.features)):
        np.testing.assert_array_equal(predictions.at(data, index).raw, raw)


@pytest.mark.parametrize(
    ("settings", "is_leafwise"),
    [
        ({}, False),
        ({"learning_rate": 0.05}, False),
        ({"levels": [5, 10]}, False),
        ({"symmetric": False, "learning_rate": 2}, True),
        ({"leaves": 8}, True),
        ({"min_leaf": 3}, True),
    ],
)
def test_only_a_setting_about_the_trees_shape_changes_their_kind(settings, is_leafwise):
    family = rp.families.Boosting(**settings)
    variants = family._variants(mixed_data(2).shape).values()
    assert {isinstance(each, LeafwiseBoosting) for each in variants} == {is_leafwise}
    assert (family.symmetric is False) == is_leafwise
