import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskpath.bounds._uniform import hypergeometric_upper, kl_upper, log_sauer
from riskpath.bounds._vc import kearns_estimate


def sauer_sum(points, dimension):
    return sum(math.comb(points, i) for i in range(dimension + 1))


@given(st.integers(1, 200), st.integers(0, 250))
def test_log_sauer_is_above_the_exact_sum(points, dimension):
    assert log_sauer(points, dimension) >= math.log(sauer_sum(points, dimension)) - 1e-12


def test_reference_values():
    assert log_sauer(100, 5) == pytest.approx(19.9786613678, abs=1e-9)
    assert kl_upper(0.1, math.log(2**20 / 0.05) / 1000) == pytest.approx(0.163868726573, abs=1e-9)
    assert kearns_estimate(0.1, 1000, 10, 1) == pytest.approx(0.228063465834, abs=1e-9)
    assert kearns_estimate(0.1, 1000, 10, 2) == pytest.approx(0.356126931668, abs=1e-9)
    assert kearns_estimate(0, 100, np.array([37, 90, 100]), 1) == pytest.approx([0.74, 1.8, 2])


@pytest.mark.parametrize(
    ("errors", "rows", "dimension", "expected"),
    [(0, 1000, 10, 0.08025), (100, 1000, 10, 0.26675), (10, 200, 5, 0.29125)],
)
def test_hypergeometric_reference_values(errors, rows, dimension, expected):
    log_growth = math.log(sauer_sum(5 * rows, dimension))
    assert hypergeometric_upper(errors, rows, 4 * rows, log_growth, 0.05) == expected


@given(st.integers(2, 60), st.floats(0, 1), st.integers(1, 10**6))
def test_hypergeometric_matches_exact_arithmetic(rows, share, growth):
    errors, ghosts = int(share * (rows - 1)), 4 * rows

    def cdf(total):
        ways = sum(math.comb(rows, i) * math.comb(ghosts, total - i) for i in range(errors + 1))
        return Fraction(ways, math.comb(rows + ghosts, total))

    totals = range(errors, errors + ghosts + 2)
    least = next(total for total in totals if cdf(total) <= Fraction(1, 80 * growth))
    expected = max(1, least - 1 - errors) / ghosts
    assert hypergeometric_upper(errors, rows, ghosts, math.log(growth), 0.05) == expected


@given(st.floats(0, 0.99), st.floats(-14, 0))
def test_kl_upper_errs_upwards_for_tiny_budgets(rate, log_budget):
    budget = 10**log_budget
    with mpmath.workdps(50):
        q, p = mpmath.mpf(rate), mpmath.mpf(float(kl_upper(rate, budget)))
        if p < 1 - 1e-9:
            kl = (q and q * mpmath.log(q / p)) + (1 - q) * mpmath.log((1 - q) / (1 - p))
            assert budget <= kl <= 1.0001 * budget + 2e-15


def test_kl_upper_at_the_extremes():
    assert kl_upper([0, 0.5, 1], [np.inf, np.inf, 0]).tolist() == [1, 1, 1]
