import numpy as np
from scipy import stats

import riskpath as rp
from riskpath.families._kernel_family import Adaptation, relevance
from tests.samples import dataset


def test_relevance_singles_out_the_columns_that_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 20))
    weights = relevance(dataset(X, X[:, 3] + X[:, 7] ** 2, 0), rng)
    assert weights[[3, 7]].min() > 5 * np.delete(weights, [3, 7]).max()


def test_a_warp_keeps_the_order_and_lessens_the_skew():
    rng = np.random.default_rng(0)
    x = np.sort(rng.lognormal(size=500))[:, None]
    distance = Adaptation(0.6, 0).distance(dataset(x, x[:, 0], 0), rng, squared=False)
    points = distance.bounded(np.vstack([x, [[1e3]]]))[:, 0]
    assert (np.diff(points) > 0).all()
    assert stats.skew(points[:-1]) < stats.skew(x[:, 0]) / 2
    assert abs(points[:-1].std() - 1) < 1e-9


def test_the_distance_does_not_teach_leave_one_out_the_noise():
    errors = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(150, 300)), np.arange(150) % 2
        family = rp.families.KernelRidge(levels=[1e-3])
        chosen = rp.select(X, y, families=[family], certify=False, effort="quick")
        errors.append(chosen.estimate)
    assert np.mean(errors) > 0.45
