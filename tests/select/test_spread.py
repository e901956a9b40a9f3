"""Intervals are narrow where errors are small, and no worse than constant where they are even."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from riskpath._core.out_of_fold import OutOfFold
from riskpath._metrics.catalogue import requested_loss
from riskpath._model.encoding.target import Target
from riskpath._model.spread import Spread
from riskpath._select.finishing import Choice
from riskpath._select.spread import fit_spread
from tests.samples import dataset

FIRST_COLUMN = SimpleNamespace(link="identity", raw=lambda features: features[:, :1])
NOISES = {
    "even": lambda rng, X: rng.normal(size=len(X)),
    "uneven": lambda rng, X: rng.normal(size=len(X)) * np.where(X[:, 1] > 0.7, 3, 0.3),
    "skewed": lambda rng, X: rng.exponential(size=len(X)) - 0.5,
    "two-way": lambda rng, X: rng.exponential(size=len(X)) * np.sign(X[:, 1]),
}


def sample(noise, rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    return X, X[:, 0] + NOISES[noise](rng, X)


def fitted(X, y, share=0.9, **changes):
    loss = requested_loss("absolute", None)
    problem = SimpleNamespace(data=dataset(X, y, 0), target=Target("y"), loss=loss)
    choice = Choice(
        FIRST_COLUMN,
        np.abs(y - X[:, 0]).mean(),
        OutOfFold.of(problem.data, np.arange(len(y)), X[:, :1], "identity"),
    )
    spread = fit_spread(problem, replace(choice, **changes), share, 0)
    spread.check(X.shape[1], 0)
    return spread


def width_against_constant(spread, noise):
    X, y = sample(noise, 8000, seed=99)
    means = []
    for each in (spread, Spread.constant()):
        low, high = each.interval(X, X[:, 0], np.quantile(each.scores(X, X[:, 0], y), 0.9))
        means.append(np.mean(high - low))
    return means[0] / means[1]


@pytest.mark.parametrize(("noise", "most"), [("uneven", 0.8), ("skewed", 0.75), ("two-way", 0.7)])
def test_intervals_follow_the_errors(noise, most):
    assert width_against_constant(fitted(*sample(noise, 1500)), noise) < most


@pytest.mark.parametrize("rows", [10, 80, 200, 1000])
def test_even_noise_costs_almost_nothing(rows):
    spreads = [fitted(*sample("even", rows, seed)) for seed in range(4)]
    assert np.mean([width_against_constant(each, "even") for each in spreads]) < 1.02


def test_training_residuals_serve_only_if_they_are_as_large_as_the_estimate():
    X, y = sample("uneven", 600)
    assert fitted(X, y, held_out=None).size is not None
    assert fitted(X, y, held_out=None, estimate=10.0).size is None


@pytest.mark.parametrize("share", [0.01, 0.5, 0.9999])
def test_any_share_and_any_scale_will_do(share):
    X, y = sample("uneven", 300)
    for scale in (1e-90, 1e90):
        fitted(X * scale, y * scale, share)
    fitted(np.ones_like(X), y, share)
    fitted(X, X[:, 0], share)
    fitted(X, X[:, 0] + (X[:, 1] > 2), share)


def test_without_lightgbm_the_sides_can_still_differ(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert width_against_constant(fitted(*sample("skewed", 1000)), "skewed") < 0.8
