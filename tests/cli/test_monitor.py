"""`riskpath monitor`, one batch after another."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import polars as pl
import pytest

import riskpath as rp
from riskpath._core.files import sole_use_of
from riskpath._table.formats import blocks
from tests.command import run
from tests.samples import mixed_frame


def batch(seed, rows=300):
    X, y = mixed_frame("binary", rows, seed)
    return X.assign(y=y)


def test_a_retrained_model_is_set_against_the_old_one_and_then_watched(tmp_path):
    table, later, chart = (tmp_path / name for name in ("all.csv", "later.csv", "levels.svg"))
    old = rp.select(*mixed_frame("binary", 300, 0), families="tree").model
    old.save(tmp_path / "model.riskpath")
    batch(1, 900).to_csv(table, index=False)
    options = ["--target", "y", "--family", "linear", "--loss", "auc", "--drop", "size"]
    options += ["--against", tmp_path / "model.riskpath", "--no-forecast"]
    assert run("select", table, *options, "--out", tmp_path).status == 2  # it would be overwritten
    done = run("select", table, *options, "--out", tmp_path / "new")
    assert done.out.startswith("Verdict      Keep the old model.")

    batch(2).assign(site=lambda rows: rows.index // 3).to_csv(later, index=False)
    options = ["--target", "y", "--state", tmp_path / "state", "--group", "site", "--limit", "0.5"]
    done = run("monitor", tmp_path / "new" / "model.riskpath", later, *options, "--plot", chart)
    assert "AUC should be at least 0.5" in done.out and "on 100 rows" in done.out
    assert "<svg" in chart.read_text()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for seed in (0, 9):
        rp.select(*mixed_frame("binary", 500, seed), families="linear").model.save(
            folder / str(seed)
        )
    return folder


@pytest.fixture
def monitor(models, tmp_path):
    def monitor(rows, *flags, model="0", target="y", state="state", **saving):
        if not isinstance(rows, str):
            rows.to_csv(tmp_path / "rows.csv", index=False, **saving)
            rows = "rows.csv"
        flags = ("--target", target, "--state", state, *flags)
        return run("monitor", models / model, rows, *flags, folder=tmp_path)

    return monitor


def test_an_alarm_ends_with_status_3_and_stays(monitor):
    first = monitor(batch(1))
    assert (first.status, "new-monitor" in first.err, "No alarm" in first.out) == (0, True, True)
    worse = monitor(batch(2).assign(y=batch(3)["y"]), "--json")
    record = json.loads(worse.out)
    assert (worse.status, record["rows"], record["batch"]["rows"]) == (3, 600, 300)
    assert 300 < record["alarm_row"] < 400
    later = monitor(batch(4))
    assert (later.status, f"ALARM at row {record['alarm_row']}" in later.out) == (3, True)


def test_a_batch_is_recognised_however_it_is_saved(monitor, tmp_path):
    monitor(rows := batch(1))
    before = (tmp_path / "state").read_bytes()
    pl.read_csv(tmp_path / "rows.csv").write_parquet(tmp_path / "rows.parquet")
    resaved = monitor(rows.iloc[::-1, ::-1], sep=";", decimal=",")
    for done in (resaved, monitor("rows.parquet"), monitor(rows, header=False, target="5")):
        assert (done.status, "repeated-batch" in done.err) == (0, True)
    assert (tmp_path / "state").read_bytes() == before


def test_a_file_read_in_parts_counts_the_same(monitor, monkeypatch):
    whole = json.loads(monitor(batch(1, 2000), "--json", state="whole").out)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    parted = json.loads(monitor("rows.csv", "--json").out)
    assert parted["observed"]["mean"] == pytest.approx(whole["observed"]["mean"])
    assert "repeated-batch" in monitor("rows.csv", state="whole").err


def test_copies_in_other_parts_of_a_file_count_once(monitor, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    joined = batch(1, 1000).sample(2500, replace=True, random_state=0)
    assert json.loads(monitor(joined, "--json").out)["rows"] == joined.index.nunique()


def test_the_models_group_column_and_requirement_are_watched(monitor, models):
    X, y = mixed_frame("binary", 1500)
    X["shop"] = [f"old {row // 2}" for row in range(1500)]
    chosen = rp.select(
        X, y, families="linear", groups="shop", require="recall>=0.7", positive="yes"
    )
    chosen.model.save(models / "shops")
    rows = batch(1, 600).assign(shop=[f"new {row // 3}" for row in range(600)], y="yes")
    old = monitor(rows[:50].assign(shop=X["shop"][:50]), "--json", model="shops", state="old")
    assert json.loads(old.out)["rows"] < 25
    record = json.loads(monitor(rows, "--json", model="shops").out)
    assert (record["rows"], record["watched"][1]["loss"]) == (200, "recall")
    assert record["watched"][1]["alarm_row"]


def test_sorted_overlapping_exports_count_as_in_python(monitor, models, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    rows, watch = batch(1, 2000), rp.Monitor.of(rp.load(models / "0"))
    monitor(rows[:1200].sort_values("size"))
    done = monitor(rows[700:].sort_values("y"), "--json", sep=";", decimal=",")
    for fresh in (rows[:1200], rows[1200:]):
        watch.observe(fresh.drop(columns="y"), fresh["y"])
    assert (done.status, json.loads(done.out)["batch"]["repeated"]) == (0, 500)
    (saved,), (own,) = rp.Monitor.load(tmp_path / "state")._state.watched, watch._state.watched
    assert (saved.watch.wealth, saved.history) == (own.watch.wealth, own.history)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (batch(0, 500), {}, "trained on"),
        (batch(2), {"model": "9"}, "another model"),
        (batch(2), {"target": "colour"}, "no target"),
        (batch(2), {"target": "label"}, "no column"),
        (batch(2).drop(columns="age"), {}, "needs the column"),
        (batch(2), {"state": "rows.csv"}, "also an input"),
        (batch(2), {"state": "notes.txt"}, "not a monitor"),
        (batch(2), {"state": "."}, "folder"),
    ],
)
def test_bad_input_changes_no_file(monitor, tmp_path, rows, options, message):
    monitor(batch(1))
    (tmp_path / "notes.txt").write_text("mine")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = monitor("rows.csv", **options)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_run_waits_its_turn_and_a_killed_one_frees_it(monitor, tmp_path):
    hold = (
        "import pathlib, sys; from riskpath._core.files import sole_use_of\n"
        "with sole_use_of(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    monitor(batch(1))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", hold, tmp_path / "state"]
    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, **pipes) as holder:
        holder.stdout.readline()
        waiting = pool.submit(monitor, batch(2), "--json")
        with suppress(TimeoutError):
            waiting.result(0.5)
        had_waited = not waiting.done()
        holder.kill()
    assert had_waited
    assert json.loads(waiting.result().out)["rows"] == 600


def test_simultaneous_turns_lose_nothing(tmp_path):
    def add_one(_):
        with sole_use_of(path):
            path.write_text(str(int(path.read_text()) + 1))

    (path := tmp_path / "count").write_text("0")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add_one, range(200)))
    assert path.read_text() == "200"
