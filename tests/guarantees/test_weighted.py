"""The balanced error's, the cost's and the recalls' bounds, against known truth."""

import itertools
from functools import partial

import numpy as np
import pytest
from scipy import stats

import riskpath as rp
from riskpath.bounds._holdout import _chernoff, _mean_of_binomials, balanced_upper, class_uppers
from tests.guarantees.checks import check_coverage, check_isolation
from tests.samples import mixed_frame


@pytest.mark.parametrize("upper", [_mean_of_binomials, _chernoff])
@pytest.mark.parametrize("rows", [(40,), (3, 25), (2, 5, 9)])
def test_the_exact_chance_of_missing_the_balanced_error(upper, rows):
    rows = np.array(rows)
    counts = np.array(list(itertools.product(*map(range, rows + 1))))
    bounds = np.array([upper(errors, rows, 0.1) for errors in counts])
    rates = np.random.default_rng(0).beta(0.6, 0.6, (1000, 1, len(rows)))
    chances = stats.binom.pmf(counts, rows, rates).prod(axis=2)
    assert 0.002 < (chances * (bounds < rates.mean(axis=2))).sum(axis=1).max() <= 0.1


def test_many_classes_pool_their_evidence():
    errors, rows = np.full(26, 6), np.full(26, 30)
    upper, method = balanced_upper(errors, rows, 0.05)
    assert method == "chernoff"
    # With equal sizes it is the relative-entropy bound on all the rows together.
    assert 780 * stats.entropy([0.2, 0.8], [upper, 1 - upper]) == pytest.approx(np.log(20), 0.01)
    assert upper < 0.24 < 0.45 < np.mean(class_uppers(errors, rows, 0.05))


@pytest.mark.parametrize("options", [{"loss": "balanced-error"}, {"costs": {"a": 5}}])
def test_sealed_rows_do_not_change_a_weighted_model(options):
    select = partial(rp.select, families=["tree", "linear"], **options)
    check_isolation(select, *mixed_frame("multiclass"))


SHARES = np.array([0.7, 0.2, 0.1])
CONFUSION = np.array([[0.8, 0.15, 0.05], [0.3, 0.6, 0.1], [0.2, 0.3, 0.5]])


def certified(rng, **options):
    truth = rng.choice(3, 400, p=SHARES)
    return rp.certify(None, rng.multinomial(1, CONFUSION[truth]).argmax(axis=1), truth, **options)


@pytest.mark.parametrize(
    "more", [{}, {0: 0.5, (1, 0): 2, (1, 2): 3}], ids=["three costs", "six costs"]
)
def test_coverage_of_the_cost(more):
    costs = {2: 4, (2, 0): 12} | more
    matrix = [*([[0, 0.5, 0.5], [2, 0, 3]] if more else [[0, 1, 1], [1, 0, 1]]), [12, 4, 0]]
    truth = SHARES @ (CONFUSION * matrix).sum(axis=1)
    check_coverage(lambda rng: (certified(rng, costs=costs).upper, truth), fewest=3, runs=600)


def test_coverage_of_all_recalls_at_once():
    def trial(rng):
        lowers = [recall.lower for recall in certified(rng).recalls]
        return (np.diag(CONFUSION) - lowers).min(), 0

    check_coverage(trial, fewest=40)


@pytest.mark.slow
def test_coverage_of_a_model_selected_on_balanced_error():
    chances, values = np.array([0.05, 0.1, 0.15, 0.3, 0.5]), np.arange(5)[:, None]

    def trial(rng):
        x = rng.integers(0, 5, 400)
        y = (rng.random(400) < chances[x]).astype(int)
        chosen = rp.select(x[:, None], y, families="tree", loss="balanced-error")
        says_one = chosen.model.predict(values) == 1
        missed = chances[~says_one].sum() / chances.sum()
        return chosen.certificate.upper, (missed + (1 - chances)[says_one].sum() / 3.9) / 2

    check_coverage(trial)
