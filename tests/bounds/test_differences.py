import numpy as np
import pytest
from scipy import stats

from riskpath.bounds import _differences
from riskpath.bounds._betting import mean_upper
from riskpath.bounds._differences import error_gap, mean_gap
from riskpath.bounds._holdout import binomial_upper, share_lower, share_upper
from tests.bounds.misses import DELTAS, short_and_long, too_many


def worst_miss_chance(rows, most, delta):
    """The exact chance that the lower end is too high, at its worst over many populations."""
    b, c = np.array([(b, m - b) for m in range(most + 1) for b in range(m + 1)]).T
    lower = np.array(
        [_differences._gap_lower(*pair, rows, delta / 2) for pair in zip(b, c, strict=True)]
    )
    worst, theta = 0, np.linspace(0, 1, 101)[:, None]
    given = stats.binom.pmf(b, b + c, theta)
    for s in np.linspace(0, 1 if most == rows else most / rows / 2, 101):
        chances = given * stats.binom.pmf(b + c, rows, s)
        worst = max(worst, (chances * (lower > s * (2 * theta - 1))).sum(axis=1).max())
    return worst


@pytest.mark.parametrize("delta", [0.05, 0.5])
@pytest.mark.parametrize(
    ("rows", "most"),
    [(3, 3), (20, 20), (500, 24), pytest.param(100, 100, marks=pytest.mark.slow)],
)
def test_the_exact_chance_of_a_miss_is_at_most_half_of_delta(rows, most, delta):
    assert 0.3 * delta / 2 < worst_miss_chance(rows, most, delta) <= delta / 2


def test_taking_the_share_of_disagreements_as_known_is_caught(monkeypatch):
    for name in ("share_lower", "share_upper"):
        monkeypatch.setattr(_differences, name, lambda count, rows, _: count / rows)
    assert worst_miss_chance(20, 20, 0.05) > 0.025


@pytest.mark.parametrize("delta", [0.05, 0.9, 1e-15])
@pytest.mark.parametrize("differing", [0, 5, 6, 9, 25, 110, 2000])
def test_zero_is_excluded_just_when_the_sign_test_rejects(differing, delta):
    edge = int(stats.binom.ppf(delta / 2, differing, 0.5))
    for b in {0, differing, *range(max(edge - 2, 0), min(edge + 2, differing))}:
        lower, upper = error_gap(b, differing - b, 2000, delta)
        assert (upper < 0) == (stats.binom.cdf(b, differing, 0.5) <= delta / 2)
        assert (lower > 0) == (stats.binom.sf(b - 1, differing, 0.5) <= delta / 2)
        assert lower <= (2 * b - differing) / 2000 <= upper


@pytest.mark.parametrize(("b", "c", "rows"), [(4, 17, 100), (17, 4, 100), (9, 9, 40)])
def test_the_lower_end_matches_a_search_of_every_population(b, c, rows):
    s, theta = np.meshgrid(np.linspace(0.001, 0.999, 700), np.linspace(0.001, 0.999, 700))
    w, alpha = abs(2 * theta - 1), 0.025
    first = stats.binom.sf(b - 1, b + c, theta[:, :1])
    second = np.where(
        theta < 0.5, stats.binom.cdf(b + c, rows, s[0]), stats.binom.sf(b + c - 1, rows, s[0])
    )
    shared = np.minimum(1 - (1 - w) ** (np.log2(1 / alpha) - 1), 0.95)
    outright = alpha * np.maximum(0.05, w**4)
    allowed = stats.norm.cdf(
        (w * stats.norm.isf(second) - stats.norm.isf(alpha - outright)) / np.sqrt(1 - w**2)
    )
    kept = (first > alpha * (1 - shared) + shared * allowed) & (second > shared * outright)
    least = (s * (2 * theta - 1))[kept].min()
    assert least - 0.004 < error_gap(b, c, rows, 0.05)[0] <= least


@pytest.mark.parametrize(("b", "c", "rows"), [(40, 70, 2000), (2000, 3500, 100_000)])
def test_the_interval_is_little_wider_than_the_normal_approximation(b, c, rows):
    lower, upper = error_gap(b, c, rows, 0.05)
    assert upper - lower < 1.2 * 2 * 1.96 * np.sqrt(b + c - (b - c) ** 2 / rows) / rows


@pytest.mark.parametrize(("count", "rows"), [(0, 9), (9, 9), (40, 2000), (999, 10**8)])
def test_many_binomial_bounds_match_one_at_a_time(count, rows):
    deltas = np.array([1e-100, 1e-15, 0.05, 0.9])
    expected = [binomial_upper(count, rows, delta) for delta in deltas]
    assert share_upper(count, rows, deltas) == pytest.approx(expected, rel=1e-8)
    assert share_upper(count, rows, np.zeros(1)) == 1 - share_lower(count, rows, np.zeros(1)) == 1


def mean_misses(runs):
    """With these weights the first loss has mean 5/9, and the second ½."""
    rng, missed = np.random.default_rng(0), []
    for _ in range(runs):
        first, second = rng.random((2, 400))
        lower, upper = mean_gap(first, second, 0.1, (1 + first) / 2)
        missed.append(not lower <= 1 / 18 <= upper)
    return missed


@short_and_long(700)
def test_the_true_mean_gap_is_covered(runs):
    assert not too_many(mean_misses(runs), 0.1)


def test_spending_all_of_delta_on_each_side_is_caught(monkeypatch):
    monkeypatch.setattr(_differences, "mean_upper", lambda x, d, w: mean_upper(x, 2 * d, w))
    assert too_many(mean_misses(700), 0.1)


def test_pairing_finds_a_small_steady_gain():
    losses = np.random.default_rng(1).uniform(0.1, 1, 2000)
    lower, upper = mean_gap(losses - 0.01, losses, 0.05)
    assert -0.015 < lower < -0.01 < upper < -0.005


@pytest.mark.parametrize("delta", DELTAS)
def test_the_edges(delta):
    assert error_gap(0, 0, 0, delta) == mean_gap(np.empty(0), np.empty(0), delta) == (-1, 1)
    assert error_gap(7, 0, 7, delta)[1] == mean_gap(np.ones(7), np.zeros(7), delta)[1] == 1
    assert error_gap(0, 0, 7, delta)[0] < 0
