"""`predict` speaks up about rows that have moved far, and only about those."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from riskpath._core.dataset import UNSEEN_CATEGORY
from riskpath._model.encoding.encoder import Feature
from riskpath._model.file.saving import model_hash
from riskpath._model.profile import InputProfile, ShiftCheck, shift_notes
from riskpath._table.formats import blocks
from tests.command import run
from tests.model.golden import FOLDER
from tests.samples import dataset, dated_frame, mixed_frame

COLUMNS = [Feature(name, "number") for name in ("plain", "skewed", "tied", "holed", "flag")]
COLUMNS += [Feature(name, "category") for name in ("few", "many")]


def awkward_rows(rng, rows):
    plain, skewed = rng.normal(size=rows), rng.pareto(1, rows)
    tied, flag = rng.poisson(1, rows) / 10, rng.random(rows) < 0.03
    holed = np.where(rng.random(rows) < 0.4, np.nan, plain)
    few, many = rng.integers(4, size=rows), rng.integers(400, size=rows)
    return np.column_stack([plain, skewed, tied, holed, flag, few, many])


def trained_on(rng, rows):
    """A profile, and a way to draw new rows, with categories coded as an encoder codes them."""
    training = awkward_rows(rng, rows)
    counts = np.bincount(training[:, -1].astype(int), minlength=400)
    codes = np.where(counts, np.argsort(np.argsort(-counts)), UNSEEN_CATEGORY)

    def coded(features):
        features[:, -1] = codes[features[:, -1].astype(int)]
        return features

    profile = InputProfile.of(dataset(coded(training), np.zeros(rows), 0), COLUMNS)
    return profile, lambda size: coded(awkward_rows(rng, size))


@pytest.fixture(scope="module")
def model():
    return rp.select(*mixed_frame("binary", 600), families="linear").model


def shifts(model, X):
    return [note for note in model.notes(X) if note.code == "shifted-inputs"]


def test_fresh_rows_get_a_note_less_than_once_in_a_thousand():
    rng, notes = np.random.default_rng(0), 0
    for training_rows in (20, 60, 200, 1000, 5000) * 8:
        profile, draw = trained_on(rng, training_rows)
        for rows in (10, 30, 60, 150, 1500) * 10:
            notes += len(shift_notes(profile, COLUMNS, draw(rows).astype(np.float32)))
    assert notes <= 2


@pytest.mark.parametrize(
    ("column", "change", "rows", "words"),
    [
        ("age", lambda X: X["age"] * 12, 20, "higher"),
        ("size", lambda X: X["size"] - 1.1, 300, "lower"),
        ("size", lambda X: X["size"] * 3, 300, "%)"),
        ("noise", lambda X: X["noise"].where(X["age"] > 60), 100, "more often missing"),
        ("colour", lambda X: "red", 50, "%)"),
        ("colour", lambda X: "mauve", 50, "%)"),
    ],
)
def test_a_column_that_has_moved_is_named(model, column, change, rows, words):
    X = mixed_frame("binary", rows, seed=1)[0]
    assert shifts(model, X) == []
    (note,) = shifts(model, X.assign(**{column: change(X)}))
    assert (note.column, words in note.message, "estimate" in note.message) == (column, True, True)


@pytest.mark.parametrize(("before", "after"), [(0, 1), (5, -5), (np.nan, 2), (2, np.nan)])
def test_a_column_that_never_varied_can_move(before, after):
    profile = InputProfile.of(
        dataset(np.full((99, 1), before, float), np.zeros(99), 0), COLUMNS[:1]
    )
    for value, notes in ((before, 0), (after, 1)):
        assert len(shift_notes(profile, COLUMNS[:1], np.full((20, 1), value, float))) == notes


def test_a_small_shift_is_not_far_however_many_rows_show_it():
    profile, draw = trained_on(np.random.default_rng(0), 5000)
    rows = draw(5000)
    rows[:, 0] += 0.5
    assert shift_notes(profile, COLUMNS, rows) == []


def test_predict_warns_after_saving_but_not_of_single_rows(model, tmp_path):
    model.save(tmp_path / "model")
    X, loaded = mixed_frame("binary", 50, seed=1)[0].assign(age=900), rp.load(tmp_path / "model")
    with pytest.warns(UserWarning, match="'age'.*shifted-inputs"):
        loaded.predict(X)
    assert shifts(loaded, X[:1]) == []
    assert model_hash(replace(loaded._trained, profile=None)) == model.certificate.model_hash


def test_the_command_gives_one_note_for_all_parts(model, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    model.save(tmp_path / "model")
    X = mixed_frame("binary", 1000, seed=1)[0].sort_values("age")
    for rows, notes in ((X, 0), (X.assign(age=X["age"] + 40), 1)):
        rows.to_csv(tmp_path / "rows.csv", index=False)
        done = run("predict", "model", "rows.csv", folder=tmp_path)
        assert (done.status, done.err.count("[shifted-inputs]")) == (0, notes)


def test_dates_may_advance():
    model = rp.select(*dated_frame(400), families="tree").model
    later = dated_frame(400, seed=1)[0].assign(day=pd.Timestamp("2031-05-05"))
    assert shifts(model, later) == []
    assert len(shifts(model, later.assign(day=None))) == 1


def test_a_few_new_groups_are_few_draws():
    def patients(count):
        return np.repeat(rng.normal(size=(count, 1)), 40, axis=0)

    rng = np.random.default_rng(0)
    data = replace(dataset(patients(50), np.zeros(2000), 0), groups=np.arange(2000) // 40)
    profile = InputProfile.of(data, COLUMNS[:1])
    assert not any(shift_notes(profile, COLUMNS[:1], patients(4)) for _ in range(20))
    assert shift_notes(profile, COLUMNS[:1], patients(50) + 9)


def test_parts_are_judged_together_and_by_their_sizes():
    profile, draw = trained_on(np.random.default_rng(0), 1000)
    rows, check = draw(21_000), ShiftCheck(profile, COLUMNS)
    for part in np.split(rows[np.argsort(rows[:, 0])], [1000, 2000, 2000]):
        check.add(part)
    assert check.notes() == []
    check.add(draw(20_000) + np.eye(7)[0] * 9)
    assert [note.column for note in check.notes()] == ["plain"]


def test_a_model_of_format_1_says_nothing():
    model = rp.load(FOLDER / "format-1" / "tree.riskpath")
    assert shifts(model, mixed_frame("binary", 100)[0].assign(age=900, size=900)) == []
