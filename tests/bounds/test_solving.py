import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from riskpath import RiskPathError
from riskpath import bounds as b
from riskpath.bounds._uniform import log_binomial

REALIZABLE = [b.finite_realizable(1000), b.blumer(3), b.blumer(3, form="sum")]
AGNOSTIC = [
    b.holdout(),
    b.finite_agnostic(1000),
    b.erm_excess(1000),
    b.occam(bits=30),
    b.float_parameters(3),
    b.vapnik_additive(5),
    b.vapnik_relative(5),
    b.vapnik_bounded_loss(5, cap=3),
    b.hypergeometric(5),
    b.radius_margin(2, 3),
    b.rademacher(1, 5),
    b.pac_bayes(12.5),
    b.compression(7),
]
CASES = [(bound, 0) for bound in REALIZABLE + AGNOSTIC] + [(bound, 0.03) for bound in AGNOSTIC]
each_case = pytest.mark.parametrize(("bound", "rate"), CASES, ids=lambda x: getattr(x, "name", x))


def test_reference_sample_sizes():
    assert b.finite_realizable(59049).rows(0.1) == 140
    assert b.finite_agnostic(1000).rows(0.05) == 1981
    assert b.finite_agnostic(1000, two_sided=True).rows(0.05) == 2120
    assert b.float_parameters(10).rows(0.05) == 89461
    assert [b.blumer(3, form=form).rows(0.1) for form in ("sum", "max")] == [1899, 1686]


@pytest.mark.parametrize(
    ("bound", "rows", "errors", "expected"),
    [
        (b.erm_excess(1000), 1000, 0, 0.145579083203),
        (b.occam(2**20), 1000, 100, 0.163868726573),
        (b.holdout(), 100, 0, 0.029513049607),
        (b.holdout(), 100, 10, 0.163717623276),
        (b.vapnik_additive(10), 1000, 0, 0.260548069344),
        (b.vapnik_bounded_loss(10, cap=2), 1000, 0, 2 * 0.260548069344),
        (b.vapnik_relative(10), 1000, 0, 0.269460801201),
        (b.vapnik_relative(10), 1000, 100, 0.447094147426),
        (b.kearns(10), 1000, 100, 0.228063465834),
        (b.kearns(10, c0=2), 1000, 100, 0.356126931668),
        (b.kearns(90), 100, 0, 1.8),
        (b.hypergeometric(10), 1000, 0, 0.08025),
        (b.hypergeometric(10), 1000, 100, 0.26675),
        (b.hypergeometric(5), 200, 10, 0.29125),
        (b.hypergeometric(50), 2000, 100, 0.28675),
        (b.rademacher(1, 5), 10000, 500, 0.162238734153),
        # With no errors, kl(0 ‖ p) = −ln(1 − p).
        (b.pac_bayes(3), 400, 0, 1 - (0.05 / (40 * math.e**3)) ** (1 / 400)),
        (b.compression(3), 100, 0, 1 - (0.05 / (161700 * 20)) ** (1 / 97)),
    ],
)
def test_reference_errors(bound, rows, errors, expected):
    assert bound.error(rows, errors=errors) == pytest.approx(expected, abs=1e-9)


def test_other_reference_values():
    assert b.sauer(100, 5) == 79375496
    assert b.sauer_log(100, 5, relaxed=True) == pytest.approx(19.9786613678, abs=1e-9)
    assert [b.radius_margin_dimension(2, 3, features=n) for n in (10, 100)] == [11, 37]
    # Looser texts leave out the 1/m, and some the 4 beside δ as well.
    roots = [b.vapnik_additive(10).error(1000, delta=delta) - 1e-3 for delta in (0.2, 0.05)]
    assert roots == pytest.approx([0.256863594032, 0.259548069344], abs=1e-9)


@given(st.integers(1, 3000), st.integers(0, 1600))
def test_logs_are_just_above_the_exact_counts(points, dimension):
    assert -1e-12 <= b.sauer_log(points, dimension) - math.log(b.sauer(points, dimension)) < 0.75
    chosen = min(points, dimension)
    assert 0 <= log_binomial(points, chosen) - math.log(math.comb(points, chosen)) < 1e-3


@each_case
def test_rows_round_trip(bound, rate):
    for target, delta in [(0.05, 0.05), (0.4, 1e-6)]:
        rows = bound.rows(target, error_rate=rate, delta=delta)
        assert bound.error(rows, error_rate=rate, delta=delta) <= target
        assert bound.error(rows - 1, error_rate=rate, delta=delta) > target


@each_case
def test_delta_round_trips(bound, rate):
    limit = bound.error(20_000, error_rate=rate, delta=0.01)
    delta = bound.delta(limit, 20_000, error_rate=rate)
    assert bound.error(20_000, error_rate=rate, delta=delta) <= limit
    if bound.name != "blumer":  # its larger term has no δ
        assert delta == pytest.approx(0.01, rel=0.25 if bound.name == "hypergeometric" else 1e-6)


def test_delta_at_the_extremes():
    assert b.holdout().delta(0.01, 100, errors=90) == pytest.approx(1)
    assert b.vapnik_additive(50).delta(0.01, 100) == 1
    assert b.holdout().delta(0.5, 10**6) == 1e-300


def test_huge_samples_and_classes():
    log_size = 10**6 * math.log(2) + math.log(20)
    for bound in (b.finite_realizable(2**10**6), b.finite_realizable(bits=10**6)):
        assert bound.error(10**12) == pytest.approx(log_size / 1e12)
    assert b.finite_agnostic(bits=1e6).rows(1e-3) == pytest.approx(log_size / 2e-6, rel=1e-11)
    assert b.occam(bits=1e6).error(10**12) == pytest.approx(log_size / 1e12, rel=1e-5)
    tight, loose = (
        make(10**6).error(10**12, error_rate=0.1) for make in (b.hypergeometric, b.vapnik_relative)
    )
    assert 0.1 < tight < loose < 0.11


def test_test_set_size_is_the_least_and_more_rows_do_no_harm():
    def certifies(errors, rows):
        return stats.binom.cdf(errors, rows, 0.05) <= 0.05

    sizes, rows = np.arange(1, 3000), b.holdout().rows(0.05, error_rate=0.03)
    assert rows == sizes[certifies(-(-3 * sizes // 100), sizes)][0]
    assert certifies(3 * sizes // 100, sizes)[rows - 1 :].all()


@pytest.mark.parametrize("chance", [0.5, 0.9, 0.99])
def test_planned_test_set_succeeds_as_often_as_promised(chance):
    sizes = np.arange(1, 3000)
    allowed = stats.binom.ppf(0.05, sizes, 0.05) - 1
    enough = stats.binom.cdf(allowed, sizes, 0.03) >= chance
    assert b.holdout_rows(0.05, true_error=0.03, chance=chance) == sizes[enough][0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: b.holdout().error(100, delta=1), "delta"),
        (lambda: b.holdout().error(100, delta=math.nan), "delta"),
        (lambda: b.holdout().error(100, errors=101), "errors must be"),
        (lambda: b.holdout().error(0), "rows must be"),
        (lambda: b.holdout().error(9, errors=1, error_rate=0.1), "not both"),
        (lambda: b.holdout().error(9, error_rate=3), "error_rate"),
        (lambda: b.holdout().rows(5), "target must be below 1"),
        (lambda: b.holdout().rows(0.05, error_rate=0.05), "above error_rate"),
        (lambda: b.holdout_rows(0.05, true_error=0.06), "above true_error"),
        (lambda: b.occam(), "hypotheses or as bits"),
        (lambda: b.occam(0), "hypotheses must be"),
        (lambda: b.occam(bits=-1), "bits must be"),
        (lambda: b.blumer(3).error(100, errors=1), "only when no errors"),
        (lambda: b.blumer(3, form="mean"), "no form"),
        (lambda: b.vapnik_additive(math.inf), "dimension"),
        (lambda: b.vapnik_additive(10**6).rows(1e-6), "more than 10"),
        (lambda: b.vapnik_bounded_loss(3, cap=math.inf), "cap"),
        (lambda: b.kearns(3).delta(0.1, 100), "no δ"),
        (lambda: b.rademacher(0, 1), "radius"),
        (lambda: b.sauer(10**12, 10**6), "sauer_log"),
    ],
)
def test_nonsense_is_named(call, message):
    with pytest.raises(RiskPathError, match=message):
        call()


def test_the_import_is_light():
    heavy = "{'scipy.stats', 'scipy.optimize', 'mpmath', 'numba'}"
    script = f"import sys, riskpath.bounds; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
