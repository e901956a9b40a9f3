from itertools import combinations

import numpy as np
import pytest

from riskpath._numerics.linalg import least_nonnegative


def by_trying_every_support(curvature, push):
    points = [np.zeros(len(push))]
    for size in range(1, len(push) + 1):
        for free in map(list, combinations(range(len(push)), size)):
            found = np.linalg.solve(curvature[np.ix_(free, free)], push[free])
            points.append(np.bincount(free, found, len(push)))
    allowed = [point for point in points if point.min() >= 0]
    return min(allowed, key=lambda point: point @ curvature @ point / 2 - push @ point)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_nearly_parallel_columns_give_the_true_least(count):
    rng = np.random.default_rng(count)
    for _ in range(200):
        rows = rng.normal(size=(20, 1)) + 0.15 * rng.normal(size=(20, count + 1))
        columns, wanted = rows[:, 1:], rows[:, 0]
        problem = columns.T @ columns, columns.T @ wanted
        expected = by_trying_every_support(*problem)
        assert least_nonnegative(*problem) == pytest.approx(expected, abs=1e-8)
