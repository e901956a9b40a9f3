import numpy as np
import pytest
from scipy import optimize, special, stats

import riskpath as rp
from tests.samples import fit_path, numeric_data

NORMS = [0.1, 0.5, 50]
FAMILY = rp.families.Linear(constrained=True, levels=NORMS)


@pytest.mark.parametrize("classes", [0, 3])
def test_each_level_solves_the_constrained_problem(classes):
    data = numeric_data(classes, 100, columns=3)
    path, outputs = fit_path(FAMILY, data), data.objective.outputs
    design, scale = path.basis.transform(data.features), 1 if classes else data.targets.std()

    def loss(flat):
        scores = design @ flat[outputs:].reshape(outputs, 3).T + flat[:outputs]
        if not classes:
            return np.mean((scores[:, 0] - data.targets) ** 2)
        return np.mean(special.logsumexp(scores, 1) - scores[np.arange(100), data.targets])

    for index, norm in enumerate(NORMS):
        inside = optimize.NonlinearConstraint(
            lambda v: v[outputs:] @ v[outputs:], 0, (norm * scale) ** 2
        )
        best = optimize.minimize(loss, np.full(4 * outputs, 0.01), constraints=inside, tol=1e-12)
        ours = np.r_[path.intercepts[index], path.weights[index].ravel()]
        assert loss(ours) == pytest.approx(best.fun, abs=1e-5)
        assert np.linalg.norm(path.weights[index]) <= norm * scale * (1 + 1e-4)


def test_the_intercept_counts_towards_the_norm_for_two_classes():
    path = fit_path(FAMILY, numeric_data(2))
    lengths = np.hypot(np.linalg.norm(path.weights[:, 0], axis=1), path.intercepts[:, 0])
    assert (lengths <= NORMS).all() and lengths[:2] == pytest.approx(NORMS[:2], rel=1e-3)


def test_the_margin_bound_covers_the_known_error_and_says_something():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=4000)
        X = rng.normal(size=(4000, 3)) + np.outer(2 * y - 1, [1.5, 0, 0])
        family = rp.families.Linear(constrained=True, levels=[1, 2, 4])
        chosen = rp.select(X, y, families=[family], rule="srm", certify=False)
        raw = chosen.model._trained.predictor.raw(np.vstack([np.zeros(3), np.eye(3)]))[:, 0]
        w, b = raw[1:] - raw[0], raw[0]
        error = stats.norm.cdf(-(1.5 * w[0] + np.array([b, -b])) / np.linalg.norm(w)).mean()
        assert error < chosen.paths["linear"].scores["srm"].min() < 0.2
