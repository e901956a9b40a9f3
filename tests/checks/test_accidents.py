import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import riskpath as rp
from tests.guarantees.checks import check_isolation
from tests.samples import TASKS, mixed_frame

ROWS = 300
ALARMS = {"identifier", "leak", "duplicates", "groups", "time-order", "unused-column", "no-signal"}
ALARMS |= {"stand-in"}


def select(X, y, **options):
    return rp.select(X, y, **{"families": ["tree", "linear"]} | options)


def found(chosen, code):
    return [note.column for note in chosen.notes if note.code == code]


def alarms(chosen):
    return {note.code for note in chosen.notes} & ALARMS


def noise(rows=ROWS, columns=4, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x"), rng.integers(0, 2, rows)


def patients(visits=5, seed=0):
    """Each patient has a coin-flip label, and much the same measurements at every visit."""
    X, y = noise(80, seed=seed)
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(80), visits))
    return X.iloc[who].reset_index(drop=True) + rng.normal(0, 0.03, (len(who), 4)), y[who], who


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("rows", [150, 2000])
def test_a_clean_table_raises_no_alarm(task, rows):
    assert not alarms(select(*mixed_frame(task, rows)))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_classic_tables_raise_no_alarm(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    assert not alarms(select(X, y))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(ROWS)),
        ("n", 5000.0 - 10 * np.arange(ROWS)),
        ("n", np.cumsum(np.random.default_rng(0).integers(1, 9, ROWS))),
        ("n", np.random.default_rng(0).permutation(ROWS)),
        ("CustomerID", np.sort(np.random.default_rng(0).integers(10**9, size=ROWS))),
        ("ref", [f"C{row:04}" for row in range(ROWS)]),
    ],
)
def test_an_identifier_in_a_file_sorted_by_target_is_dropped(name, values):
    X, y = noise()
    chosen = select(X.assign(**{name: values}), np.sort(y))
    assert found(chosen, "identifier") == [name]
    assert alarms(chosen) == {"identifier", "no-signal"}
    assert chosen.certificate.upper > 0.45
    assert len(chosen.model.predict(X)) == ROWS


@pytest.mark.parametrize("arrange", [np.array, np.sort])
def test_whole_measurements_that_all_differ_are_kept(arrange):
    X, y = noise(100)
    income = arrange(np.random.default_rng(0).lognormal(12, 1, 100).round())
    assert "income" in select(X.assign(income=income), y).model.columns


def test_a_column_can_be_kept_and_the_only_column_always_is():
    X, _ = noise()
    dose = np.arange(ROWS)
    assert "dose" in select(X.assign(dose=dose), dose > 99, keep=["dose"]).model.columns
    alone = select(dose[:, None], dose > 99)
    assert (alone.model.columns, found(alone, "identifier")) == (("1",), ["1"])
    with pytest.raises(rp.RiskPathError, match="no column 'dose'"):
        select(X, dose > 99, keep="dose")


def test_constant_empty_and_free_text_columns_are_dropped():
    X, y = mixed_frame("binary", ROWS)
    remarks = [f"the customer called {row % 250} times" for row in range(ROWS)]
    ticked = np.where(np.arange(ROWS) % 3, "x", None)
    more = X.assign(one=1, same="a", empty=np.nan, remarks=remarks, ticked=ticked)
    chosen = select(more, y)
    assert found(chosen, "unused-column") == ["one", "same", "empty", "remarks"]
    assert chosen.model.columns == (*X, "ticked")
    np.testing.assert_array_equal(chosen.model.predict(more.to_numpy()), chosen.model.predict(more))


def test_what_is_dropped_is_decided_on_the_training_rows():
    X, y = mixed_frame("binary")
    X = X.assign(n=np.arange(len(X)), one=1.0, empty=np.nan, ref=[f"r{row}" for row in X.index])
    check_isolation(select, X, y)


@pytest.mark.parametrize(
    ("task", "leak"),
    [
        ("binary", lambda y, rng: np.where(y == "yes", "paid", "open")),
        ("binary", lambda y, rng: (y == "yes") ^ (rng.random(ROWS) < 0.03)),
        ("binary", lambda y, rng: np.where(y == "yes", rng.random(ROWS), np.nan)),
        ("binary", lambda y, rng: (y == "yes") + rng.normal(0, 0.22, ROWS)),
        ("multiclass", lambda y, rng: np.unique(y, return_inverse=True)[1] * 3 % 4),
        ("regression", lambda y, rng: np.exp(y / 50) * rng.normal(1, 0.01, ROWS)),
    ],
)
def test_a_leak_is_the_first_thing_said(task, leak):
    X, y = mixed_frame(task, ROWS)
    chosen = select(X.assign(one=1, after=leak(y, np.random.default_rng(5))), y)
    assert (chosen.notes[0].code, found(chosen, "leak")) == ("leak", ["after"])
    assert str(chosen).startswith("WARNING      Column 'after'")


@pytest.mark.parametrize("copies", [2, 8])
def test_copies_stay_in_one_fold(copies):
    X, y = noise(200)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(200), copies))
    chosen = select(X.iloc[rows].assign(id=np.arange(len(rows))), y[rows], families="neighbors")
    assert alarms(chosen) - {"no-signal"} == {"duplicates", "identifier"}
    assert chosen.paths["neighbors"].scores["cv"].min() > 0.35
    assert chosen.certificate is None or chosen.certificate.upper > 0.5
    assert not found(select(X.iloc[rows], y[rows], groups=rows), "duplicates")


def test_copies_in_different_groups_are_tied_together():
    X, y = noise(200)
    rows = np.repeat(np.arange(200), 2)
    chosen = select(
        X.iloc[rows], y[rows], groups=np.arange(400), families="neighbors", certify=False
    )
    assert found(chosen, "duplicates")
    assert chosen.estimate > 0.35


@pytest.mark.parametrize(("rare", "times", "columns"), [(30, 4, 8), (30, 2, 2), (5, 200, 2)])
def test_an_oversampled_class_is_noticed_and_kept_in_one_fold(rare, times, columns):
    X, _ = noise(1000, columns)
    rows = np.r_[np.tile(np.arange(rare), times), rare:1000]
    rows = np.random.default_rng(0).permutation(rows)
    chosen = select(X.iloc[rows], rows < rare, families="neighbors", loss="balanced-error")
    assert found(chosen, "duplicates")
    assert chosen.paths["neighbors"].scores["cv"].min() > 0.25
    assert found(chosen, "oversampled") and chosen.certificate is None


@pytest.mark.parametrize(
    ("sets", "twins", "is_natural"),
    [
        ([850, 110, 30, 10], 0, True),
        ([700, 300], 40, True),
        ([850, 150], 0, False),  # two exports overlap
        ([580, 290, 100, 30], 0, False),  # drawn with replacement
        ([0, 1000], 40, False),  # pasted twice
    ],
)
def test_only_accidental_copies_are_kept_in_one_fold(sets, twins, is_natural):
    X, y = noise(1000)
    X.iloc[:twins], y[:twins] = X.iloc[twins : 2 * twins].to_numpy(), 1 - y[twins : 2 * twins]
    rows = np.repeat(np.arange(1000), np.repeat(np.arange(len(sets)) + 1, sets))
    rows = np.random.default_rng(0).permutation(rows)
    chosen = select(X.iloc[rows], y[rows], families="neighbors", certify=False)
    assert found(chosen, "duplicates")
    assert (chosen.paths["neighbors"].scores["cv"].min() < 0.42) == is_natural


def test_a_class_that_is_confined_to_a_few_common_rows_is_not_oversampled():
    X = np.random.default_rng(0).geometric(0.3, (2000, 3))
    assert not found(select(X, X.sum(axis=1) < 5), "duplicates")


def test_rows_that_repeat_by_nature_are_not_copies():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (1000, 4))
    assert not alarms(select(X, X.sum(axis=1) + rng.normal(size=1000) > 4))


@pytest.mark.parametrize("name", ["patient", "k"])
@pytest.mark.parametrize("spell", [int, "P{}".format])
def test_a_repeated_patient_is_noticed_and_groups_cure_it(name, spell):
    X, y, who = patients()
    X[name] = list(map(spell, who))
    assert select(X, y, families="neighbors").certificate is None
    fooled = select(X, y, families="neighbors", independent=True)
    assert (found(fooled, "groups"), alarms(fooled)) == ([name], {"groups"})
    cured = select(X, y, families="neighbors", groups=name)
    assert cured.certificate.upper > 0.5 > fooled.certificate.upper
    assert name not in cured.model.columns
    assert alarms(cured) <= {"no-signal"}


def test_a_measurement_that_others_follow_is_no_group():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, 600)
    X = np.column_stack([age, *(age + rng.normal(size=(4, 600)))])
    assert not alarms(select(X, age + rng.normal(0, 20, 600)))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("when", pd.date_range("2024-01-01", periods=ROWS)),
        ("when", pd.date_range("2024-01-01", periods=ROWS).astype(str)[::-1]),
        ("when", np.tile(pd.date_range("2024-01-01", periods=ROWS // 5), 5)),
        ("year", 2000 + np.arange(ROWS) // 30),
    ],
)
def test_rows_in_time_order_are_noticed(name, values):
    X, y = mixed_frame("binary", ROWS)
    assert found(select(X.assign(**{name: values}), y), "time-order") == [name]
    shuffled = np.random.default_rng(0).permutation(values)
    assert not found(select(X.assign(**{name: shuffled}), y), "time-order")


@pytest.mark.parametrize(
    ("part", "step"),
    [("day", "D"), ("day_of_week", "D"), ("day_of_year", "3D"), ("month", "7D"), ("hour", "h")],
)
def test_a_part_of_the_date_that_starts_again_is_not_offered_as_the_time(part, step):
    X, y = mixed_frame("binary", ROWS)
    dates = pd.date_range("2012-06-01", periods=ROWS, freq=step)
    X["time part"] = getattr(dates, part)
    chosen = select(X, y, certify=False)
    assert found(chosen, "time-order") == [None]
    assert not any("--time 'time part'" in note.message for note in chosen.notes)
    assert found(select(X.assign(when=dates), y), "time-order") == ["when"]


def test_years_that_start_again_for_each_country_are_offered_as_the_time():
    X, y = mixed_frame("binary", ROWS)
    assert found(select(X.assign(year=1990 + np.arange(ROWS) % 30), y), "time-order") == ["year"]


def test_a_stand_in_is_pointed_out_in_features_and_target_from_training_rows_only():
    X, y = mixed_frame("regression", ROWS)
    y, is_sealed = np.array(y), np.isin(np.arange(ROWS), select(X, y).sealed_rows)
    X.loc[is_sealed, "age"] = -999
    X.loc[::7, "noise"] = y[::9] = -9999
    assert found(select(X, y), "stand-in") == ["y", "noise"]


def test_a_drifting_target_is_noticed_without_any_date():
    X, _ = noise()
    walk = np.random.default_rng(0).normal(size=ROWS).cumsum()
    assert found(select(X, walk), "time-order") == [None]
    assert not found(select(X, np.sort(walk)), "time-order")


def test_a_file_sorted_by_a_measurement_is_not_in_time_order():
    X, y = mixed_frame("regression", ROWS)
    order = np.argsort(X["age"])
    assert not alarms(select(X.iloc[order], (y + X["age"]).iloc[order]))


def test_a_rare_class_is_named():
    X, y = mixed_frame("binary")
    sealed = select(X, y).sealed_rows
    y = y.astype(object)
    y[sealed[0]], y[np.delete(np.arange(len(y)), sealed)[0]] = "late", "odd"
    chosen = select(X, y)
    first, second = (note.message for note in chosen.notes if note.code == "rare-class")
    assert "'odd'" in first
    assert "'late'" in second
    assert chosen.model.classes == ("no", "odd", "yes")


@pytest.mark.parametrize("options", [{}, {"certify": False}, {"loss": "balanced-error"}])
def test_noise_is_nearly_always_called_so(options):
    said = [select(*noise(seed=seed), **options) for seed in range(20)]
    assert sum(str(chosen).startswith("WARNING      The model is not") for chosen in said) >= 18


@pytest.mark.parametrize("rule", ["cv", "sm"])
def test_a_number_that_nothing_predicts_is_called_so(rule):
    X, _ = noise()
    y = np.random.default_rng(1).normal(size=ROWS)
    assert select(X, y, families="tree", rule=rule).notes[0].code == "no-signal"


def test_a_model_counts_what_differs_in_new_rows():
    X, y = mixed_frame("binary")
    model = select(X, y).model
    assert model.notes(X) == []
    new = X[["age", "size", "colour", "noise"]][:5].assign(colour=["pink"] * 2 + ["red"] * 3, a=1)
    assert {note.code: note.message for note in model.notes(new)} == {
        "unseen-category": "Column 'colour' holds a category that training never saw, or saw just "
        "once, in 2 rows: 'pink' in row 1, 'pink' in row 2.",
        "extra-columns": "Ignored 1 column that the model was not trained on: 'a'.",
        "reordered-columns": "Matched 2 columns by name, as their order differs from training.",
    }
