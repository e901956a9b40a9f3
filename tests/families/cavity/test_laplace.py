from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize

import riskpath as rp
from tests.samples import fit_path, numeric_data


@pytest.mark.parametrize("classes", [0, 2])
def test_the_free_energy_is_the_penalised_loss_and_half_a_log_determinant(classes):
    data = numeric_data(classes, 60, columns=2)
    if not classes:
        data = replace(data, targets=data.targets / data.targets.std())
    path = fit_path(rp.families.Network(levels=[3], penalty=0.01), data)
    network, design, ridge = path.predictor(0), path.inputs.transform(data.features), 0.6

    def scores(flat):
        return np.maximum(design @ flat[:6].reshape(3, 2).T + flat[9:12], 0) @ flat[6:9] + flat[12]

    weights = np.r_[network.basis.weights.ravel(), network.weights[0]]
    point = np.r_[weights, network.basis.biases, network.intercepts]
    jacobian, fitted = optimize.approx_fprime(point, scores, 1e-9), scores(point)
    energy, curvatures = ridge * weights @ weights / 2, np.ones(60)
    if classes:
        energy += np.logaddexp(0, fitted * (1 - 2 * data.targets)).sum()
        curvatures = 1 / (2 + 2 * np.cosh(fitted))
    else:
        energy = 30 * np.log((2 * energy + np.square(fitted - data.targets).sum()) / 60)
    volume = np.linalg.slogdet(np.eye(13) + jacobian.T * curvatures @ jacobian / ridge)[1]
    assert next(path.cavities(data)).free_energy == pytest.approx(energy + volume / 2, abs=0.01)


@pytest.mark.parametrize("largest_exact", [3000, 0], ids=["exact", "mean field"])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_sm_finds_a_width_between_the_extremes_and_knows_its_loss(task, largest_exact, monkeypatch):
    monkeypatch.setattr("riskpath.families._network.LARGEST_EXACT", largest_exact)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3400, 5))
    y = np.abs(X[:, 0]) - np.abs(X[:, 1]) + 0.3 * rng.normal(size=len(X))
    y = y > 0 if task == "classification" else 50 * y
    family = rp.families.Network(levels=[1, 6, 40])
    chosen = rp.select(X[:400], y[:400], families=family, rule="sm", certify=False)
    assert chosen.level == 6 and chosen.paths["network"].kinds["sm"] == "estimate"
    misses = np.mean((1.0 * chosen.model.predict(X[400:]) - y[400:]) ** 2)
    # Three standard errors of an error rate on 400 rows.
    assert chosen.estimate ** (1 + (task == "regression")) == pytest.approx(misses, rel=0.4)
