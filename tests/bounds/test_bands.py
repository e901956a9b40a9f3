import math

import numpy as np
import pytest
from scipy import stats

from riskpath.bounds import _ranks
from riskpath.bounds._ranks import band_upper
from tests.bounds.misses import DELTAS, short_and_long, too_many


def whole_band(rows, delta):
    return band_upper(np.arange(rows + 1), rows, delta)


def exact_miss_chance(band):
    """The chance that fewer than c + 1 uniform draws lie below band[c], for some c."""
    rows = len(band) - 1
    counts = np.arange(rows + 1)
    chances, last = (counts == 0) * 1.0, 0.0
    for c, edge in enumerate(band[band < 1]):
        step = (edge - last) / (1 - last)
        chances = chances @ stats.binom.pmf(counts - counts[:, None], rows - counts[:, None], step)
        chances[: c + 1], last = 0, edge
    return 1 - chances.sum()


@pytest.mark.parametrize("delta", [0.3, 0.05, 1e-6])
@pytest.mark.parametrize("rows", [1, 2, 10, 70])
def test_the_exact_chance_of_a_miss_is_nearly_delta(rows, delta):
    assert (0.6 if rows >= 10 else 0.2) < exact_miss_chance(whole_band(rows, delta)) / delta <= 1


@pytest.mark.parametrize(("count", "rows"), [(0, 10), (9, 10), (30, 100), (3, 5000), (2500, 5000)])
def test_the_bound_is_where_the_plain_average_reaches_its_goal(count, rows):
    def average(u):
        thetas = 1 - np.exp(-_ranks._tilts(rows))
        logs = count * np.log(1 - thetas) + (rows - count) * np.log(1 + thetas * u / (1 - u))
        return np.exp(logs).mean()

    bound = band_upper(np.array([count]), rows, 0.05)[0]
    assert average(bound) >= 20 > average(bound - 0.15 * math.sqrt(bound * (1 - bound) / rows))


def misses(band, values, runs):
    """Scores are uniform on `values` values, so that few of them make many ties."""
    rng, rows = np.random.default_rng(0), len(band) - 1
    truth = np.arange(1, values + 1) / values
    counts = rng.multinomial(rows, np.full(values, 1 / values), runs).cumsum(axis=1)
    return (band[counts] < truth).any(axis=1)


@short_and_long(1000)
@pytest.mark.parametrize(("rows", "values"), [(10, 500), (300, 7), (20_000, 500)])
def test_every_threshold_is_covered(rows, values, runs):
    assert not too_many(misses(whole_band(rows, 0.1), values, runs), 0.1)


def test_pointwise_bounds_and_a_count_off_by_one_are_caught():
    counts = np.arange(300)
    pointwise = np.append(stats.beta.isf(0.1, counts + 1, 300 - counts), 1)
    assert too_many(misses(pointwise, 500, 1000), 0.1)
    band = whole_band(70, 0.05)
    assert exact_miss_chance(np.concatenate([band[:1], band[:-2], [1]])) > 0.05


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize("rows", [0, 1, 50, 20_000])
def test_the_edges(rows, delta):
    band = whole_band(rows, delta)
    assert band[-1] == 1
    assert (np.diff(band) >= 0).all()
    assert (band > 0).all()
    assert band_upper(np.empty(0, dtype=int), rows, delta).shape == (0,)
