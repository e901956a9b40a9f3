import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

import riskpath as rp
from tests.samples import mixed_frame

QUICK = ["tree", "linear"]


def rare_illness(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    is_ill = rng.random(rows) < 0.08
    return rng.normal(size=(rows, 2)) + 0.9 * is_ill[:, None], np.where(is_ill, "ill", "well")


@pytest.mark.parametrize("family", ["tree", "linear", "neighbors", "boosting"])
def test_balanced_error_finds_the_rare_class(family):
    X, y = rare_illness()
    new_X, new_y = rare_illness(5000, seed=1)
    plain, balanced = (
        rp.select(X, y, families=family, loss=loss) for loss in ("error", "balanced-error")
    )
    plain_loss, loss = (
        1 - balanced_accuracy_score(new_y, each.model.predict(new_X)) for each in (plain, balanced)
    )
    assert loss < plain_loss - 0.08
    assert balanced.estimate == pytest.approx(loss, abs=0.07)
    held, certificate = balanced.sealed_rows, balanced.certificate
    observed = 1 - balanced_accuracy_score(y[held], balanced.model.predict(X[held]))
    assert (certificate.loss, certificate.observed) == ("balanced-error", pytest.approx(observed))
    assert loss < certificate.upper < observed + 0.2
    assert certificate.baseline == 0.5


def test_costs_move_the_threshold_to_where_they_balance():
    X, y = rare_illness()
    chosen = rp.select(X, y, families="linear", costs={"ill": 10, ("well", "ill"): 2})
    held, certificate = chosen.sealed_rows, chosen.certificate
    predicted = chosen.model.predict(X[held])
    paid = (predicted != y[held]) * np.where(y[held] == "ill", 10, 2)
    assert (chosen.loss, certificate.observed) == ("cost", pytest.approx(paid.mean()))
    assert paid.mean() < certificate.upper < paid.mean() + 0.3 and certificate.method == "betting"
    chances = chosen.model.predict_proba(X[held])[:, 0]
    assert chances[predicted == "ill"].min() == pytest.approx(2 / 12, abs=0.07)


@pytest.mark.parametrize(
    "options", [{"loss": "balanced-error"}, {"costs": {("a", "d"): 9, "b": 3}}]
)
def test_a_saved_model_keeps_its_loss(options, tmp_path):
    chosen = rp.select(*mixed_frame("multiclass"), families=QUICK, **options)
    chosen.model.save(tmp_path / "model")
    loaded, (X, y) = rp.load(tmp_path / "model"), mixed_frame("multiclass", seed=1)
    assert loaded.certificate == chosen.certificate
    assert loaded.predict(X).tolist() == chosen.model.predict(X).tolist()
    own, foreign = rp.certify(loaded, X, y), rp.certify(None, loaded.predict(X), y, **options)
    assert (own.loss, own.upper) == (chosen.loss, foreign.upper)
    assert rp.certify(loaded, X, y, loss="error").method == "binomial"


def test_a_printed_tree_gives_the_weighted_answers():
    tree = rp.families.Tree(levels=[1])
    assert "'ill'" in rp.select(*rare_illness(), families=tree, costs={"ill": 99}).model.rules()


def test_recalls_share_a_delta_of_their_own():
    truth, guess = ["a"] * 90 + ["b"] * 10, ["a"] * 85 + ["b"] * 12 + ["a"] * 3
    certificate = rp.certify(None, guess, truth)
    each = 1 - 0.95**0.5
    assert [(r.label, r.rows, r.found) for r in certificate.recalls] == [
        ("a", 90, 85),
        ("b", 10, 7),
    ]
    lowers = [recall.lower for recall in certificate.recalls]
    assert lowers == pytest.approx(stats.beta.ppf(each, [85, 7], [6, 4]))
    assert certificate.upper == pytest.approx(stats.beta.ppf(0.95, 9, 92))
    assert certificate.recall_delta == pytest.approx(0.05)


def test_failed_predictions_and_unscored_classes_count_in_full():
    failed = rp.certify(None, ["a", "b", None, "b"], ["a", "b", "b", "b"], costs={"a": 8})
    assert failed.observed == 8 / 4
    model = rp.select(*rare_illness(), families="linear", loss="balanced-error").model
    assert rp.certify(model, np.full((500, 2), -3.0), ["well"] * 500).upper > 0.5


def test_classes_may_hold_the_signs_of_a_cost():
    truth = ["<=1:2", "x", "y"]
    certificate = rp.certify(None, ["x", "x", "x"], truth, costs={"<=1:2:X": 6, "Y": 3})
    assert certificate.observed == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "cost"}, "needs the cost"),
        ({"loss": "error", "costs": {"yes": 2}}, "of their own"),
        ({"costs": {"yess": 2}}, "Did you mean 'yes'"),
        ({"costs": {("yes", "yes"): 2}}, "no mistake"),
        ({"costs": {"yes": 2, "YES": 3}}, "two costs"),
        ({"costs": {"yes": -1}}, "must lie"),
        ({"costs": {"yes": float("nan")}}, "must lie"),
        ({"costs": [[0, 1], [5, 0]]}, "must be a dict"),
        ({"costs": {"yes": 2}, "task": "regression"}, "for classification"),
        ({"loss": "balanced-error", "rule": "vc"}, "cannot select"),
    ],
)
def test_bad_costs_get_a_clear_error(options, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(*mixed_frame("binary", 60), **options)
