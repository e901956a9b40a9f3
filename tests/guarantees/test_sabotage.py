"""Each classic way to fake a certificate must trip one of the checks."""

import math
from functools import partial

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from riskpath._certify.sealed import rows as sealed
from riskpath._certify.sealed import sealing
from riskpath._certify.sealed.sealing import split_rows
from riskpath.bounds import _holdout
from riskpath.bounds._holdout import binomial_upper
from tests.guarantees import worlds
from tests.guarantees.checks import check_coverage, check_exact, check_isolation
from tests.samples import mixed_frame


def select_with(k, X, y, **options):
    return rp.select(X, y, families=[rp.families.Neighbors(levels=[k])], rule="holdout", **options)


def tightest(selections):
    return min(selections, key=lambda chosen: chosen.certificate.upper)


def screening_first(X, y):
    X = pd.DataFrame(X)
    scores = np.abs((np.unique(y, return_inverse=True)[1] - 0.5) @ (X - X.mean()).to_numpy())
    return select_with(25, X.iloc[:, np.sort(np.argsort(scores)[-25:])], y)


def test_screening_before_the_split():
    with pytest.raises(AssertionError, match="misses too often"):
        check_coverage(worlds.coin_flips(screening_first, 500))
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(100, 60))), rng.choice(["a", "b"], 100)
    with pytest.raises(AssertionError, match="the model changed"):
        check_isolation(screening_first, X, y)


def test_choosing_on_the_sealed_rows():
    def peeking(X, y):
        return tightest(select_with(k, X, y) for k in (1, 3, 7, 15, 31, 63))

    with pytest.raises(AssertionError, match="the model changed"):
        check_isolation(peeking, *mixed_frame("binary"))


def test_refitting_on_every_row(monkeypatch):
    def overlapping(rows, groups, seed, **options):
        return sealing.Split(np.arange(rows), split_rows(rows, groups, seed, **options).sealed)

    monkeypatch.setattr(sealing, "split_rows", overlapping)
    with pytest.raises(AssertionError, match="the model changed"):
        check_isolation(partial(select_with, 5, independent=True), *mixed_frame("binary"))


def test_best_of_five_splits():
    def retrying(X, y):
        return tightest(select_with(1, X, y, random_state=seed) for seed in range(5))

    with pytest.raises(AssertionError, match="misses too often"):
        check_coverage(worlds.coin_flips(retrying, 2))


def test_splitting_groups(monkeypatch):
    monkeypatch.setattr(
        sealing,
        "split_rows",
        lambda rows, groups, seed, **options: split_rows(rows, None, seed, **options),
    )
    monkeypatch.setattr(sealed, "one_per_group", lambda rows, groups, seed: rows)
    with pytest.raises(AssertionError, match="misses too often"):
        check_coverage(worlds.repeated_patients(partial(select_with, 1, independent=True)))


def one_error_fewer(errors, rows, delta):
    return binomial_upper(max(errors - 1, 0), rows, delta)


def normal_approximation(errors, rows, delta):
    rate = errors / rows
    return rate + 1.645 * math.sqrt(rate * (1 - rate) / rows)


@pytest.mark.parametrize("wrong_upper", [one_error_fewer, normal_approximation])
def test_a_wrong_formula(wrong_upper, monkeypatch):
    with pytest.raises(AssertionError, match="not exact"):
        check_exact(wrong_upper)
    monkeypatch.setattr(_holdout, "binomial_upper", wrong_upper)
    with pytest.raises(AssertionError, match="misses too often"):
        check_coverage(worlds.noisy_steps(partial(select_with, 75), [0.2]))


def test_a_bound_that_says_nothing():
    with pytest.raises(AssertionError, match="needlessly loose"):
        check_coverage(lambda rng: (1.0, 0.5), fewest=55)
