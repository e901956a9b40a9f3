"""Selection follows the chosen metric, and judges models as they are delivered."""

import numpy as np
import pytest
from scipy import special
from sklearn import metrics

import riskpath as rp
from tests.samples import mixed_frame

CLASS_LOSSES = ["auc", "average-precision", "f1", "log-loss", "brier", "balanced-error"]


def rare(rows, seed=0):
    """One row in eight is positive. Also the true chances."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    chances = special.expit(1.5 * X[:, 0] - 2.6)
    return X, 1 * (rng.random(rows) < chances), chances


def prices(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    return X, np.exp(5 + X[:, 0] + 0.6 * rng.normal(size=rows))


def percentage(y, predicted):
    return np.mean(np.abs(predicted - y) / y)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("loss", CLASS_LOSSES)
def test_the_estimate_is_of_the_delivered_model(loss, task, tmp_path):
    (X, y), (new, truth) = mixed_frame(task, 400), mixed_frame(task, 2000, seed=1)
    families = [rp.families.Tree(levels=[2, 8]), rp.families.SVM(gamma=0.1, levels=[0.3, 3])]
    chosen = rp.select(X, y, loss=loss, families=families, blend=True, certify=False)
    chosen.model.save(tmp_path / "model")
    model = rp.load(tmp_path / "model")
    said, chances = model.predict(new), model.predict_proba(new)
    np.testing.assert_array_equal(said, chosen.model.predict(new))
    is_true = truth[:, None] == np.array(model.classes)
    reached = {
        "auc": 1 - metrics.roc_auc_score(is_true, chances),
        "average-precision": 1 - metrics.average_precision_score(is_true, chances),
        "f1": 1 - metrics.f1_score(truth, said, average="macro"),
        "log-loss": metrics.log_loss(truth, chances),
        "brier": np.square(chances - is_true).sum(axis=1).mean() / 2,
        "balanced-error": 1 - metrics.balanced_accuracy_score(truth, said),
    }[loss]
    assert chosen.estimate == pytest.approx(reached, rel=0.3, abs=0.01)


def test_costs_are_decided_on_calibrated_chances():
    (X, y, _), (new, truth, chances) = rare(800), rare(5000, seed=1)
    svm = rp.families.SVM(kernel="laplace", gamma=0.1, levels=[0.1])
    # Their own scores hardly move. Always answering 0 costs 1.8 times the least.
    for family, slack in (rp.families.Linear(levels=[3]), 1.1), (svm, 1.5):
        model = rp.select(X, y, costs={1: 6}, families=[family], certify=False).model
        said = model.predict(new)
        np.testing.assert_array_equal(said, model.predict_proba(new)[:, 1] > 1 / 7)
        paid, least = (
            np.mean((each != truth) * (1 + 5 * truth)) for each in (said, chances > 1 / 7)
        )
        assert paid < slack * least


def test_f1_moves_the_threshold_for_the_positive_class():
    (X, y, _), (new, truth, _) = rare(1000), rare(5000, seed=1)

    def reached(label, **options):
        model = rp.select(X, y, families="linear", certify=False, **options).model
        return metrics.f1_score(truth, model.predict(new), pos_label=label)

    assert reached(1, loss="f1") > reached(1) + 0.08
    assert reached(1, loss="f1") > reached(1, loss="f1", positive=0) + 0.08


def test_f1_of_one_class_among_many_still_answers_the_others():
    X, y = mixed_frame("multiclass", 300)
    model = rp.select(X, y, loss="f1", positive="b", families="linear", certify=False).model
    assert np.mean(model.predict(X) == y) > 0.7


@pytest.mark.parametrize("loss", ["auc", "f1", "average-precision"])
def test_folds_without_a_positive_row_do_not_bias_the_estimate(loss):
    X = np.random.default_rng(0).normal(size=(120, 1))
    X[:6] += 20
    rule = rp.rules.CrossValidation(folds=20)
    options = {"families": [rp.families.Tree(levels=[2])], "certify": False}
    assert rp.select(X, X[:, 0] > 10, loss=loss, rule=rule, **options).estimate == 0


@pytest.mark.parametrize("loss", ["auc", "f1", "log-loss"])
def test_noise_is_called_noise(loss):
    X, y, _ = rare(300)
    options = {"loss": loss, "families": "linear", "certify": False}
    assert "no-signal" in [note.code for note in rp.select(X[:, 1:], y, **options).notes]
    assert "no-signal" not in [note.code for note in rp.select(X, y, **options).notes]


def test_ratios_are_fitted_on_logarithms(tmp_path):
    (X, y), (new, truth) = prices(500), prices(4000, seed=1)
    chosen = {
        loss: rp.select(X, y, loss=loss, families="linear", certify=False)
        for loss in ("absolute", "log", "percentage")
    }
    reached = {loss: percentage(truth, each.model.predict(new)) for loss, each in chosen.items()}
    assert reached["percentage"] < 0.9 * reached["log"] < 0.7 * reached["absolute"]
    assert chosen["percentage"].estimate == pytest.approx(reached["percentage"], rel=0.1)
    assert chosen["log"].estimate == pytest.approx(0.6 * (2 / np.pi) ** 0.5, rel=0.1)
    chosen["log"].model.save(tmp_path / "model")
    lowest, highest = rp.load(tmp_path / "model").predict([[-1e9, 0], [1e9, 0]])
    assert lowest == 0
    assert 10 * y.max() <= highest <= 13 * y.max()  # rounded up, to hide the largest target


def test_a_tree_on_logarithms_prints_the_targets_own_units():
    X = np.arange(60.0)[:, None] % 7
    options = {"loss": "percentage", "families": "tree", "certify": False}
    assert "predict 500" in rp.select(X, np.where(X[:, 0] > 3, 500, 20), **options).model.rules()


@pytest.mark.parametrize(
    ("loss", "odd", "message"), [("percentage", 0, "above 0"), ("log", -0.5, "0 or more")]
)
def test_a_target_without_a_logarithm_is_refused(loss, odd, message):
    X, y = prices(40)
    y[3] = odd
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(X, y, loss=loss, certify=False)


@pytest.mark.parametrize("method", ["curve", "spectrum"])
@pytest.mark.parametrize("loss", ["auc", "f1", "log-loss", "percentage"])
def test_the_forecast_starts_from_the_same_loss(loss, method):
    X, y = prices(400) if loss == "percentage" else rare(400)[:2]
    options = {"loss": loss, "families": [rp.families.KernelRidge(gamma=0.1, levels=[0.1, 0.01])]}
    estimate = rp.select(X, y, certify=False, **options).estimate
    assert rp.forecast(X, y, method=method, **options).at(400)[1] == pytest.approx(
        estimate, rel=0.2
    )
