"""What is particular to the additive family's fit."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskpath as rp
from riskpath._core.objectives import Poisson, Tweedie
from riskpath.families._additive import smoother
from riskpath.families._additive.cells import FEWEST_ROWS, round_between
from tests.samples import dataset, fit_path


def uniform(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-1, 1, (rows, columns)), rng


def columns_of(predictor):
    return {tuple(axis.column for axis in term.axes) for term in predictor.terms}


def test_the_smoother_is_the_posterior_mean_of_a_plain_solve(monkeypatch):
    monkeypatch.setattr(smoother, "_STRENGTHS", np.array([1.0, 30.0]))
    monkeypatch.setattr(smoother, "_SMOOTHNESSES", np.ones(1))
    rng = np.random.default_rng(0)
    curvatures, curves = rng.uniform(1, 5, 9), rng.normal(size=(9, 4))
    values = rng.normal(size=9)
    found = smoother.Smoother(curvatures[None], curves, np.ones(9, bool), 1.0)(
        (curvatures * values)[None], 1.0
    )

    centred = curves - np.average(curves, axis=0, weights=curvatures)
    prior = centred @ centred.T / np.linalg.eigvalsh(centred.T * curvatures @ centred).max()

    def log_density(strength):
        covariance = strength * prior + np.diag(1 / curvatures)
        return (
            -(values @ np.linalg.solve(covariance, values) + np.linalg.slogdet(covariance)[1]) / 2
        )

    odds = np.exp([log_density(each) - log_density(0) for each in (1, 30)])
    means = [
        k * prior @ np.linalg.solve(k * prior + np.diag(1 / curvatures), values) for k in (1, 30)
    ]
    np.testing.assert_allclose(found.values[0], np.average(means, axis=0, weights=odds))
    assert found.evidence == pytest.approx(np.log(odds.mean()))


def test_it_finds_the_true_terms_first():
    X, rng = uniform(1500, 6)

    def truth(X):
        return np.sin(4 * X[:, 0]) + (X[:, 1] > 0.3) + 2 * X[:, 2] * X[:, 3]

    path = fit_path(rp.families.Additive(), dataset(X, truth(X) + rng.normal(0, 0.3, 1500), 0))
    three, new = path.predictor(2), uniform(2000, 6, seed=1)[0]
    assert columns_of(three) == {(0,), (1,), (2, 3)}
    assert np.std(three.raw(new)[:, 0] - truth(new)) < 0.15
    assert all(path.params(at)["terms"] <= level for at, level in enumerate(path.levels))


def test_there_are_at_most_ten_pairs():
    X, _ = uniform(1500, 7)
    data = dataset(X, X.sum(axis=1) ** 2, 0)
    assert fit_path(rp.families.Additive(), data).params(-1)["pairs"] == 10
    assert fit_path(rp.families.Additive(pairs=1), data).params(-1)["pairs"] == 1
    with pytest.raises(rp.RiskPathError, match="pairs"):
        rp.families.Additive(pairs=11)


def test_missing_values_and_weights_count():
    X, rng = uniform(2000, 1)
    X[:300] = np.nan
    is_heavy = rng.random(2000) < 0.5
    y = np.where(np.isnan(X[:, 0]), 3, X[:, 0]) + is_heavy
    data = replace(dataset(X, y, 0), weights=np.where(is_heavy, 1.8, 0.2))
    raw = fit_path(rp.families.Additive(), data).predictor(0).raw(np.array([[np.nan], [0.5]]))
    np.testing.assert_allclose(raw[:, 0], [3.9, 1.4], atol=0.07)


@pytest.mark.parametrize("objective", [Poisson(), Tweedie()])
def test_counts_are_fitted_on_the_log_scale(objective):
    X, rng = uniform(3000, 3)
    logs = 1 + X[:, 0] - X[:, 1] ** 2
    data = replace(dataset(X, rng.poisson(np.exp(logs)), 0), fitted_by=objective)
    predictor = fit_path(rp.families.Additive(), data).predictor(1)
    assert predictor.link == "log" and np.abs(predictor.raw(X)[:, 0] - logs).mean() < 0.05


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([0, 2]), st.sampled_from([1, -1]))
def test_every_level_keeps_a_constraint_exactly(seed, classes, direction):
    X, rng = uniform(300, 3, seed)
    y = np.sin(5 * X[:, 0]) + 3 * X[:, 0] * X[:, 1] + direction * X[:, 0] + rng.normal(0, 0.3, 300)
    data = replace(
        dataset(X, y > 0 if classes else y, classes), monotone=np.array([direction, 0, 0])
    )
    path = fit_path(rp.families.Additive(), data)
    for row in X[:5]:
        line = np.tile(row, (300, 1))
        line[:, 0] = np.linspace(-1.5, 1.5, 300)
        steps = direction * np.diff(path.raw(line)[..., 0])
        assert steps.min() >= 0 and steps[-1].sum() > 0


def test_no_single_row_shows_in_the_model():
    X, rng = uniform(200, 2)
    X[0, 0], X[1, 0], X[:, 1] = 77.7, np.nan, np.r_[2, rng.integers(2, size=199)]
    y = X[:, 1] + np.nan_to_num(X[:, 0]).clip(-1, 1) + rng.normal(0, 0.1, 200)
    y[:2] += 3
    data = replace(dataset(X, y, 0), categories=np.array([0, 3]))
    terms = fit_path(rp.families.Additive(pairs=0), data).predictor(-1).terms
    number, category = sorted(terms, key=lambda term: term.axes[0].column)
    (axis,) = number.axes
    assert not np.isin(axis.edges, X).any() and axis.edges.max() < 1
    assert np.bincount(axis.cells(X))[1:].min() >= FEWEST_ROWS
    assert abs(number.values[0, 0]) < 0.05  # the one missing value
    assert category.values[4] == category.values[1]  # a category of one row, and an unseen one


def test_edges_are_short_and_strictly_between():
    low, high = np.array([4, 0.1231, -1, 1e-200, 1999]), np.array([5, 0.1302, 1, 3e-200, 2500])
    assert round_between(low, high).tolist() == [4.5, 0.13, 0, 2e-200, 2000]
