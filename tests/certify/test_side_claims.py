"""Claims derived from the rates by class, the paired F1, subgroups' needs, and class weights."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import riskpath as rp
from riskpath._certify.rates import Rates
from riskpath._core.metric import Terms
from riskpath._report.terminal import certificate_summary
from riskpath.bounds import _differences
from tests.certify.populations import SMOOTH, Population

RUNS = 100
_LINE = np.linspace(0, 1, 2000)
# With no false alarms and half of the positives missed, the error turns on the prevalence.
APART = Population(_LINE, 1.0 * (_LINE > 0.9))


def misses(trial):
    return sum(not trial(np.random.default_rng(run)) for run in range(RUNS))


def too_many(delta):
    return stats.binom.isf(1e-3, RUNS, delta)


def test_three_errors_in_224_rows():
    rng = np.random.default_rng(0)
    y = rng.permutation(224) < 85
    found = rp.certify_predictions(
        y, scores=(y + rng.random(224)) / 2, loss="error", require="recall>=0.9"
    )
    assert found.errors == 3 and found.method == "rates by class"
    assert 0.06 < found.upper <= 0.066 and 0.895 <= found["precision"].lower < 0.91


def side_claims_hold(population, require, rows):
    """Or the requirement itself failed, which has its own 60% of δ."""

    def trial(rng):
        y, given, _ = population.draw(rng, rows)
        found = rp.certify_predictions(
            y,
            **given,
            loss="f1",
            claims="precision",
            require=require,
            positive=1,
            confidence=0.8,
            independent=True,
        )
        required = replace(found, claims=(found[found.required.metric],))
        return population.holds(found) or not population.holds(required)

    return trial


@pytest.mark.slow
@pytest.mark.parametrize(
    ("population", "require", "rows"),
    [(SMOOTH, "specificity>=0.8", 300), (SMOOTH, "recall>=0.97", 60), (APART, "recall>=0.5", 500)],
)
def test_derived_claims_miss_within_their_share(population, require, rows):
    assert misses(side_claims_hold(population, require, rows)) <= too_many(0.4 * 0.2)


def error_holds(rng):
    y, given, _ = APART.draw(rng, 3000)
    options = {"require": "recall>=0.1", "positive": 1, "confidence": 0.6, "independent": True}
    found = rp.certify_predictions(y, **given, loss="error", **options)
    recall, error = (APART.truth(name, found.threshold) for name in ("recall", "error"))
    return error <= found.upper or recall < found["recall"].lower


def test_taking_the_prevalence_as_known_is_caught(monkeypatch):
    assert misses(error_holds) <= too_many(0.04)
    honest = Rates.of

    def careless(plan, outcome, rows, terms, seed):
        rates = honest(plan, outcome, rows, terms, seed)
        return replace(rates, prevalence=(rows.truth.mean(),) * 2)

    monkeypatch.setattr(Rates, "of", careless)
    assert misses(error_holds) > too_many(0.04)


def test_a_third_class_counts_in_the_derived_error():
    rng = np.random.default_rng(0)
    y = rng.choice(["no", "yes", "other"], 2000, p=[0.5, 0.3, 0.2])
    X = {"x": (y == "yes") + rng.random(2000)}
    known = y != "other"
    model = rp.select({"x": X["x"][known] + 1e-3}, y[known], families="linear").model
    with pytest.warns(UserWarning, match="rare-class"):
        found = rp.certify(model, X, y, require="recall>=0.9")
    assert found.upper > found.observed > 0.2


@pytest.mark.parametrize("kind", [0, 1])
def test_forty_wins_to_none_prove_a_better_f1(kind):
    rng = np.random.default_rng(0)
    y = 1 * (rng.random(5000) < 0.3)
    first = y ^ (rng.random(5000) < 0.1)
    second = first.copy()
    second[rng.choice(np.flatnonzero((first == y) & (y == kind)), 40, replace=False)] ^= 1
    found, swapped = (rp.compare(y, *e, loss="f1") for e in ((first, second), (second, first)))
    assert found.better == "first" and 0 < found.lower < found.observed < found.upper
    assert (swapped.lower, swapped.upper) == (-found.upper, -found.lower)


# Rows by (positive, first flags, second flags). The first model flags far more of them.
_KINDS = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)], bool)
_SHARES = np.array([0.3, 0.01, 0.35, 0.04, 0.02, 0.01, 0.17, 0.1])


def f1_gap_covers(weights, delta=0.4):
    mass, (truth, *flags) = _SHARES * weights, _KINDS.T
    first, second = (2 * mass @ (truth & each) / (mass @ truth + mass @ each) for each in flags)

    def trial(rng):
        kinds = rng.choice(8, 600, p=_SHARES)
        lower, upper = _differences.f1_gap(*_KINDS[kinds].T, delta, weights[kinds])
        return lower <= second - first <= upper

    return trial


@pytest.mark.parametrize("weights", [np.ones(8), np.linspace(1, 0.2, 8)])
def test_the_paired_f1_covers_the_difference(weights):
    assert misses(f1_gap_covers(weights)) <= too_many(0.4)


def test_counting_a_miss_and_a_false_alarm_alike_is_caught(monkeypatch):
    monkeypatch.setattr(_differences, "_possible_losses", lambda *rows: [0.0])
    assert misses(f1_gap_covers(np.ones(8))) > too_many(0.4)


def test_a_loose_subgroup_says_how_many_rows_it_needs():
    def certified(rows):
        by = np.random.default_rng(0).permutation(3000 + rows) < rows
        said = np.zeros(len(by), int)
        said[np.flatnonzero(by)[::10]] = 1
        y = np.random.default_rng(1).integers(2, size=len(by))
        return rp.certify_predictions(y, y ^ said, by=by, independent=True)

    found = certified(30)
    needed = found["error", True].rows_needed
    assert found["error", False].rows_needed is None
    assert f"%  {needed:,}\n" in certificate_summary(found)
    assert certified(needed)["error", True].upper == pytest.approx(0.15, abs=0.006)


def rare_rows(rng, rows=1500):
    y = 1 * (rng.random(rows) < 0.1)
    return y, stats.norm.cdf(2 * y - 1 + rng.normal(size=rows))


def test_class_weights_cost_the_claims_by_class_nothing():
    y, scores = rare_rows(np.random.default_rng(0), 4000)
    options = {"claims": ["specificity", "recall"], "loss": "auc"}
    plain = rp.certify_predictions(y, scores=scores, **options)
    found = rp.certify_predictions(y, scores=scores, weights=1 + 49 * y, **options)
    assert found.class_weights == {"0": 1, "1": 50} and "its class's" in str(found)
    assert found["specificity"].lower > plain["specificity"].lower - 0.015
    assert found["auc"].lower > plain["auc"].lower - 0.015
    assert sum(each.rows for each in found.recalls) == found.n
    chosen = rp.select({"x": scores}, y, weights=1 + 49 * y, families="linear")
    assert chosen.certificate.class_weights == found.class_weights
    assert sum(each.rows for each in chosen.certificate.recalls) == len(chosen.sealed_rows)


def claims_by_class_hold(rng):
    """The negative rows are of two classes, and the heavy one is flagged more often."""
    y = rng.choice(3, 400, p=[0.5, 0.25, 0.25])
    said = np.where(rng.random(400) < np.array([0.1, 0.6, 0.8])[y], 2, 0)
    options = {"weights": np.array([1, 4, 8])[y], "positive": 2, "confidence": 0.7}
    found = rp.certify_predictions(y, said, loss="specificity", **options)
    return found["specificity"].lower <= 1 - (0.05 + 0.6) / 1.5


@pytest.mark.slow
def test_weighing_the_other_classes_alike_is_caught(monkeypatch):
    assert misses(claims_by_class_hold) <= too_many(0.3)
    monkeypatch.setattr(Terms, "by_side", lambda self, rows, code: replace(rows, weights=None))
    assert misses(claims_by_class_hold) > too_many(0.3)
