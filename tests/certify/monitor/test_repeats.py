"""A row that is fed twice counts once, and one that recurs by nature counts each time."""

import json
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from riskpath._certify import repeats
from riskpath._certify.monitor_file import state_bytes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

VALUES = np.random.default_rng(0).random(300)
MISSES = VALUES < 0.1
EXPORTS = ["growing", "newest first", "last week", "last week, newest first"]
UNORDERED = ["late labels", "last week, shuffled", "last week, late labels"]


def fed(*batches):
    watch = rp.Monitor(limit=0.6)
    for batch in batches:
        watch.update(batch)
    return watch


def table(kind, rows, seed):
    rng = np.random.default_rng(seed)
    values = {
        "detailed": rng.normal(size=(rows, 3)),
        "mixed": rng.normal(size=(rows, 3)) * (rng.random((rows, 1)) < 0.7),
        "rounded": np.round(4 * rng.normal(size=(rows, 3))) / 4,
        "coarse": rng.integers(-1, 2, size=(rows, 3)),
    }[kind]
    y = 1.0 * (values.sum(axis=1) + rng.normal(size=rows) > 0)
    return pd.DataFrame(values, columns=list("abc")), y


@pytest.fixture(scope="module")
def models():
    kinds = ("detailed", "mixed", "rounded", "coarse")
    return {kind: rp.select(*table(kind, 1000, 0), families="linear").model for kind in kinds}


def exported(model, X, y, export):
    """Twenty daily exports of a hundred rows a day, and a last one when all labels are in."""
    rng, day, watch = np.random.default_rng(2), np.arange(2000) // 100, rp.Monitor.of(model)
    known = np.minimum(day + rng.integers(0, 4, 2000) * ("late" in export), 20)
    for today in range(21):
        rows = np.flatnonzero((day <= today) & (day > today - 7 if "week" in export else True))
        rows = rng.permutation(rows) if "shuffled" in export else rows
        rows = rows[::-1] if "newest" in export else rows
        watch.observe(X.iloc[rows], np.where(known <= today, y, np.nan)[rows])
    return watch


@pytest.mark.parametrize(
    ("kind", "export"),
    [("detailed", each) for each in EXPORTS + UNORDERED] + [("coarse", each) for each in EXPORTS],
)
def test_overlapping_exports_count_each_row_once(models, kind, export):
    X, y = table(kind, 2000, 1)
    watch = exported(models[kind], X, y, export)
    assert watch.rows == 2000
    assert watch.to_dict()["observed"]["mean"] == pytest.approx(
        np.mean(models[kind].predict(X) != y)
    )


@pytest.mark.parametrize("export", UNORDERED)
def test_an_id_tells_coarse_rows_apart(models, export):
    X, y = table("coarse", 2000, 1)
    assert exported(models["coarse"], X.assign(id=np.arange(2000)), y, export).rows == 2000


@pytest.mark.parametrize("kind", ["mixed", "rounded"])
@pytest.mark.parametrize("export", UNORDERED)
def test_where_some_rows_recur_by_nature_about_each_counts_once(models, kind, export):
    X, y = table(kind, 2000, 1)
    watch, error = exported(models[kind], X, y, export), np.mean(models[kind].predict(X) != y)
    assert watch.rows == pytest.approx(2000, rel=0.05)
    assert watch.to_dict()["observed"]["mean"] == pytest.approx(error, abs=0.02)


@pytest.mark.parametrize("kind", ["mixed", "rounded", "coarse"])
@pytest.mark.parametrize("size", [1, 20, 500])
def test_fresh_rows_all_count_even_beside_row_numbers(models, kind, size):
    watch = rp.Monitor.of(models[kind])
    for seed in range(1, 31):
        X, y = table(kind, size, seed)
        watch.observe(X.reset_index(), y)
    # In a small batch, two equal rows among detailed ones can pass for copies of each other.
    assert 0 <= 30 * size - watch.rows <= 3 * (kind == "mixed")


def test_a_corrected_label_makes_no_new_row(models):
    watch, (X, y) = rp.Monitor.of(models["detailed"]), table("detailed", 300, 1)
    watch.observe(X[:200], y[:200])
    watch.observe(X, np.where(np.arange(300) < 5, 1 - y, y))
    assert watch.rows == 300


@pytest.mark.parametrize(
    ("first", "again"),
    [(MISSES, MISSES), (VALUES, VALUES[::-1]), (VALUES, VALUES[50:200].astype(np.float32))],
)
def test_repeated_losses_change_nothing(first, again):
    assert fed(first, 1 - VALUES, again)._state == fed(first, 1 - VALUES)._state


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("losses", [VALUES, VALUES < 0.4])
def test_a_moving_window_of_losses_counts_each_once(losses, step):
    record = fed(*(losses[start : start + 200][::step] for start in (0, 30, 100))).to_dict()
    assert (record["rows"], record["observed"]["mean"]) == (300, pytest.approx(losses.mean()))


@pytest.mark.parametrize(
    "batch", [[0.3712], [0, 0, 0, 1], np.zeros(5000), np.ones(30), np.sort(MISSES), [0.2, 0.7]]
)
def test_what_recurs_by_nature_counts(batch):
    assert fed(batch, batch, batch).rows == 3 * len(batch)


@pytest.mark.parametrize(
    ("size", "values"),
    [(5, [0, 1]), (20, [0, 1]), (200, [0, 1]), (100, np.arange(100) < 1), (12, VALUES)],
)
def test_no_fresh_losses_are_dropped(size, values):
    batches = np.random.default_rng(size).choice(values, (200, size))
    assert fed(*batches).rows == batches.size


def test_the_state_stops_growing():
    watch = fed(*np.random.default_rng(0).random((repeats.MOST_BATCHES + 20, 8)))
    for seed in range(3):
        watch.update(np.random.default_rng(seed).random(50_000))
    assert len(watch._state.memory.batches) == repeats.MOST_BATCHES
    assert len(state_bytes(watch._state)) < 1_150_000


def test_an_overlap_beyond_the_memory_is_refused(models, monkeypatch):
    monkeypatch.setattr(repeats, "MOST_KEYS", 1000)
    watch, (X, y) = rp.Monitor.of(models["detailed"]), table("detailed", 2500, 1)
    for end in (800, 1600, 2400):  # a file that only grows needs no keys
        watch.observe(X[:end], y[:end])
    with pytest.raises(rp.RiskPathError, match="further back"):
        watch.observe(X[1:], y[1:])
    assert watch.rows == 2400


def test_a_state_cannot_be_searched_for_a_row_without_its_model(models):
    keys, (X, y) = [], table("detailed", 300, 1)
    for kind in ("detailed", "mixed"):
        watch = rp.Monitor.of(models[kind])
        watch.observe(X, y)
        saved = json.loads(state_bytes(watch._state))["keys"][0]
        keys.append(repeats.unpacked(b64decode(saved)))
    assert len(keys[0]) == 300
    assert not np.intersect1d(*keys).size
