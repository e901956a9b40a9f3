"""Each objective's parts agree with its loss."""

import numpy as np
import pytest

from riskpath._core.links import probabilities
from riskpath._core.objectives import usual_objective
from tests.samples import numeric_data

pytestmark = [
    pytest.mark.parametrize("classes", [0, 2, 4]),
    pytest.mark.parametrize("weights", [None, np.linspace(0.5, 1.5, 70)]),
]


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


def test_the_gradient_vanishes_at_the_best_constant(classes, weights):
    objective = usual_objective(classes)
    wanted = objective.encode(numeric_data(classes, 70).targets, weights).values
    raw = np.repeat(objective.best_constant(wanted, weights)[:, None], 70, axis=1)
    gradient = objective.gradient(objective.expected(raw), wanted)
    np.testing.assert_allclose(np.average(gradient, axis=1, weights=weights), 0, atol=1e-12)
