import numpy as np
import pytest
from scipy import optimize

import riskpath as rp
from riskpath.families._network import PenalisedLoss
from tests.samples import fit_path, numeric_data


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_gradient_is_the_objectives(classes):
    data, rng = numeric_data(classes, 40, columns=3), np.random.default_rng(0)
    outputs = data.objective.outputs
    targets = np.eye(classes)[data.targets].T[-outputs:] if classes else data.targets[None]
    objective = PenalisedLoss(data.features / 10, data, targets, 0.1)
    point = rng.normal(size=5 * 4 + outputs * 6)
    slow = optimize.approx_fprime(point, lambda flat: objective.evaluate(flat, 5)[0], 1e-7)
    np.testing.assert_allclose(objective.evaluate(point, 5)[1], slow, atol=1e-4)


def test_exclusive_or_needs_more_than_one_unit():
    X = np.random.default_rng(0).uniform(-1, 1, (600, 2))
    chosen = rp.select(X, X.prod(1) > 0, families=[rp.families.Network(levels=[1, 8])])
    assert chosen.level == 8 and chosen.certificate.upper < 0.1
    assert chosen.params["vc_dimension_bound"] > chosen.params["weights"] == 33


def test_running_out_of_steps_is_reported(monkeypatch):
    monkeypatch.setattr("riskpath.families._network._MOST_STEPS", 2)
    data = numeric_data(2)
    chosen = rp.select(data.features, data.targets, families=[rp.families.Network(levels=[4])])
    assert "not-converged" in [note.code for note in chosen.notes]


def test_the_inputs_are_never_clipped_as_the_growth_function_assumes():
    predictor = fit_path(rp.families.Network(levels=[8]), numeric_data(2, 60)).predictor(0)
    near, far = (predictor.basis.transform(np.full((1, 5), size)) for size in (1e20, 1e40))
    assert near.any() and far == pytest.approx(1e20 * near)
