"""Rows that drift, come in groups or were labelled selectively get no certificate."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import riskpath as rp
from riskpath._checks.dependence import dependence, probe_signals
from riskpath._core.table import Column

ROWS = 1200
STEP, UNIT = np.arange(ROWS) // 20, np.arange(ROWS) // 8
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def draw(rng, rows=ROWS):
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return X, (X.a + X.b + rng.normal(size=rows)).to_numpy()


def select(X, y, **options):
    return rp.select(X, y, families="linear", **options)


def walk(rng):
    return rng.normal(size=STEP.max() + 1).cumsum()[STEP]


def shuffled(rng, X, y):
    order = rng.permutation(len(y))
    return X.iloc[order], y[order]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("period", STEP),
        ("batch", STEP),
        ("wave", 500 + 2 * STEP),
        ("stamp", 1.7e9 + 3600.5 * STEP),
        ("lot", [f"L{step}" for step in STEP]),
        ("sold", pd.Timestamp("2020") + pd.to_timedelta(STEP, "D")),
    ],
)
def test_drift_costs_the_certificate_unless_the_user_vouches(rng, name, values):
    X, y = draw(rng)
    X, y = X.assign(**{name: values}), y + walk(rng)
    with pytest.warns(UserWarning, match=f"No certificate.*'{name}'.*--time.*--group.*--indep"):
        chosen = select(X, y)
    assert chosen.certificate is None and np.isfinite(chosen.estimate)
    assert name in str(chosen).splitlines()[0]
    vouched = select(X, y, independent=True).certificate
    assert name in str(vouched) and name in vouched.to_dict()["doubts"][0]
    assert any(name in each for each in vouched.assumptions)


@pytest.mark.parametrize("change", ["level", "slope", "noise"])
@pytest.mark.parametrize("certify", [True, "all-rows"])
def test_drift_is_found_with_no_column_to_show_it(rng, change, certify):
    X, y = draw(rng)
    late = np.arange(ROWS) > ROWS / 2
    y = (
        y
        + {"level": late, "slope": -2 * X.a * late, "noise": 2 * late * rng.normal(size=ROWS)}[
            change
        ]
    )
    assert rp.select(X, y, families="tree", certify=certify).certificate is None


def test_drift_is_found_by_its_dates_in_a_shuffled_file(rng):
    X, y = draw(rng)
    X["sold"] = pd.date_range("2020", periods=ROWS)
    assert select(*shuffled(rng, X, y + walk(rng))).certificate is None
    assert select(X, y).certificate is not None


def test_seasons_in_a_shuffled_file_are_no_drift(rng):
    X, y = draw(rng)
    sold = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(1100, size=ROWS), "D")
    y = y + 2 * np.sin(sold.dayofyear / 58.1) + 2 * (sold.dayofweek > 4)
    assert select(X.assign(sold=sold), y).certificate is not None


@pytest.mark.parametrize("name", ["patient_id", "k"])
@pytest.mark.parametrize("spell", [int, "u{}".format])
def test_groups_cost_the_certificate_only_if_their_rows_are_alike(rng, name, spell):
    X, y = draw(rng)
    X[name] = list(map(spell, UNIT))
    assert select(*shuffled(rng, X, y)).certificate is not None
    X, y = shuffled(rng, X, y + rng.normal(size=ROWS)[UNIT])
    assert select(X, y).certificate is None
    assert select(X, y, groups=name).certificate.groups


@pytest.mark.parametrize("keys", [["y"], ["class"], ["class", "a"], ["kind", "b"], ["age"]])
def test_a_sorted_file_keeps_its_certificate(rng, keys):
    X, y = draw(rng)
    X = X.assign(kind=rng.choice(list("pqr"), ROWS), age=rng.integers(18, 80, ROWS))
    y = y + (X.kind == "q") + X.age / 20
    table = X.assign(y=y, **{"class": y > 3}).sort_values(keys, kind="stable")
    target = table["class" if "class" in keys else "y"]
    chosen = select(table[list(X)].assign(row=np.arange(ROWS)), target)
    assert chosen.certificate is not None
    other = draw(rng, 200)[0].assign(kind="p", age=40, row=0)
    model = select(other, other.a > 0 if "class" in keys else other.a).model
    assert rp.certify(model, table, target).n == ROWS


@pytest.mark.parametrize("target", ["normal", "rare", "skewed"])
def test_independent_rows_hardly_ever_raise_a_doubt(rng, target):
    rows, alarms = np.arange(200), 0
    columns = [Column("day", "date", 1.0 * rows), Column("patient", "number", 1.0 * (rows // 5))]
    for _ in range(300):
        X = rng.normal(size=(200, 3)) ** 3
        y = {"normal": X[:, 0], "rare": 1 * (X[:, 0] > 5), "skewed": np.exp(X[:, 0] / 3)}[target]
        signals = probe_signals(X, y, 2 * (target == "rare"))
        found = dependence(columns, [Column("y", "number", y)], rows, lambda _, s=signals: s)
        alarms += any(each.matters for each in found)
    assert alarms <= 3


def test_a_withheld_certificate_proves_no_requirement(rng):
    X, y = draw(rng)
    chosen = select(X, y + walk(rng), require="coverage>=0.9")
    assert [note.code for note in chosen.notes[:2]] == ["requirement-unmet", "time-order"]
    with pytest.raises(rp.RiskPathError, match="no intervals"):
        chosen.model.predict_interval(X)


def test_certify_and_compare_refuse_drift_and_record_the_users_word(rng):
    model = Ridge().fit(*draw(rng))
    X, y = draw(rng)
    said, y = model.predict(X), y + walk(rng)
    for call in (
        lambda **options: rp.certify(model, X, y, cap=5, **options),
        lambda **options: rp.certify_predictions(y, said, cap=5, **options),
        lambda **options: rp.compare(y, said, said + 9, cap=5, **options),
    ):
        with pytest.raises(rp.RiskPathError, match=r"No certificate.*--independent"):
            call()
        assert "your word" in str(call(independent=True))


def test_a_model_remembers_its_groups(rng, tmp_path):
    def patients(first):
        X, y = draw(rng)
        return X.assign(who=[f"p{first + unit}" for unit in UNIT]), y

    select(*patients(0), groups="who").model.save(tmp_path / "m")
    model, (X, y) = rp.load(tmp_path / "m"), patients(1000)
    found = rp.certify(model, X, y)
    assert (found.groups, found.n) == (True, 150)
    with pytest.raises(rp.RiskPathError, match="--group"):
        rp.certify(model, X.drop(columns="who"), y)
    assert rp.certify(model, X, y, independent=True).n == ROWS
    # New rows of the same patients: only those that were sealed are new to the model.
    assert rp.certify(model, *patients(0)).n == model.certificate.n


def test_a_model_remembers_its_weights_and_its_time(rng):
    def rows():
        X, y = draw(rng)
        return X.assign(w=rng.uniform(1, 2, ROWS), day=np.arange(ROWS)), y

    weighted, forward = select(*rows(), weights="w").model, select(*rows(), time="day").model
    X, y = rows()
    assert rp.certify(weighted, X, y).weight_cap is not None
    with pytest.warns(UserWarning, match="no-weights"):
        assert rp.certify(weighted, X.drop(columns="w"), y).weight_cap is None
    with pytest.raises(rp.RiskPathError, match="in order of 'day'"):
        rp.certify(forward, X, y)


def test_labels_for_only_the_easy_rows_give_no_certificate(rng):
    model = select(*(lambda X, y: (X, y > 0))(*draw(rng))).model
    X, y = draw(rng)
    easy, by_chance = (
        np.where(is_labelled, y > 0, None)
        for is_labelled in (abs(X.a + X.b) > 1.5, rng.random(ROWS) < 0.3)
    )
    scores = model.predict_proba(X)[:, 1]
    assert select(X, easy).certificate is None and select(X, by_chance).certificate
    for certify in (
        lambda y: rp.certify(model, X, y),
        lambda y: rp.certify_predictions(y, None, scores),
    ):
        with pytest.raises(rp.RiskPathError, match="Label a random sample"):
            certify(easy)
        assert certify(by_chance).n < ROWS / 2


def test_labels_that_are_merely_late_keep_the_certificate(rng):
    X, y = draw(rng)
    X = X.assign(id=np.arange(ROWS), sold=pd.date_range("2020", periods=ROWS))
    assert select(X, np.where(X.id < 900, y, np.nan)).certificate is not None
