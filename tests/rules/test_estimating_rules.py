import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

import riskpath as rp
from riskpath._certify.sealed.sealing import split_rows
from tests.samples import mixed_frame, numeric_data


@given(st.integers(4, 90), st.integers(2, 12), st.booleans())
def test_folds_partition_the_rows_and_keep_groups_whole(rows, folds, grouped):
    data = numeric_data(2, rows)
    data = replace(data, groups=np.arange(rows) // 2 * 5) if grouped else data
    probes = rp.rules.CrossValidation(folds=folds)._probes(set(), data, 0)
    assert sorted(np.concatenate([probe.test for probe in probes])) == list(range(rows))
    for probe in [*probes, *rp.rules.Holdout()._probes(set(), data, 0)]:
        assert len(probe.train) and len(probe.test)
        assert sorted([*probe.train, *probe.test]) == list(range(rows))
        assert not grouped or not set(data.groups[probe.train]) & set(data.groups[probe.test])
    if not grouped:
        assert np.ptp([data.targets[probe.test].sum() for probe in probes]) <= 1


@pytest.mark.parametrize(
    "rule", [rp.rules.CrossValidation(folds=4, repeats=2), rp.rules.Holdout(share=0.3)]
)
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_scores_match_refitting_by_hand(rule, loss):
    data, family = numeric_data(0, 90), rp.families.Neighbors(levels=[1, 4, 12])
    chosen = rp.select(
        data.features, data.targets, families=[family], rule=rule, loss=loss, certify=False
    )
    data = data.take(split_rows(90, None, 0, seal=False).training)
    points = StandardScaler().fit_transform(data.features)  # the folds share one search
    for k, score in zip([12, 4, 1], chosen.paths["neighbors"].scores[rule.name], strict=True):
        misses = []
        for probe in rule._probes(set(), data, 0):
            peer = KNeighborsRegressor(k).fit(points[probe.train], data.targets[probe.train])
            misses += [*np.abs(peer.predict(points[probe.test]) - data.targets[probe.test])]
        expected = np.mean(misses) if loss == "absolute" else np.mean(np.square(misses)) ** 0.5
        assert score == pytest.approx(expected)
    assert chosen.estimate == chosen.paths["neighbors"].scores[rule.name].min()


def test_one_standard_error_takes_the_simplest_level_within_reach():
    chosen = rp.select(*mixed_frame("binary", 600), families="neighbors", rule="cv-1se")
    path = chosen.paths["neighbors"]
    best = path.scores["cv"].min()
    within = path.scores["cv"] <= best + math.sqrt(best * (1 - best) / 359)
    assert chosen.level == path.levels[within][0] > path.picks["cv"]


@pytest.mark.parametrize("c0", [0.1, 2])
def test_vc_is_kearns_equation_with_the_given_constant(c0):
    X, y = mixed_frame("binary", 300)
    chosen = rp.select(X, y, families="neighbors", rule=rp.rules.VC(c0=c0), certify=False)
    path = chosen.paths["neighbors"]
    x = np.maximum(1, np.log(path.levels)) / path.levels  # h = m/k
    expected = path.train_loss + c0 * x * (1 + np.sqrt(1 + path.train_loss / x))
    np.testing.assert_allclose(path.scores["vc"], expected)
    assert chosen.level == path.levels[expected.argmin()]


def test_vc_in_regression_is_vapniks_factor():
    X, y = mixed_frame("regression", 300)
    family = rp.families.Neighbors(levels=[1, 10])
    path = rp.select(X, y, families=[family], certify=False).paths["neighbors"]
    factor = 1 / (1 - math.sqrt(0.1 - 0.1 * math.log(0.1) + math.log(300) / 600))
    assert path.scores["vc"].tolist() == pytest.approx([path.train_loss[0] * factor**0.5, np.inf])


def test_mdl_adds_the_bits_of_the_model_and_of_its_mistakes():
    X, y = mixed_frame("multiclass", 256)
    family = rp.families.Neighbors(levels=[16])
    path = rp.select(X, y, families=[family], certify=False).paths["neighbors"]
    e = path.train_loss[0]
    mistakes = 256 * (-e * math.log2(e) - (1 - e) * math.log2(1 - e) + e * math.log2(3))
    assert path.scores["mdl"][0] == pytest.approx(16 * 3 * 4 + mistakes)


@pytest.mark.parametrize("rule", ["vc", "mdl"])
def test_penalties_do_not_fall_for_an_interpolating_regression_tree(rule):
    rng = np.random.default_rng(0)
    X = rng.random((1500, 4))
    y = 2.0 * (X[:, 0] > 0.5) + rng.integers(0, 2, 1500)
    assert rp.select(X, y, task="regression", families="tree", rule=rule).level == 2


def test_rules_without_refits_are_always_shown_and_labelled():
    chosen = rp.select(*mixed_frame("binary"), families=["tree", "boosting"])
    kinds = {"cv": "estimate", "cv-1se": "estimate", "vc": "estimate", "mdl": "bits"}
    assert (
        chosen.paths["tree"].kinds.items() >= (kinds | {"srm": "bound", "occam": "bound"}).items()
    )
    assert list(chosen.paths["boosting"].scores) == ["cv", "cv-1se"]
    assert chosen.to_dict()["picks"]["occam"]["level"] == chosen.paths["tree"].picks["occam"]


def test_a_rule_skips_default_families_that_it_cannot_serve_but_refuses_named_ones():
    X, y = mixed_frame("binary")
    chosen = rp.select(X, y, rule="occam")
    assert list(chosen.paths) == ["tree"]
    assert any(n.code == "family-skipped" and "boosting" in n.message for n in chosen.notes)
    with pytest.raises(rp.RiskPathError, match=r"neighbors.*occam.*no finite code"):
        rp.select(X, y, rule="occam", families=["tree", "neighbors"])
