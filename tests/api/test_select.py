import json

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import riskpath as rp
from tests.samples import TASKS, mixed_frame

QUICK = ["tree", "linear"]


def codes(chosen):
    return [note.code for note in chosen.notes]


@pytest.mark.parametrize("task", TASKS)
def test_the_result_does_not_depend_on_the_workers(task):
    X, y = mixed_frame(task, 150)
    alone, together = (rp.select(X, y, n_jobs=jobs).to_dict() for jobs in (1, 3))
    assert json.loads(json.dumps(alone, allow_nan=False)) == together


def test_worker_processes_give_the_same_result_as_threads():
    X, y = mixed_frame("regression", 150)
    with joblib.parallel_config(backend="loky"):
        assert rp.select(X, y, n_jobs=2).to_dict() == rp.select(X, y, n_jobs=1).to_dict()


def test_the_split_depends_on_the_seed_and_the_row_count_alone():
    sealed = rp.select(*mixed_frame("binary"), families="tree").sealed_rows
    other_table = rp.select(*mixed_frame("regression", seed=5), families="linear")
    other_seed = rp.select(*mixed_frame("binary"), families="tree", random_state=1)
    assert sealed.tolist() == other_table.sealed_rows.tolist() != other_seed.sealed_rows.tolist()


@pytest.mark.parametrize(("rows", "sealed"), [(50, 23), (500, 201), (2000, 690), (20_000, 3491)])
def test_the_certificate_is_the_binomial_bound_on_the_sealed_rows(rows, sealed):
    X, y = mixed_frame("multiclass", rows)
    chosen = rp.select(X, y, families=QUICK, confidence=0.9, attempts=4)
    held = chosen.sealed_rows
    errors = (chosen.model.predict(X.iloc[held]) != y[held]).sum()
    certificate = chosen.certificate
    assert (certificate.n, certificate.errors, certificate.cap) == (sealed, errors, None)
    assert certificate.upper == pytest.approx(stats.beta.ppf(0.975, errors + 1, sealed - errors))
    majority = pd.Series(np.delete(y, held)).value_counts().sort_index().idxmax()
    assert certificate.baseline == np.mean(y[held] != majority)
    assert "90% confidence" in str(certificate)


def test_the_regression_certificate_counts_errors_up_to_its_cap():
    X, y = mixed_frame("regression", 3000)
    chosen = rp.select(X, y, families=QUICK)
    held, certificate = chosen.sealed_rows, chosen.certificate
    misses = np.abs(chosen.model.predict(X.iloc[held]) - y[held])
    assert certificate.observed == pytest.approx(np.minimum(misses, certificate.cap).mean())
    assert certificate.observed < certificate.upper < 1.2 * certificate.observed
    assert 0 < certificate.over_cap == (misses > certificate.cap).sum() < 0.03 * len(held)
    assert certificate.baseline_answer == np.median(np.delete(y, held))


def test_a_perfect_fit_still_gets_a_cap_that_means_something():
    x = np.arange(200.0)[:, None] % 4
    chosen = rp.select(x, x[:, 0] * 2.5, families="tree")
    assert (chosen.estimate, chosen.certificate.cap) == (pytest.approx(0, abs=1e-6), 7.5)


def test_a_bound_that_does_not_beat_doing_nothing_says_so():
    rng = np.random.default_rng(0)
    chosen = rp.select(rng.random((200, 2)), rng.random(200) < 0.2, families="tree")
    assert "no better" in str(chosen.certificate)


@pytest.mark.parametrize("rows", [2, 3, 7, 49])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_too_few_rows_give_a_model_and_a_note(rows, task):
    X = np.random.default_rng(0).random((rows, 2))
    chosen = rp.select(X, np.arange(rows) % 2, task=task)
    assert chosen.certificate is None
    assert "too-few-rows" in codes(chosen)
    assert len(chosen.model.predict(X)) == rows
    assert "Certificate  none" in str(chosen)


def test_without_a_certificate_every_row_trains():
    chosen = rp.select(*mixed_frame("binary"), families="tree", certify=False)
    assert (chosen.certificate, chosen.to_dict()["training_rows"]) == (None, 240)
    assert "too-few-rows" not in codes(chosen)


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda X: pl.from_pandas(X).lazy(),
        pa.Table.from_pandas,
        lambda X: X.astype({"colour": "category", "age": "Int64", "size": "Float64"}),
        lambda X: X.astype(object),
        lambda X: X.set_index(X.index[::-1]),
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
    ],
)
def test_every_kind_of_table_gives_the_same_model(convert):
    X, y = mixed_frame("binary")
    plain, other = rp.select(X, y, families=QUICK), rp.select(convert(X), y, families=QUICK)
    assert other.to_dict()["paths"] == plain.to_dict()["paths"]
    np.testing.assert_array_equal(other.model.predict_proba(X), plain.model.predict_proba(X))
    np.testing.assert_array_equal(plain.model.predict(convert(X)), plain.model.predict(X))


@pytest.mark.parametrize("wrap", [np.array, list, pd.Series, pl.Series, pd.DataFrame, pa.array])
@pytest.mark.parametrize(
    "classes", [("no", "yes"), (False, True), (-1, 7), (0.5, 2.0), (2**60, 2**60 + 1)]
)
def test_classes_come_back_as_they_were_given(wrap, classes):
    X = np.arange(60.0)[:, None] % 2
    y = [classes[row % 2] for row in range(60)]
    predicted = rp.select(X, wrap(y), families="tree").model.predict(X).tolist()
    assert predicted == y
    assert type(predicted[0]) is type(y[0])


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "c"], "classification"),
        ([0.5, 1.5], "classification"),
        (range(10), "classification"),
        (range(40), "regression"),
        ([0.5, 1.5, 2.5], "regression"),
    ],
)
def test_the_task_is_inferred_and_stated(values, task):
    y = np.resize(list(values), 200)
    chosen = rp.select(np.arange(200)[:, None] % 7, y, families="tree")
    assert chosen.task == task
    assert f"{task} (inferred)" in str(chosen)


def test_the_task_can_be_overridden():
    X, y = np.arange(200)[:, None] % 7, np.arange(200) % 5
    assert "task-guessed" in codes(rp.select(X, y, families="tree"))
    assert rp.select(X, y, families="tree", task="regression").model.predict(X).dtype == float
    assert rp.select(X, y, families="tree", loss="absolute").task == "regression"


def test_columns_are_matched_by_name():
    X, y = mixed_frame("regression")
    model = rp.select(X, y, families="linear").model
    shuffled = X[X.columns[::-1]].assign(extra="anything")
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(X))
    with pytest.raises(rp.RiskPathError, match="'age'"):
        model.predict(X.drop(columns="age"))
    with pytest.raises(rp.RiskPathError, match="4 columns"):
        model.predict(np.zeros((3, 2)))
    with pytest.warns(UserWarning, match=r"'age'.*'old' in row 2"):
        strayed = model.predict(X[:2].assign(age=["31", "old"]))
    np.testing.assert_array_equal(strayed, model.predict(X[:2].assign(age=[31, None])))


def test_categories_match_whether_they_arrive_as_numbers_or_as_text():
    X = pd.DataFrame({"code": pd.Categorical(np.arange(90) % 3)})
    model = rp.select(X, np.arange(90) % 3 == 1, families="tree").model
    for codes_given in ([0, 1, 2], [0.0, 1.0, np.nan], ["0", "1", "9"]):
        assert model.predict(pd.DataFrame({"code": codes_given})).tolist() == [False, True, False]


def test_missing_targets_are_left_out_and_infinities_count_as_missing():
    X, y = mixed_frame("regression")
    y[:10], X.loc[10:40, "size"] = np.nan, np.inf
    chosen = rp.select(X, y, families=QUICK)
    clean = rp.select(X.replace(np.inf, np.nan), y, families=QUICK)
    assert {"missing-target", "infinite"} <= set(codes(chosen))
    assert chosen.certificate.upper == clean.certificate.upper
    assert chosen.certificate.n == np.count_nonzero(chosen.sealed_rows >= 10)
    assert chosen.certificate.n + chosen.to_dict()["training_rows"] == len(y) - 10


def test_groups_are_sealed_whole_and_count_once():
    X, y = mixed_frame("binary", 300)
    groups = np.array([f"patient {row % 100}" for row in range(300)])
    chosen = rp.select(X, y, families=QUICK, groups=groups)
    sealed = set(groups[chosen.sealed_rows])
    assert not sealed & set(np.delete(groups, chosen.sealed_rows))
    assert chosen.certificate.n == len(sealed) == 39


def test_notes_tell_of_an_edge_and_of_training_rows_inside_the_model():
    X, y = mixed_frame("regression")
    chosen = rp.select(X, y, families=[rp.families.Neighbors(levels=[60, 100])])
    assert {"edge", "holds-training-rows"} <= set(codes(chosen))


def test_the_same_family_may_run_with_two_settings():
    families = [rp.families.Tree(min_leaf=100), "tree", "tree"]
    chosen = rp.select(*mixed_frame("binary"), families=families)
    assert set(chosen.paths) == {"tree", "tree[#1]"}
    assert chosen.estimate == chosen.paths["tree"].scores["cv"].min()


X, Y = mixed_frame("binary", 60)


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (X, Y[:-1], {}, "59 values, but there are 60 rows"),
        (X[:0], Y[:0], {}, "no rows"),
        (X[[]], Y, {}, "no columns"),
        (X["age"].to_numpy(), Y, {}, "two-dimensional"),
        ("data.csv", Y, {}, "two-dimensional"),
        (pd.concat([X, X], axis=1), Y, {}, "2 columns are named 'size'"),
        (X.assign(age=[[1]] * 60), Y, {}, "one value"),
        (X, np.zeros((60, 2)), {}, "one value for each row"),
        (X, ["same"] * 60, {}, "single class"),
        (X, [None] * 60, {}, "missing in every row"),
        (X, [f"id {row}" for row in range(60)], {}, "36 classes"),
        (X, Y, {"task": "regression"}, "should hold numbers"),
        (X, Y, {"task": "clasification"}, "Did you mean 'classification'"),
        (X, Y, {"families": ["neighbours"]}, "Did you mean 'neighbors'"),
        (X, Y, {"families": []}, "empty"),
        (X, Y, {"rule": "best"}, "Choose from 'cv'"),
        (X, Y, {"loss": "squared", "task": "classification"}, "is for regression"),
        (X, Y, {"confidence": 95}, "between 0 and 1"),
        (X, Y, {"attempts": 0}, "attempts"),
        (X, Y, {"certify": "no"}, "True, False or"),
        (X, Y, {"random_state": None}, "random_state"),
        (X, Y, {"n_jobs": 0}, "jobs"),
        (X, Y, {"groups": [1] * 60}, "one group"),
        (X, Y, {"groups": [None, *range(59)]}, "Row 1 has no value"),
    ],
)
def test_bad_input_gets_a_clear_error(X, y, options, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(X, y, **options)


@pytest.mark.parametrize(
    "build",
    [
        lambda: rp.families.Tree(levels=[0]),
        lambda: rp.families.Neighbors(levels=5),
        lambda: rp.families.Linear(levels=[-1.0]),
        lambda: rp.families.Boosting(leaves=1),
        lambda: rp.rules.CrossValidation(folds=1),
        lambda: rp.rules.Holdout(share=1),
        lambda: rp.rules.VC(c0=float("nan")),
    ],
)
def test_bad_settings_are_refused_at_once(build):
    with pytest.raises(rp.RiskPathError, match="must"):
        build()
