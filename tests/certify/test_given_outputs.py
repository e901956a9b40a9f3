"""Anybody's predictions and scores go to the right class, or are refused."""

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from tests.command import run


def scored(classes, present=None, rows=600):
    """True class codes, a good model's probabilities, and its error rate."""
    rng = np.random.default_rng(0)
    codes = rng.integers(present or classes, size=rows)
    odds = np.exp(rng.normal(size=(rows, classes)) + 2.5 * np.eye(classes)[codes])
    return codes, odds / odds.sum(axis=1, keepdims=True), np.mean(odds.argmax(axis=1) != codes)


def error_of(truth, scores, **options):
    return rp.certify_predictions(truth, scores=scores, loss="error", **options).observed


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([1, 0], ["p1", "p0"]),
        ([True, False], ["p1", "p0"]),
        (["yes", "no"], ["proba_1", "proba_0"]),
        ([1, -1], ["p1", "p0"]),
        ([1, -1], ["p_1", "p_-1"]),
        ([1, 0], ["pos_score", "neg_score"]),
        (["low", "medium", "high"], ["low_probability", "medium_probability", "high_probability"]),
        (["cat", "car", "cab"], ["P(cat)", "P(car)", "P(cab)"]),
        (["cat", "ant"], ["probCat", "probAnt"]),
        (["very low", "low", "no claim"], ["p.very.low", "p.low", "p.no.claim"]),
        (["b", "a"], ["b", "a"]),
        (["dog", "cat"], ["p_dog", "prob_cat"]),
        ([1, 2, 3], ["column_0", "column_1", "column_2"]),
        (["b", "c", "a"], ["x2", "x3", "x1"]),
        (["a", "b"], ["left", "right"]),
    ],
)
def test_columns_go_to_the_class_in_their_names(labels, names):
    codes, scores, wrong = scored(len(labels))
    truth = [labels[code] for code in codes]
    assert error_of(truth, pd.DataFrame(scores, columns=names)) == pytest.approx(wrong)


def test_a_named_column_may_be_for_a_class_that_the_rows_lack():
    codes, scores, wrong = scored(3, present=2)
    kinds = np.array(["cash", "card", "cheque"])
    named = pd.DataFrame(scores, columns=[f"probability_{kind}" for kind in kinds])
    assert error_of(kinds[codes], named) == pytest.approx(wrong)


def test_strings_of_digits_sort_as_text_and_numbers_as_numbers():
    codes, scores, wrong = scored(12)
    as_text = scores[:, np.argsort(np.arange(12).astype(str))]
    assert error_of(codes.astype(str), as_text) == error_of(codes, scores) == pytest.approx(wrong)
    numbered = pd.DataFrame(as_text).add_prefix("p")
    for truth, other in ((codes, as_text), (codes.astype(str), scores), (codes, numbered)):
        with pytest.raises(rp.RiskPathError, match="but it follows"):
            error_of(truth, other)


@pytest.mark.parametrize(
    ("labels", "names", "message"),
    [
        ([2, 1], ["p0", "p1"], "but it follows"),
        (["cat", "emu"], ["p_cat", "p_dog"], "Only some"),
        (["L", "H"], ["low", "high"], "but it follows"),
    ],
)
def test_names_with_two_readings_are_refused(labels, names, message):
    codes, scores, _ = scored(2)
    with pytest.raises(rp.RiskPathError, match=message):
        error_of(np.array(labels)[codes], pd.DataFrame(scores, columns=names))


def test_a_useless_model_is_not_taken_for_one_in_the_wrong_order():
    rng = np.random.default_rng(0)
    for classes in (2, 30):
        assert error_of(np.arange(600) % classes, rng.dirichlet([1] * classes, 600)) > 0.4


@pytest.mark.parametrize("name", ["p0", "prob_no", "no_probability", "P(no)", "y_pred_proba_0"])
def test_a_lone_column_may_be_named_after_the_negative_class(name):
    codes, scores, wrong = scored(2)
    truth = codes if "0" in name else np.array(["no", "yes"])[codes]
    column = pd.Series(scores[:, 0], name=name)
    assert error_of(truth, column) == pytest.approx(wrong)
    with pytest.raises(rp.RiskPathError, match="by custom"):
        error_of(truth, column, require="recall>=0.9")


def test_a_lone_column_for_an_absent_class_is_not_given_to_another():
    codes, scores, _ = scored(2)
    with pytest.raises(rp.RiskPathError, match="none of the classes"):
        error_of(np.array(["card", "cash"])[codes], pd.Series(scores[:, 0], name="probability_iou"))


def test_true_and_false_predict_ones_and_zeros_and_back():
    codes, scores, wrong = scored(2)
    said = scores.argmax(axis=1)
    for truth, predicted in ((codes, said == 1), (codes == 1, said), (1.0 * codes, said == 1)):
        assert rp.certify_predictions(truth, predicted).observed == pytest.approx(wrong)
    assert rp.compare(codes, said == 1, said).observed == 0


@pytest.mark.parametrize("cap", [None, 1])
def test_empty_predictions_are_named_and_count_against_the_model(cap):
    truth = np.arange(100.0) % 2
    said = np.where(np.random.default_rng(0).permutation(100) < 30, np.nan, truth)
    with pytest.warns(UserWarning, match="empty in 30 rows"):
        certificate = rp.certify_predictions(truth, said, cap=cap)
    with pytest.warns(UserWarning, match="'second' is empty in 30 rows"):
        comparison = rp.compare(truth, truth, said, cap=cap)
    assert certificate.observed == comparison.second == 0.3
    assert all("empty in 30" in " ".join(each.assumptions) for each in (certificate, comparison))


@pytest.mark.parametrize("loss", ["error", "auc", "balanced-error", "brier"])
@pytest.mark.parametrize("labels", [["low", "high", "top"], ["LOW", "HIGH", "HIGH"]])
def test_compare_takes_models_whose_classes_differ(tmp_path, labels, loss):
    x = np.random.default_rng(0).normal(size=500)
    frame, bands = pd.DataFrame({"x": x}), np.digitize(x, [0, 1.5])
    truth = np.where(x > 0, "high", "low")
    for name, y in (("first", truth), ("second", np.array(labels)[bands])):
        rp.select(frame[:300], y[:300], families="tree").model.save(tmp_path / name)
    frame.assign(y=truth)[300:].to_csv(tmp_path / "new.csv", index=False)
    for one, other in (("first", "second"), ("second", "first")):
        words = f"compare new.csv --target y --model {one} --model {other} --loss {loss}"
        done = run(*words.split(), folder=tmp_path)
        assert done.status == 0 and "Verdict" in done.out, done.err


def test_a_lone_column_for_the_classes_one_and_two_needs_its_class_named():
    codes, scores, wrong = scored(2)
    with pytest.raises(rp.RiskPathError, match="may be for either"):
        error_of(codes + 1, scores[:, 1])
    assert error_of(codes + 1, scores[:, 1], positive=2) == pytest.approx(wrong)
