"""Requirements, further claims and subgroups, from `select` to the saved model."""

import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import riskpath as rp
from tests.samples import mixed_frame

X, Y = mixed_frame("binary", 800)
NEW, TRUTH = mixed_frame("binary", 4000, seed=1)
LINEAR = {"families": "linear"}


def reloaded(model, folder):
    model.save(folder / "model")
    again = rp.load(folder / "model")
    assert again.certificate == model.certificate
    json.dumps(again.certificate.to_dict(), allow_nan=False)
    return again


def test_a_required_recall_moves_the_threshold_in_the_saved_model(tmp_path):
    chosen = rp.select(X, Y, **LINEAR, positive="YES", require="recall >= 97%")
    model, found = reloaded(chosen.model, tmp_path), chosen.certificate
    flagged = model.predict(NEW) == "yes"
    assert found.met and found.positive == "yes" and found["recall"].lower >= 0.97
    assert (flagged == (model.predict_proba(NEW)[:, 1] >= found.threshold)).all()
    assert flagged[TRUTH == "yes"].mean() > 0.97 and found.threshold < 0.3
    assert found["specificity"].lower < np.mean(~flagged[TRUTH == "no"])
    assert found.errors == np.sum(
        model.predict(X.iloc[chosen.sealed_rows]) != Y[chosen.sealed_rows]
    )
    assert str(found).startswith("With 95% confidence, this model's recall for 'yes' is at least 9")
    assert rp.certify(model, NEW, TRUTH)["recall"].observed == flagged[TRUTH == "yes"].mean()


def test_what_cannot_be_proved_is_said_first_with_the_rows_that_it_takes():
    chosen = rp.select(X[:200], Y[:200], **LINEAR, positive="no", require="recall>=0.99")
    found, positives = chosen.certificate, int(np.sum(Y[chosen.sealed_rows] == "no"))
    assert (found.met, found.threshold, chosen.notes[0].code) == (False, None, "requirement-unmet")
    assert found.required.provable == pytest.approx(0.045 ** (1 / positives))
    assert found.required.more_rows == np.ceil((309 - positives) * 200 / found.n)
    assert str(found).startswith("The requirement, recall of at least 99%, cannot be proved.")
    assert "more rows of the class 'no'" in str(found)
    plain = rp.select(X[:200], Y[:200], **LINEAR)
    assert (chosen.model.predict(NEW) == plain.model.predict(NEW)).all()


def test_a_model_abstains_with_none(tmp_path):
    chosen = rp.select(X, Y, **LINEAR, require="answered-error<=0.03")
    said = reloaded(chosen.model, tmp_path).predict(NEW)
    answered = np.array([each is not None for each in said])
    assert chosen.certificate["answered"].lower < answered.mean() < 1
    assert np.mean(said[answered] != TRUTH[answered]) < 0.03


def test_sets_hold_the_true_class(tmp_path):
    chosen = rp.select(*mixed_frame("multiclass", 800), **LINEAR, require="coverage>=0.95")
    new, truth = mixed_frame("multiclass", 3000, seed=1)
    sets = reloaded(chosen.model, tmp_path).predict_set(new)
    assert sets[np.arange(3000), np.searchsorted(chosen.model.classes, truth)].mean() > 0.95
    assert sets.dtype == bool and 1 < sets.sum(axis=1).mean() < 2.5


def test_intervals_are_narrow_where_the_model_is_sure_and_never_negative(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, (6000, 1))
    y = x[:, 0] * rng.exponential(size=6000)
    chosen = rp.select(x[:2000], y[:2000], **LINEAR, require="coverage>=0.9")
    low, high = reloaded(chosen.model, tmp_path).predict_interval(x[2000:])
    assert np.mean((low <= y[2000:]) & (y[2000:] <= high)) > 0.9 and low.min() >= 0
    assert np.mean((high - low)[x[2000:, 0] < 2]) < np.mean((high - low)[x[2000:, 0] > 8]) / 2


def test_claims_by_subgroup_share_delta_and_keep_the_column(tmp_path):
    table = X.assign(colour=X["colour"].mask(X.index < 3, "rare"))
    chosen = rp.select(table, Y, **LINEAR, loss="auc", claims=["brier", "recall"], by="colour")
    found = reloaded(chosen.model, tmp_path).certificate
    assert "colour" in chosen.model.columns and len(found.claims) == 3 * 6
    assert sum(claim.delta for claim in found.claims) == pytest.approx(0.05)
    assert found["auc"].lower == pytest.approx(1 - found.upper) and found["auc"].lower > 0.9
    assert found["brier", "red"].n == np.sum(table["colour"].iloc[chosen.sealed_rows] == "red")
    assert found["auc", "rare"].lower == 0
    with pytest.raises(KeyError, match="claims on 'auc', 'brier', 'recall'"):
        found["f1"]


def test_average_precision_is_an_estimate_beside_a_bound_on_auc():
    found = rp.select(X, Y, **LINEAR, loss="average-precision").certificate
    claim = found["average-precision"]
    assert (found.loss, claim.method, claim.lower, claim.delta) == ("auc", "estimate", 0, 0)
    assert claim.observed > 0.9 and "average precision is about 0.9" in str(found)


def test_a_refit_has_every_row_and_no_certificate():
    chosen, plain = (rp.select(X, Y, **LINEAR, refit=each) for each in (True, False))
    assert chosen.certificate == plain.certificate and plain.refit is None
    assert chosen.refit.certificate is None
    assert not np.allclose(chosen.refit.predict_proba(NEW), chosen.model.predict_proba(NEW))
    with pytest.raises(rp.RiskPathError, match="trained on some of these rows"):
        rp.certify(chosen.refit, X.iloc[chosen.sealed_rows], Y[chosen.sealed_rows])


def test_weights_count_in_the_certificate_up_to_the_training_rows_cap():
    weights = np.where(X["colour"] == "red", 5.0, 1.0)
    sealed = rp.select(X, Y, **LINEAR, weights=weights).sealed_rows
    weights[sealed[0]] = 1000
    chosen = rp.select(X.assign(w=weights), Y, **LINEAR, weights="w")
    wrong = chosen.model.predict(X.iloc[sealed]) != Y[sealed]
    assert chosen.certificate.weight_cap == 5 and "w" not in chosen.model.columns
    expected = np.average(wrong, weights=np.minimum(weights[sealed], 5))
    assert chosen.certificate.observed == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "recall"}, "one requirement, such as"),
        ({"require": ["recall>=0.9", "precision>=0.5"]}, "one threshold"),
        ({"require": "recall<=0.9"}, "is written recall>=0.9"),
        ({"require": "recall>=90"}, "strictly between 0 and 1"),
        ({"require": "auc>=0.9"}, "No threshold can be set for 'auc'"),
        ({"require": "recal>=0.9"}, "Did you mean 'recall'"),
        ({"require": "recall>=0.9", "certify": False}, "cannot go with --no-certify"),
        ({"claims": "auc", "time": np.arange(800)}, "cannot go with"),
        ({"claims": "auc", "unlabelled": NEW}, "bound a refit's loss alone"),
        ({"claims": "coverage"}, "--require 'coverage>=0.9'"),
        ({"claims": "absolute"}, "is for regression"),
        ({"claims": "cost"}, "needs the cost of a mistake"),
        ({"loss": "recall"}, "cannot be chosen on recall alone"),
        ({"positive": "maybe"}, "no class 'maybe'"),
        ({"by": "noise"}, "at most 100 subgroups"),
        ({"weights": -np.arange(800)}, "from 0 up, but 'weights' has '-1' in row 2"),
        ({"weights": np.zeros(800)}, "is 0"),
        ({"y": X["noise"], "require": "recall>=0.9"}, "'recall' is for classification"),
        ({"y": X["noise"], "positive": 1}, "no positive class"),
        ({"y": np.arange(800) % 3, "claims": "recall"}, "name it with --positive"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused_before_any_fitting(options, message, monkeypatch):
    monkeypatch.setattr("riskpath._api.select.search", None)
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(X, **{"y": Y} | options)


class TestAnybodysModel:
    rng = np.random.default_rng(0)
    y = 1 * (rng.random(1000) < 0.3)
    logits = 3 * y - 2 + rng.normal(size=1000)

    def test_the_scale_of_the_scores_does_not_matter(self):
        scales = self.logits, 1 / (1 + np.exp(-self.logits)), 600 + 50 * self.logits
        found = [rp.certify_predictions(self.y, scores=s, require="precision>=0.8") for s in scales]
        flagged = [scores >= each.threshold for scores, each in zip(scales, found, strict=True)]
        assert (flagged[0] == flagged[1]).all() and (flagged[0] == flagged[2]).all()
        assert found[0]["precision"] == found[1]["precision"] == found[2]["precision"]
        # A threshold that needs more digits costs the other claims a little.
        assert np.ptp([each["recall"].lower for each in found]) < 0.015

    @pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
    def test_a_model_is_asked_for_its_scores(self, kind):
        labels = np.array(["ill", "well"])[1 - self.y]
        model = kind().fit(self.logits[:200, None], labels[:200])
        found = rp.certify(model, self.logits[200:, None], labels[200:], loss="auc")
        same = rp.certify_predictions(self.y[200:], scores=self.logits[200:])
        assert found.positive == "ill" and found["auc"].observed == pytest.approx(1 - same.observed)

    def test_columns_of_scores_go_by_their_names_or_else_in_sorted_order(self):
        labels, chance = np.array(["b", "a"])[self.y], 1 / (1 + np.exp(-self.logits))
        named, ordered = {"p_b": 1 - chance, "p_a": chance}, np.c_[chance, 1 - chance]
        found = [rp.certify_predictions(labels, scores=s, loss="brier") for s in (named, ordered)]
        assert (
            found[0].observed == found[1].observed == pytest.approx(np.mean((chance - self.y) ** 2))
        )

    def test_a_positive_class_that_the_rows_picked_costs_half_of_delta(self):
        said, names = 1 * (self.logits > -0.5), np.array(["ham", "spam"])
        named, picked = (
            rp.certify_predictions(names[self.y], names[said], loss="f1", positive=p)
            for p in ("spam", None)
        )
        assert picked.positive == "spam" and picked["f1"].delta == named["f1"].delta / 2
        assert rp.certify_predictions(self.y, said, loss="f1")["f1"].delta == named["f1"].delta

    def test_rows_are_set_aside_to_cap_the_weights(self):
        said, weights = 1 * (self.logits > -0.5), 1 + self.y
        found = rp.certify_predictions(self.y, said, weights=weights)
        assert (found.n, found.weight_cap) == (900, 2)
        assert rp.certify_predictions(self.y, said, weights=np.ones(1000)).weight_cap == 1

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({}, "predictions .* scores"),
            ({"predicted": y, "loss": "auc"}, "AUC needs scores"),
            ({"predicted": y, "require": "recall>=0.9"}, "needs scores"),
            ({"scores": logits, "loss": "brier"}, "needs probabilities"),
            ({"scores": logits, "loss": "f1"}, "do not say where a class begins"),
            ({"scores": logits, "require": "coverage>=0.9"}, "need probabilities"),
            ({"scores": np.r_[np.nan, logits[1:]]}, "Every row needs a score.* row 1"),
            ({"scores": np.ones((1000, 3))}, "3 columns of scores"),
            ({"scores": logits[1:]}, "999 values"),
            ({"scores": logits, "by": "region"}, "there is no table"),
        ],
    )
    def test_what_is_lacking_is_named(self, options, message):
        with pytest.raises(rp.RiskPathError, match=message):
            rp.certify_predictions(self.y, **options)


class TestCompare:
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    good, poor = y + rng.normal(size=2000) / 2, y + rng.normal(size=2000)

    @pytest.mark.parametrize("loss", ["auto", "balanced-error", "f1"])
    def test_the_better_labels_are_found_in_either_place(self, loss):
        good, poor = 1 * (self.good > 0.5), 1 * (self.poor > 0.5)
        ahead, behind = (
            rp.compare(self.y, *pair, loss=loss) for pair in [(good, poor), (poor, good)]
        )
        assert (ahead.better, behind.better) == ("first", "second")
        assert ahead.lower < ahead.observed < ahead.upper
        assert (ahead.lower, ahead.upper) == pytest.approx((-behind.upper, -behind.lower))

    def test_scores_are_compared_on_auc_as_people_know_it(self):
        found = rp.compare(self.y, self.good, self.poor)
        assert (found.loss, found.better) == ("auc", "first") and 0 < found.lower < found.observed

    def test_numbers_need_a_cap(self):
        values = self.good + self.poor
        assert rp.compare(values, 2 * self.good, 2 * self.poor, cap=3).better is None
        assert rp.compare(values, values + 0.1, self.poor, cap=3).better == "first"
        with pytest.raises(rp.RiskPathError, match="needs a cap"):
            rp.compare(values, self.good, self.poor)

    def test_no_verdict_does_not_read_as_the_same(self):
        assert "does not show that they are equally good" in str(rp.compare(self.y, self.y, self.y))
