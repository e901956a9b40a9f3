import io
import json
import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskpath as rp
from riskpath._api import warm_up
from riskpath._numerics import jit, kernel_cache
from tests.command import run, run_process
from tests.samples import TASKS, mixed_frame

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs terminals and signals")


def write_tables(folder, task="binary", rows=240):
    for name, count, seed in (("train.csv", rows, 0), ("new.csv", 80, 1)):
        X, y = mixed_frame(task, count, seed)
        X.assign(label=y).to_csv(folder / name, index=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    write_tables(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def select_tree(*more):
    return run("select", "train.csv", "--target", "label", "--family", "tree", *more)


@pytest.mark.parametrize("task", TASKS)
def test_the_command_does_what_python_does(task, folder):
    write_tables(folder, task)
    done = run("select", "train.csv", "--target", "label", "--out", "run", "--json", "--jobs", 2)
    X, y = mixed_frame(task)
    chosen = rp.select(X, pd.Series(y, name="label"))
    assert done.status == 0
    assert json.loads(done.out) == json.loads((folder / "run/result.json").read_text())
    assert json.loads(done.out) == chosen.to_dict() | {"forecast": chosen.forecast().to_dict()}

    new_X, new_y = mixed_frame(task, 80, 1)
    predicted = run("predict", "run/model.riskpath", "new.csv").out
    predicted = pl.read_csv(io.StringIO(predicted))
    assert predicted["prediction"].to_list() == chosen.model.predict(new_X).tolist()

    done = run("certify", "new.csv", "--target", "label", "--model", "run/model.riskpath", "--json")
    assert json.loads(done.out)["upper"] == rp.certify(chosen.model, new_X, new_y).upper


def test_the_summary_labels_every_figure(folder):
    done = select_tree("--show-tree")
    words = " ".join(done.out.split())
    for phrase in (
        "classification (inferred) of 'label'",
        "by cross-validation; not a guarantee",
        "With 95% confidence, this model is wrong on at most",
        "Always answering",
        "predict 'yes'",
    ):
        assert phrase in words
    assert max(map(len, done.out.splitlines())) <= 80


def test_flags_reach_the_selection(folder):
    flags = ["--rule", "srm", "--confidence", 0.9, "--attempts", 2, "--seed", 3, "--drop", "size"]
    result = json.loads(select_tree(*flags, "--json", "--out", "run").out)
    assert (result["rule"], result["seed"]) == ("srm", 3)
    assert result["certificate"]["delta"] == pytest.approx(0.05)
    assert "size" not in rp.load("run/model.riskpath").columns
    assert json.loads(select_tree("--no-certify", "--json").out)["sealed_rows"] == 0
    grouped = json.loads(select_tree("--group", "age", "--json").out)["certificate"]
    assert "new group" in grouped["assumptions"][0]


def test_a_dry_run_estimates_the_same_and_opens_nothing(folder):
    dry, real = (json.loads(select_tree("--json", *more).out) for more in (["--dry-run"], []))
    assert dry["certificate"] is None
    assert (dry["estimate"], dry["sealed_rows"]) == (real["estimate"], 100)


def test_certifying_a_column_of_predictions(folder):
    rows = ["cat,cat"] * 50 + ["dog,dog"] * 38 + ["cat,dog"] * 11 + ["dog,"]
    (folder / "scored.csv").write_text("\n".join(["truth,guess", *rows]))
    done = run("certify", "scored.csv", "--target", "truth", "--predicted", "guess")
    assert "at most 18.8%" in " ".join(done.out.split())


def test_labels_stay_text(folder):
    labels = np.resize(["=1+1", "\x1b[31mred"], 80)
    pd.DataFrame({"x\x1b[2J": np.arange(80) % 2, "label": labels}).to_csv("train.csv", index=False)
    done = select_tree("--out", "run")
    predicted = run("predict", "run/model.riskpath", "train.csv")
    assert (done.status, predicted.status) == (0, 0)
    assert "\x1b" not in done.out + done.err + predicted.out + predicted.err
    assert predicted.out.splitlines()[1] == "'=1+1"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select absent.csv --target label", "absent.csv"),
        ("select train.csv --target lable", "Did you mean 'label'?"),
        ("select train.csv --target label --drop colr", "Did you mean 'colour'?"),
        ("select single.csv --target y", "single class"),
        ("select empty.csv --target y", "empty"),
        ("select header.csv --target y", "no rows"),
        ("select train.csv --target label --family boosting --rule srm", "cannot run"),
        ("select train.csv --target label --out train.csv", "is a file"),
        ("select train.csv --target label --dry-run --out run", "--dry-run"),
        ("predict train.csv new.csv", "not a riskpath model"),
        ("predict run/model.riskpath single.csv", "'size'"),
        ("predict run/model.riskpath new.csv --out new.csv", "also an input"),
        ("certify new.csv --target label", "--model"),
        ("certify train.csv --target label --model run/model.riskpath", "trained on"),
        ("certify new.csv --target size --predicted noise", "cap"),
    ],
)
def test_bad_input_is_one_line_and_status_2(command, message, folder):
    (folder / "single.csv").write_text("x,y\n1,a\n2,a\n3,a\n")
    (folder / "empty.csv").write_text("")
    (folder / "header.csv").write_text("x,y\n")
    select_tree("--out", "run")
    done = run(*command.split())
    assert (done.status, done.out) == (2, "")
    assert len(done.err.splitlines()) == 1
    assert message in done.err


def imported(*arguments):
    done = run_process(*arguments, python=["-X", "importtime"])
    assert done.status == 0
    return {line.rpartition("|")[2].strip() for line in done.err.splitlines()}


def test_start_up_is_lazy(folder):
    assert "numpy" not in imported("--help")
    command = ["select", "train.csv", "--target", "label", "--family", "boosting(leaves=8)"]
    run(*command, "--out", "run")
    assert not imported(*command) & {"sklearn.base", "pandas.core", "matplotlib.axes"}
    (folder / "one.csv").write_text("".join((folder / "new.csv").read_text().splitlines(True)[:2]))
    modules = imported("predict", "run/model.riskpath", "one.csv")
    assert "numpy" in modules
    assert not modules & {"sklearn", "lightgbm", "numba", "scipy"}


@pytest.mark.slow
def test_after_warming_up_nothing_is_compiled(folder):
    cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    assert json.loads(run_process("warm-up", "--json", env=cache).out) == {
        "folder": str(folder / "cache")
    }
    for task in ("binary", "multiclass", "regression"):
        write_tables(folder, task, 1500)
        done = run_process("select", "train.csv", "--target", "label", env=cache)
        assert done.status == 0 and "Compiling" not in done.err


def test_warming_up_compiles_even_small_jobs_and_needs_a_cache(monkeypatch):
    seen, double = [], jit.kernel(lambda x: 2 * x)
    monkeypatch.setattr(warm_up, "JOBS", [lambda: seen.append(jit.for_steps(double, 1))])
    assert Path(json.loads(run("warm-up", "--json").out)["folder"]).is_dir()
    assert seen == [double] and jit.for_steps(double, 1) is not double
    monkeypatch.setattr(kernel_cache, "writable_folder", lambda: None)
    refused = run("warm-up")
    assert refused.status == 2 and "NUMBA_CACHE_DIR" in refused.err


def test_compiling_is_announced_the_first_time_only(folder):
    command = ["select", "train.csv", "--target", "label", "--family", "linear"]
    cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    first, second = (run_process(*command, env=cache) for _ in range(2))
    assert (first.err.count("Compiling"), second.err.count("Compiling")) == (1, 0)
    assert first.out == second.out


@posix_only
def test_a_terminal_shows_progress_and_ctrl_c_keeps_earlier_results(folder):
    select_tree("--out", "run")
    before = {path.name: path.read_bytes() for path in (folder / "run").iterdir()}
    write_tables(folder, "multiclass", 30_000)
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "riskpath",
            "select",
            "train.csv",
            "--target",
            "label",
            "--out",
            "run",
        ],
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )

    def read_until(phrase):
        screen = b""
        while not re.search(phrase, screen) and select.select([ours], [], [], 30)[0]:
            screen += os.read(ours, 4096)
        return screen

    try:
        assert b"Fitting" in read_until(rb"[1-9]\d*\.\d%")
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in read_until(b"Interrupted.")
        assert process.wait(60) == 130
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert {path.name: path.read_bytes() for path in (folder / "run").iterdir()} == before
