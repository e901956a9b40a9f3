"""Each objective's parts agree with its loss."""

from dataclasses import replace

import numpy as np
import pytest

import riskpath as rp
from riskpath._core.links import probabilities
from riskpath._core.objectives import Poisson, SquaredLoss, Tweedie, usual_objective
from tests.samples import dataset, fit_path, numeric_data

every_objective = pytest.mark.parametrize("classes", [0, 2, 4])
with_and_without_weights = pytest.mark.parametrize("weights", [None, np.linspace(0.5, 1.5, 70)])


@every_objective
@with_and_without_weights
def test_the_loss_gradient_and_curvature_agree(classes, weights):
    objective, targets = usual_objective(classes), numeric_data(classes, 70).targets
    wanted = objective.encode(targets, weights).values
    raw, change = np.random.default_rng(0).normal(size=(2, *wanted.shape))
    loss, expected = objective.evaluate(raw, wanted, weights)
    if classes:
        losses = -np.log(probabilities(raw.T, objective.link)[range(70), targets])
    else:
        losses = (raw - wanted)[0] ** 2 / 2
    assert loss == pytest.approx(np.average(losses, weights=weights))
    np.testing.assert_allclose(objective.expected(raw), expected)

    up, down = (objective.evaluate(raw + h * change, wanted, weights)[0] for h in (1e-4, -1e-4))
    slopes = (objective.gradient(expected, wanted) * change).sum(axis=0)
    bends = objective.curvature_along(expected, wanted, change)
    assert (up - down) / 2e-4 == pytest.approx(np.average(slopes, weights=weights), rel=1e-5)
    assert (up + down - 2 * loss) / 1e-8 == pytest.approx(np.average(bends, weights=weights), 1e-4)


@every_objective
@with_and_without_weights
def test_the_gradient_vanishes_at_the_best_constant(classes, weights):
    objective = usual_objective(classes)
    wanted = objective.encode(numeric_data(classes, 70).targets, weights).values
    raw = np.repeat(objective.best_constant(wanted, weights)[:, None], 70, axis=1)
    gradient = objective.gradient(objective.expected(raw), wanted)
    np.testing.assert_allclose(np.average(gradient, axis=1, weights=weights), 0, atol=1e-12)


@pytest.mark.parametrize("objective", [Poisson(), Tweedie()])
@with_and_without_weights
def test_a_log_links_parts_agree(objective, weights):
    rng = np.random.default_rng(0)
    wanted = objective.encode(1.0 * rng.poisson(2, 70), weights).values
    raw, change = rng.normal(size=(2, 1, 70))
    loss, expected = objective.evaluate(raw, wanted, weights)
    up, down = (objective.evaluate(raw + h * change, wanted, weights)[0] for h in (1e-4, -1e-4))
    slopes = (objective.gradient(expected, wanted) * change)[0]
    bends = objective.curvature_along(expected, wanted, change)
    assert (up - down) / 2e-4 == pytest.approx(np.average(slopes, weights=weights), rel=1e-5)
    assert (up + down - 2 * loss) / 1e-8 == pytest.approx(np.average(bends, weights=weights), 1e-4)
    assert objective.best_constant(wanted, weights) == pytest.approx(0, abs=1e-12)


class LogRate(SquaredLoss):
    """An objective that no family knows: the Poisson loss of a raw output that is a log."""

    subject = "counts"

    def units(self, targets, weights):
        return 0.0, 1.0

    def expected(self, raw):
        return np.exp(raw)

    def evaluate(self, raw, wanted, weights):
        return np.average((np.exp(raw) - wanted * raw)[0], weights=weights), np.exp(raw)

    def best_constant(self, wanted, weights, prior=0.0):
        return np.log(super().best_constant(wanted, weights))


@pytest.mark.parametrize(
    "family", [rp.families.Network(levels=[2]), rp.families.MLP(units=8, folds=2, levels=[60])]
)
def test_a_new_objective_is_refused_until_listed_and_needs_no_other_change(family):
    rng = np.random.default_rng(0)
    features = rng.uniform(-1, 1, (600, 1))
    data = dataset(features, rng.poisson(np.exp(1 + features[:, 0])), 0)
    data = replace(data, fitted_by=LogRate())
    assert family._refusal(data).endswith("not for counts")
    misses = fit_path(family, data).raw(features)[0] - (1 + features)
    assert np.abs(misses).mean() < 0.15
