"""Each study, at a small size, shows what it exists to show."""

import numpy as np
import pytest

from riskpath import studies
from riskpath.statmech._committees import all_signs
from riskpath.studies._rule_studies import plug_in_bound
from riskpath.studies._theory_studies import count_survivors


def field_of(study, field):
    return {(each["rows"], each["rule"]): each.get(field) for each in study.records}


def curves_of(study):
    return {
        curve["curve"]: dict(zip(curve["levels"], curve["values"], strict=True))
        for curve in study.to_dict()["curves"]
    }


def least(curve):
    return min(curve, key=curve.get)


@pytest.fixture(scope="module")
def intervals():
    return studies.run("intervals", switches=29, rows=[150, 450, 1500], repeats=8)


def test_grm_underfits_a_small_sample(intervals):
    level, error = field_of(intervals, "level"), field_of(intervals, "error")
    assert level[150, "grm"] < level[150, "oracle"] / 2
    assert error[150, "grm"] > error[150, "oracle"] + 0.05
    assert error[1500, "grm"] < error[1500, "oracle"] + 0.01


def test_mdl_fits_the_noise_and_then_drops_to_the_teacher(intervals):
    level = field_of(intervals, "level")
    assert level[450, "mdl"] > 100
    assert level[1500, "mdl"] == pytest.approx(29, abs=1)


def test_withholding_more_rows_costs_more(intervals):
    regret = field_of(intervals, "regret")
    assert regret[1500, "holdout-50-unrefitted"] > regret[1500, "holdout-10-unrefitted"] + 0.01
    assert regret[1500, "holdout-50-unrefitted"] > regret[1500, "holdout-50"] + 0.01


def test_sm_has_the_least_regret_and_eq_4_is_vacuous(intervals):
    regret = field_of(intervals, "regret")
    total = {rule: sum(regret[rows, rule] for rows in (150, 450, 1500)) for _, rule in regret}
    assert total["oracle"] == 0 <= total["sm"]
    assert total["sm"] < 0.4 * min(total[rule] for rule in ("grm", "mdl", "holdout"))
    assert field_of(intervals, "level")[450, "entropy"] == 0


def test_a_record_holds_the_rules_own_score(intervals):
    score, error = field_of(intervals, "score"), field_of(intervals, "error")
    noisy = {rule: 0.2 + 0.6 * error[1500, rule] for rule in ("sm", "srm")}
    assert score[1500, "sm"] == pytest.approx(noisy["sm"], abs=0.02)
    assert score[1500, "srm"] > noisy["srm"]


def test_the_central_picture_of_intervals(intervals):
    curves = curves_of(intervals)
    assert (np.diff(list(curves["training error"].values())) <= 0).all()
    assert least(curves["true error"]) == pytest.approx(29, abs=6)
    for switches, error in curves["true error"].items():
        assert curves["sm"][switches] == pytest.approx(error, abs=0.04)
        assert min(curves["vc"][switches], curves["entropy"][switches]) > error - 0.01


def test_eq_4_finds_the_committee_where_eq_1_does_not():
    study = studies.run("committee", inputs=9, rows=[14, 135], repeats=5, random_state=1)
    level, error = field_of(study, "level"), field_of(study, "error")
    assert error[14, "oracle"] > 0.1
    for rule in ("oracle", "entropy", "sm", "occam", "mdl", "cv"):
        assert (level[135, rule], error[135, rule]) == (3, 0)
    assert level[135, "vc-c0-2"] <= level[135, "vc"] < 3
    curves = curves_of(study)
    assert least(curves["vc"]) < least(curves["true error"]) == least(curves["entropy"]) == 3


@pytest.mark.parametrize("inputs", [2, 7, 8])
def test_the_version_space_matches_plain_enumeration(inputs):
    points, students = np.random.default_rng(0).normal(size=(12, inputs)), all_signs(inputs)
    agrees = np.sign(students @ points.T) == np.sign(points.sum(axis=1))
    wrong_weights = (students < 0).sum(axis=1)
    for rows, counts in enumerate(count_survivors(points).T):
        consistent = wrong_weights[agrees[:, :rows].all(axis=1)]
        assert (counts == np.bincount(consistent, minlength=inputs + 1)).all()


def test_perceptron_students_lie_below_the_shell_bound_and_that_below_the_vc_bound():
    study = studies.run("perceptron", inputs=13, rows=[7, 13, 26, 52], repeats=100)
    error, above = field_of(study, "error"), field_of(study, "above_shell_bound")
    for rows in (7, 13, 26):
        rules = ("gibbs", "worst-consistent", "shell-bound", "vc-bound")
        assert (np.diff([error[rows, rule] for rule in rules]) > 0).all()
        assert above[rows, "worst-consistent"] <= 0.05
    assert error[52, "shell-bound"] == 0 < 0.5 < error[52, "vc-bound"]
    kinds = field_of(study, "kind")
    assert [kinds[7, rule] for rule in ("gibbs", "entropy", "shell-bound")] == [
        "measured",
        "estimate",
        "bound",
    ]


def test_the_plug_in_bound_is_vapniks_and_never_falls_with_capacity():
    assert plug_in_bound(0.0, np.array(10.0), 1000) == pytest.approx(0.260548069344, abs=1e-9)
    assert (np.diff(plug_in_bound(0.0, np.geomspace(1, 1e6, 200), 100)) > 0).all()


def test_the_vc_bound_finds_the_kernel_width_only_if_the_classes_lie_apart():
    apart, touching = (studies.run("kernel-width", gap=g, rows=[400], repeats=3) for g in (0.4, 0))
    assert field_of(apart, "regret")[400, "radius-margin"] < 0.01
    assert field_of(touching, "regret")[400, "radius-margin"] > 0.02
    assert field_of(touching, "doublings")[400, "radius-margin"] < -1
    curves = curves_of(apart)
    assert least(curves["radius-margin"]) / least(curves["true error"]) == pytest.approx(1, abs=0.6)
    assert all(
        curves["radius-margin"][width] > error for width, error in curves["true error"].items()
    )


def test_the_gap_follows_rows_per_dimension_but_stays_open_for_the_sine():
    study = studies.run("consistency", rows=[25, 100, 400, 1600], repeats=10)
    gap = field_of(study, "gap")
    assert gap[100, "intervals-h32"] > 2 * gap[1600, "intervals-h32"] > 0
    assert gap[400, "intervals-h32"] == pytest.approx(gap[1600, "intervals-h128"], abs=0.025)
    assert gap[100, "intervals-h8"] == pytest.approx(gap[1600, "intervals-h128"], abs=0.04)
    assert min(gap[rows, "sine"] for rows in (25, 100, 400)) > 0.4
