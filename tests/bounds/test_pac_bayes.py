import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from riskpath.bounds._margin import margin_counts, pac_bayes_upper


def plain_bound(margins, novelty, delta, rounding=0.0):
    """With no histogram, and a finer list of lengths."""
    rows, least = len(margins), math.inf
    for hurdle in np.arange(6) / 2:
        for length in np.geomspace(0.5, 20 * math.sqrt(rows), 190):
            rate = special.ndtr(hurdle - length * margins).mean()
            nats = length**2 * (novelty + 0.25 / rows) / 2 + math.log(48 * rows**1.5 / delta)

            def excess(p, rate=rate, nats=nats):
                return special.rel_entr([rate, 1 - rate], [p, 1 - p]).sum() - nats / rows

            upper = 1 if excess(1 - 1e-12) < 0 else optimize.brentq(excess, rate, 1 - 1e-12)
            least = min(least, upper / max(special.ndtr(hurdle - length * rounding), 1e-300))
    return least


def bound(margins, novelty=1.0, delta=0.05, rounding=0.0):
    counts = margin_counts(margins)[None]
    return pac_bayes_upper(counts, np.array([novelty]), np.array([rounding]), delta)[0]


@pytest.mark.parametrize(
    ("rows", "novelty", "delta", "rounding"),
    [(300, 1, 0.05, 0), (5000, 0.1, 1e-30, 0), (1000, 0, 0.05, 0.005)],
)
def test_against_plain_arithmetic(rows, novelty, delta, rounding):
    margins = np.random.default_rng(0).normal(0.3, 0.15, rows).clip(-1, 1)
    expected = plain_bound(margins, novelty, delta, rounding)
    assert expected <= bound(margins, novelty, delta, rounding) <= 1.02 * expected < 0.6


def test_it_covers_mistakes_by_a_hair_which_noise_would_halve():
    """A third of the rows are barely wrong. With no divisor, the bound would be near a sixth."""
    rng = np.random.default_rng(0)
    bounds = [bound(np.where(rng.random(20_000) < 1 / 3, -1e-9, 0.9), novelty=0) for _ in range(40)]
    assert np.count_nonzero(np.less(bounds, 1 / 3)) <= stats.binom.isf(1e-3, 40, 0.05)
    assert max(bounds) < 0.38


def test_lost_rows_few_rows_and_total_rounding_prove_nothing():
    assert bound(np.full(1000, np.nan)) >= 1
    assert bound(np.ones(7)) == 1
    assert bound(np.zeros(1000), rounding=1.0) >= 1
