"""Caps and classes stand in the sentence that they limit, with an uncapped estimate beside it."""

import re

import numpy as np
import pytest
from scipy.stats import binom

import riskpath as rp
from riskpath._certify.weights import cap_from_first_rows
from riskpath._report.terminal import certificate_summary

RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 2))
Y = (X[:, 0] + RNG.normal(size=900) > 0).astype(int)
CHANCE = 1 / (1 + np.exp(-1.7 * X[:, 0]))
AMOUNTS = RNG.lognormal(0, 1, 900)


def bounding_sentences(text):
    sentences = re.split(r"\.\s+(?=[A-Z])", " ".join(re.sub("<[^>]*>", " ", text).split()))
    return [each for each in sentences if re.search("95% (confidence|bound)|hold together", each)]


def test_every_sentence_with_a_weighted_bound_names_the_cap(tmp_path):
    options = {"weights": AMOUNTS, "require": "recall>=0.6", "claims": "brier", "by": X[:, 1] > 0}
    given = rp.certify_predictions(Y, scores=CHANCE, **options)
    chosen = rp.select(X, Y, families="linear", **options)
    compared = rp.compare(Y, CHANCE, 1 - CHANCE, weights=AMOUNTS)
    assert given.met and chosen.certificate.met and compared.better == "first"
    chosen.report(tmp_path / "report.html", forecast=False)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    texts = str(given), certificate_summary(given), chosen.summary(), page, str(compared)
    for text in texts:
        sentences = [each for each in bounding_sentences(text) if "Rule" not in each]
        assert len(sentences) >= 2 and "no cap" in text
        assert all("counting weights above" in each for each in sentences)


def test_the_uncapped_estimate_counts_whole_weights():
    chosen = rp.select(X, Y, families="linear", weights=AMOUNTS)
    weights, sealed = AMOUNTS.copy(), chosen.sealed_rows
    missed = chosen.model.predict(X[sealed]) != Y[sealed]
    weights[sealed[missed][0]] = 1e4
    certificate = rp.select(X, Y, families="linear", weights=weights).certificate
    wanted = np.average(missed, weights=weights[sealed])
    assert certificate.to_dict()["uncapped"] == pytest.approx(wanted)
    assert certificate.upper < wanted and f"is {wanted:.1%} (an estimate)" in str(certificate)


def test_a_cap_on_losses_is_in_the_verdict_and_the_uncapped_loss_beside_it():
    truth, wild = X[:, 0], X[:, 0] + 1000 * (np.arange(900) < 45)
    certificate = rp.certify_predictions(truth, wild, cap=3)
    assert certificate.uncapped == certificate["absolute"].uncapped == pytest.approx(50)
    found = rp.compare(truth, wild, truth + 1, cap=3)
    assert found.better == "first" and found.to_dict()["uncapped"] == pytest.approx([50, 1])
    assert str(found).split(". ")[0].endswith("counting any miss above 3 as 3")


def test_infinite_losses_are_counted_beside_the_uncapped_estimate():
    scores = np.where(np.arange(900) < 2, 1.0 - Y, 0.5)
    certificate = rp.certify_predictions(Y, scores=scores, loss="log-loss")
    assert certificate.uncapped == pytest.approx(np.log(2))
    assert "leaving out 2 rows with no finite loss" in str(certificate)


@pytest.mark.parametrize("loss", ["balanced-error", "f1", "auc"])
def test_a_mean_over_classes_names_them(loss):
    codes = np.arange(900) % 3
    truth, scores = np.array(["a", "b", "c"])[codes], np.eye(3)[codes]
    for result in (
        rp.certify_predictions(truth, scores=scores, loss=loss),
        rp.compare(truth, scores, np.full((900, 3), 1 / 3), loss=loss),
    ):
        assert "averaged over 3 classes ('a', 'b', 'c')" in str(result).split(". ")[0]


def test_a_rare_heavy_class_raises_the_cap_and_the_bound_holds():
    rng, misses = np.random.default_rng(1), 0
    for _ in range(60):
        truth = (rng.random(1000) < 0.01).astype(int)
        said = (rng.random(1000) < np.where(truth, 0.3, 0.01)).astype(int)
        certificate = rp.certify_predictions(truth, said, weights=1 + 98.0 * truth)
        assert certificate.weight_cap == 99
        misses += certificate.upper < 0.355
    assert misses <= binom.ppf(0.999, 60, 0.05)


def test_each_raise_of_the_cap_sets_more_rows_aside_and_costs_delta():
    classes = np.zeros(200, int)
    classes[[50, 70, 90]] = 1, 2, 3
    weights = np.array([1.0, 5, 2, 9])[classes]
    assert cap_from_first_rows(weights[:45], classes[:45]) == (10, 1, 0.9)
    assert cap_from_first_rows(weights[:80], classes[:80]) == (71, 5, pytest.approx(0.1 / 6))
    assert cap_from_first_rows(weights, classes) == (91, 9, pytest.approx(0.1 / 12))
    weights[0] = 1.5  # the weights are no function of the class, so the first cap stands
    assert cap_from_first_rows(weights, classes) == (20, 1.5, 1)
