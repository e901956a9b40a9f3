from importlib.resources import files

import numpy as np
import pytest

from benchmarks import forecast_prior, regression_prior
from benchmarks.forecast_lcdb import MeanCurve
from benchmarks.regression_misses import SIZES, Misses
from riskpath._curves import prior
from riskpath._curves.prior import to_rates


def test_the_shipped_prior_is_credited_and_has_not_seen_the_validation_data_sets():
    with np.load(files("riskpath._curves") / "prior.npz") as arrays:
        assert "Learning Curve Database" in str(arrays["credit"])
        assert len(arrays["openml_ids"]) > 100
        assert not np.any(arrays["openml_ids"] % 2)


def test_the_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(4, 5), 5, (5, 5), 5, (5, 6), 6]]
    inputs, targets = rng.normal(size=(9, 4)), rng.normal(size=(9, 2))
    targets[0, 1] = np.nan

    def loss():
        misses = targets[..., None] - prior.activations(layers, inputs)[-1]
        pinball = misses * (np.array(prior.QUANTILES) - (misses < 0))
        return np.nansum(pinball * forecast_prior.QUANTILE_WEIGHTS) / len(inputs)

    gradients = forecast_prior.pinball_gradients(layers, inputs, targets)
    for layer, gradient in zip(layers, gradients, strict=True):
        before, step = loss(), 1e-7 * rng.normal(size=layer.shape)
        layer += step
        assert loss() - before == pytest.approx(np.vdot(gradient, step), rel=1e-3)


@pytest.mark.parametrize("make", [forecast_prior.measured_examples, forecast_prior.pilot_examples])
def test_the_script_learns_what_made_up_curves_do_next(make, monkeypatch):
    monkeypatch.setattr(forecast_prior, "STEPS", 300)
    rng, rows = np.random.default_rng(0), np.round(64 * 2 ** np.arange(0, 8, 0.5))
    curves = [
        MeanCurve(at, "any", rows, floor + 2 * rows**-power, 0.01 + 0 * rows)
        for at, (floor, power) in enumerate(rng.uniform([0, 0.25], [0.2, 0.5], (12, 2)))
    ]
    examples = make(curves, rng)
    networks = forecast_prior.fit_networks(examples.take(examples.datasets < 9), 1)
    unseen = examples.take((examples.datasets >= 9) & np.isfinite(examples.future[:, 3]))
    mid = to_rates(prior.Prior(networks, 1).forecast(unseen.windows)[0][:, 3, 1])
    misses = np.abs([mid, unseen.windows.rates[:, 0]] - unseen.future[:, 3]).mean(axis=1)
    assert misses[0] < misses[1] / 2


def test_the_regression_prior_forecasts_and_covers_made_up_curves(monkeypatch):
    monkeypatch.setattr(regression_prior, "PILOTS", 25)
    rng, cuts = np.random.default_rng(0), []
    for table, (height, power) in enumerate(rng.uniform([1, 0.4], [30, 0.9], (6, 2))):
        unlearnt = np.sqrt(height * SIZES**-power)[:, None, None, None]
        values = rng.standard_t(8, 600) + unlearnt * rng.normal(size=(len(SIZES), 2, 2, 600))
        cuts += regression_prior.imitated(Misses(SIZES, values), table, "pilot", rng)
    examples = forecast_prior.examples_of(cuts)
    examples = examples.take(np.isfinite(examples.future[:, 3]))
    odds, _ = prior.shipped_prior("pilot", regression=True).forecast(examples.windows)
    (low, mid, high), truth = to_rates(odds[:, 3]).T, examples.future[:, 3]
    assert np.mean((low <= truth) & (truth <= high)) > 0.85
    assert np.abs(mid - truth).mean() < np.abs(examples.windows.rates[:, 0] - truth).mean()
