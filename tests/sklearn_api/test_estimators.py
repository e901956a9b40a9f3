import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import riskpath as rp
from tests.sklearn_api.comparing import table

KINDS = [rp.RiskPathClassifier, rp.RiskPathRegressor]
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")


def failures(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 45
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    # Repeating a row changes which rows share a fold.
    assert "Not equal" in str(failed.pop("check_sample_weight_equivalence_on_dense_data"))
    return failed


@pytest.mark.parametrize("kind", KINDS)
def test_the_estimator_checks_pass(kind):
    assert failures(kind(families="linear")) == {}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_estimator_checks_pass_with_the_defaults(kind):
    assert failures(kind()) == {}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_gets_what_select_gives(frame):
    X, y = table(3, rows=150)
    rows = frame({"size": X[:, 0], "side": np.where(X[:, 1] > 0, "left", "right")})
    y = np.array(["c", "a", "b"])[y]
    fitted = pickle.loads(
        pickle.dumps(rp.RiskPathClassifier(families="tree", certify=True).fit(rows, y))
    )
    selection = rp.select(rows, y, families="tree")
    assert fitted.certificate_ == selection.certificate is not None
    assert fitted.selection_.level == selection.level
    assert fitted.predict(rows).tolist() == selection.model.predict(rows).tolist()
    np.testing.assert_array_equal(fitted.predict_proba(rows), selection.model.predict_proba(rows))
    assert list(fitted.feature_names_in_) == ["size", "side"]


def test_a_class_seen_only_in_sealed_rows_keeps_its_column():
    X, y = table(2)
    y = 5 + y
    y[rp.select(X, y, families="linear").sealed_rows[0]] = 1
    fitted = rp.RiskPathClassifier(families="linear", certify=True).fit(X, y)
    chances = fitted.predict_proba(X)
    assert fitted.classes_.tolist() == [1, 5, 6]
    assert not chances[:, 0].any()
    assert fitted.predict(X).tolist() == fitted.classes_[chances.argmax(axis=1)].tolist()


@pytest.mark.parametrize(("kind", "classes", "least"), [(KINDS[0], 2, 0.6), (KINDS[1], 0, 0.1)])
def test_they_work_in_a_pipeline_and_in_cross_validation(kind, classes, least):
    pipeline = make_pipeline(StandardScaler(), kind(families=["linear", "tree"]))
    assert cross_val_score(pipeline, *table(classes, rows=200), cv=2).mean() > least


@pytest.mark.parametrize("kind", KINDS)
def test_rows_that_an_earlier_step_saw_are_not_certified(kind):
    fitted = make_pipeline(SelectKBest(k=2), kind(families="linear")).fit(*table(3))[-1]
    assert fitted.certificate_ is None and fitted.selection_.certificate is None
    assert not len(fitted.selection_.sealed_rows)


@pytest.mark.parametrize("options", [{"require": "recall>=0.9"}, {"claims": ["auc"]}])
def test_a_claim_needs_the_certificate_to_be_asked_for(options):
    with pytest.raises(rp.RiskPathError, match="Pass certify=True"):
        rp.RiskPathClassifier(**options).fit(*table(2))


@pytest.mark.parametrize(("kind", "classes"), [(KINDS[0], 2), (KINDS[1], 0)])
def test_pandas_columns_are_paired_by_position(kind, classes):
    X, y = table(classes)
    given = {"y": y, "sample_weight": 1.0 + np.arange(90) % 3, "groups": np.arange(90) // 2}
    reversed_index = {name: pd.Series(each, np.arange(90)[::-1]) for name, each in given.items()}
    rows = pd.DataFrame(X, columns=list("abcd"))
    plain, indexed = (kind(families="linear").fit(rows, **each) for each in (given, reversed_index))
    np.testing.assert_array_equal(plain.predict(rows), indexed.predict(rows))


def test_groups_and_times_reach_select():
    X, y = table(0, rows=180)
    estimator = rp.RiskPathRegressor(families="linear", certify=True)
    assert estimator.fit(X, y, groups=np.arange(180) // 3).certificate_.n <= 30
    assert estimator.fit(X, y, time=np.arange(180)).certificate_ is None


def test_every_option_of_select_can_be_given():
    classifier = rp.RiskPathClassifier()
    offered = {*classifier.get_params(), *inspect.signature(classifier.fit).parameters, "task"}
    wanted = set(inspect.signature(rp.select).parameters) - {"dry_run"}  # `fit` always delivers
    assert offered ^ wanted == {"sample_weight", "weights"}
    assert classifier.get_params().keys() - rp.RiskPathRegressor().get_params().keys() == {
        "costs",
        "positive",
    }


def test_weights_and_claims_reach_select():
    X, y = table(2, rows=300)
    given = {"by": np.arange(300) % 2}
    options = {"families": "linear", "positive": 0, "claims": ["recall"], "refit": True}
    weights = 1 + np.arange(300) % 3
    fitted = rp.RiskPathClassifier(certify=True, **options).fit(X, y, weights, **given)
    assert fitted.certificate_ == rp.select(X, y, weights=weights, **options, **given).certificate
    assert fitted.certificate_ != rp.select(X, y, **options, **given).certificate
    assert fitted.selection_.refit is not None


def test_an_abstention_is_none_and_scores_as_a_mistake():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 1))
    y = np.where(X[:, 0] + 0.5 * rng.normal(size=1500) > 0, 7, 3)
    fitted = rp.RiskPathClassifier(
        families="linear", certify=True, require="answered-error<=0.1"
    ).fit(X, y)
    assert fitted.predict([[-3], [0], [3]]).tolist() == [3, None, 7]
    assert fitted.score([[-3], [0], [3], [3]], [3, 3, 7, 3]) == 0.5


def test_a_required_coverage_gives_sets_and_intervals():
    options = {"families": "linear", "require": "coverage>=0.8", "certify": True}
    X, y = table(3, rows=300)
    sets = rp.RiskPathClassifier(**options).fit(X, y).predict_set(X)
    assert sets[np.arange(300), y].mean() > 0.8
    X, y = table(0, rows=300)
    low, high = rp.RiskPathRegressor(**options).fit(X, y).predict_interval(X)
    assert np.mean((low <= y) & (y <= high)) > 0.8


def test_pandas_rows_are_paired_by_position():
    X = pd.DataFrame({"x": np.random.default_rng(0).random(120)})
    y, groups = (
        pd.Series(each, X.index[::-1]) for each in (X["x"].to_numpy(), np.arange(120) // 2)
    )
    model = rp.RiskPathRegressor(families="linear").fit(X, y, y + 1, groups=groups)
    assert model.score(X, y) > 0.99
