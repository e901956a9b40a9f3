from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskpath as rp
from riskpath._core.splitters import Forward
from tests.samples import TASKS, mixed_frame, numeric_data


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 12), min_size=2, max_size=40), st.integers(1, 7))
def test_every_fold_is_scored_on_strictly_later_rows(times, spans):
    times = np.array([*times, 13])
    probes = Forward(times).folds(spans, 1, 0)
    tested = np.concatenate([probe.test for probe in probes])
    assert len(set(tested)) == len(tested)
    for probe in probes:
        assert times[probe.train].max() < times[probe.test].min()
        assert len(probe.train) == np.count_nonzero(times < times[probe.test].min())


@pytest.mark.parametrize("rule", ["cv", "holdout"])
def test_forward_validation_is_not_fooled_by_a_random_walk(rule):
    walks = np.random.default_rng(0).normal(size=(600, 4)).cumsum(axis=0)
    X, y, options = walks[:, :3], walks[:, 3], {"families": "neighbors", "rule": rule}
    forward = rp.select(X, y, time=np.arange(600), **options)
    assert forward.estimate > 1.5 * rp.select(X, y, **options).estimate
    assert (forward.certificate, len(forward.sealed_rows)) == (None, 0)
    assert "forward in time" in str(forward)
    assert "time-order" not in [note.code for note in forward.notes]


@pytest.mark.parametrize("task", TASKS)
def test_times_may_be_numbers_or_dates_and_prove_no_bound(task):
    X, y = mixed_frame(task, 120)
    days = np.random.default_rng(0).integers(0, 40, 120)
    dates = pd.Timestamp("2025-01-01") + pd.to_timedelta(days, "D")
    options = {"families": ["tree", "linear"]}
    first, *others = (
        rp.select(X, y, time=days, **options),
        rp.select(X, y, time=dates.astype(str), **options),
        rp.select(X, y, time=dates, **options),
    )
    assert all(other.to_dict()["paths"] == first.to_dict()["paths"] for other in others)
    assert "bound" not in {kind for path in first.paths.values() for kind in path.kinds.values()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": [1] * 60}, "one time"),
        ({"time": [None] * 60}, "0 distinct times"),
        ({"time": ["spring", "autumn"] * 30}, "dates or numbers"),
        ({"time": [0] * 20 + [1] * 40, "groups": [0] * 60}, "one group"),
        ({"time": range(60), "rule": "srm"}, "independent"),
    ],
)
def test_bad_times_get_a_clear_error(options, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(*mixed_frame("binary", 60), **options)


@pytest.mark.parametrize("rule", [rp.rules.CrossValidation(), rp.rules.Holdout()])
@pytest.mark.parametrize("groups_last", [True, False])
def test_with_groups_no_group_is_on_both_sides_of_a_probe(rule, groups_last):
    times = np.arange(300)
    groups = times % 20 if groups_last else times // 7
    data = replace(numeric_data(0, 300), times=times, groups=groups, has_own_groups=True)
    probes = rule._probes(set(), data, 0)
    scored = np.sort(np.concatenate([probe.test for probe in probes]))
    assert scored.tolist() == list(range(150 if rule.name == "cv" else 240, 300))
    for probe in probes:
        assert probe.train.max() < probe.test.min()
        assert not set(groups[probe.train]) & set(groups[probe.test])
        assert len(probe.train) > 80


def test_groups_with_times_are_not_fooled_by_a_model_that_knows_the_group():
    rng, groups = np.random.default_rng(0), np.arange(400) % 40
    X = rng.normal(size=(40, 3))[groups] + 0.01 * rng.normal(size=(400, 3))
    y = rng.normal(size=40)[groups] + 0.1 * rng.normal(size=400)
    options = {"families": "neighbors", "time": np.arange(400)}
    both = rp.select(X, y, groups=groups, **options)
    assert both.certificate is None
    assert both.estimate > 4 * rp.select(X, y, **options).estimate
    assert both.forecast().at(400)[1] > both.estimate / 2
