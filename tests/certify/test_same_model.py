"""The model that is certified must be the one that the user holds, or is told how to build."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import riskpath as rp
from tests.samples import mixed_frame

RNG = np.random.default_rng(0)
Y = 1 * (RNG.random(600) < 0.7)
GOOD, BAD = (special.expit(gap * (Y - 0.5) + RNG.normal(size=600)) for gap in (3, 0.5))
THREE = np.where(Y == 1, "cat", RNG.choice(["ant", "bee"], 600))


@pytest.mark.parametrize(
    ("task", "first", "second"),
    [
        ("binary", "recall>=0.8", "precision>=0.999"),
        ("regression", "coverage>=0.5", "coverage>=0.9"),
    ],
)
def test_a_model_keeps_its_setting_and_the_rows_that_set_it_cannot_certify_it(task, first, second):
    X, y = mixed_frame(task, 400)
    chosen = rp.select(X, y, families="linear", require=first)
    assert chosen.certificate.required.is_in_model
    with pytest.raises(rp.RiskPathError, match="cannot change"):
        rp.certify(chosen.model, *mixed_frame(task, seed=1), require=second)
    with pytest.raises(rp.RiskPathError, match="took its threshold from them"):
        rp.certify(chosen.model, X.iloc[chosen.sealed_rows], y[chosen.sealed_rows])


def test_a_new_width_is_constant_even_if_the_model_has_a_spread():
    model = rp.select(
        *mixed_frame("regression"), families="linear", require="coverage>=0.999"
    ).model
    X, y = mixed_frame("regression", 500, seed=1)
    found = rp.certify(model, X, y, require="coverage>=0.9")
    assert f"take each prediction ± {found.threshold!r}." in str(found)
    assert np.mean(np.abs(model.predict(X) - y) <= found.threshold) == found["coverage"].observed


@pytest.mark.parametrize("loss", ["auc", "brier"])
def test_a_lone_column_means_the_same_beside_a_matrix(loss):
    mixed = rp.compare(Y, np.column_stack([1 - BAD, BAD]), GOOD, loss=loss)
    assert mixed == rp.compare(Y, BAD, GOOD, loss=loss) and mixed.better == "second"
    with pytest.raises(rp.RiskPathError, match="in the same way"):
        rp.compare(THREE, RNG.dirichlet([1] * 3, 600), GOOD, loss=loss, positive="cat")


def test_a_lone_column_says_which_class_it_is_taken_for():
    labels = np.where(Y == 1, "well", "sick")
    with pytest.warns(UserWarning, match="taken to mean 'sick'"):
        assert rp.certify_predictions(labels, scores=GOOD)["auc"].observed < 0.1
    named = pd.Series(GOOD, name="probability_well")
    found = rp.certify_predictions(labels, scores=named)
    assert (
        found["auc"].lower > 0.9 and "A higher score is taken to mean 'well'." in found.assumptions
    )
    with pytest.raises(rp.RiskPathError, match="both named"):
        rp.certify_predictions(labels, scores=named, positive="sick")


def test_an_unmet_requirement_invents_no_answers():
    options = {"loss": "error", "require": "recall>=0.9999"}
    assert (
        rp.certify_predictions(Y, scores=BAD, **options).errors
        == rp.certify_predictions(Y, scores=BAD, loss="error").errors
    )
    unscaled = rp.certify_predictions(Y, scores=special.logit(BAD), **options)
    assert (unscaled.upper, unscaled["specificity"].lower) == (1, 0)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_threshold_works_as_printed_and_in_the_scores_own_type(kind):
    scores = np.ceil(5 * GOOD).astype(kind)
    found = rp.certify_predictions(Y, scores=scores, require="specificity>=0.9")
    assert f"from a score of {found.threshold!r} up" in str(found)
    passed = np.mean(~(scores >= found.threshold)[Y == 0])
    assert passed == pytest.approx(found["specificity"].observed) and passed > 0.9


def test_further_claims_name_their_class_and_their_cap():
    text = str(rp.certify_predictions(Y, scores=GOOD, claims=["recall", "log-loss"]))
    assert "recall for '1' at least" in text and "counting any loss above 7 as 7" in text


def test_one_threshold_tells_only_its_class_from_the_rest():
    options = {"scores": GOOD, "positive": "cat", "require": "recall>=0.9", "claims": "error"}
    found = rp.certify_predictions(THREE, **options)
    assert found.errors == np.sum((found.threshold <= GOOD) != Y)
    assert [each.label for each in found.recalls] == ["any other class", "cat"]
    with pytest.raises(rp.RiskPathError, match="what the other rows get"):
        rp.certify_predictions(THREE, THREE, **options)


def test_no_sealed_weight_chooses_the_method():
    X, y = mixed_frame("binary")
    weights = np.ones(len(y))
    equal = rp.select(X, y, families="linear", weights=weights)
    weights[equal.sealed_rows[0]] = 1000
    heavy = rp.select(X, y, families="linear", weights=weights).certificate
    assert heavy.uncapped != equal.certificate.uncapped  # an estimate, and all that may differ
    claims = (replace(heavy.claims[0], uncapped=equal.certificate.uncapped),)
    assert replace(heavy, claims=claims, uncapped=equal.certificate.uncapped) == equal.certificate
    assert equal.certificate.weight_cap == 1


def test_classes_that_the_rows_named_get_delta_by_their_own_rows():
    sizes = np.unique(THREE, return_counts=True)[1]
    shares = stats.beta.isf(0.05 * sizes / 1200, 1, sizes)
    found = rp.certify_predictions(THREE, THREE, loss="f1")
    assert found.upper == pytest.approx(np.mean(shares / (2 - shares)))
