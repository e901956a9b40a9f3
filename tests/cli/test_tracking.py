"""`predict --state` and `monitor`, for a requirement that tracks."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest

from riskpath import RiskPathError
from riskpath._cli import predict
from tests.api.test_tracking import selected, world
from tests.command import run


@pytest.fixture
def command(tmp_path):
    selected("interval").model.save(tmp_path / "model")
    for at in range(4):
        X, y = world("interval", 2000 + 50 * at, 50)
        rows = X.assign(id=50 * at + X.index, y=y + at + 1)
        rows.to_csv(tmp_path / f"{at}.csv", index=False)
    return partial(run, folder=tmp_path)


def misses(command, at, *flags):
    said = command("predict", "model", f"{at}.csv", "--state", "state", "--copy", "y", *flags)
    rows = pd.read_csv(io.StringIO(said.out))
    assert rows["prediction"].between(rows["low"], rows["high"]).all()
    return int((~rows["y"].between(rows["low"], rows["high"])).sum())


def tracked(command, at, *flags):
    flags = ("--target", "y", "--state", "state", "--json", *flags)
    return json.loads(command("monitor", "model", f"{at}.csv", *flags).out)["tracked"]


@pytest.mark.parametrize("flags", [(), ("--id", "id")])
def test_misses_are_those_of_the_answers_that_were_written(command, flags):
    early = [misses(command, at) for at in range(3)]
    assert tracked(command, 1, *flags)["misses"] == early[1]
    again = misses(command, 2)
    assert again < early[2]
    for at in (2, 1, 0, 0):
        found = tracked(command, at)
    assert (found["rows"], found["waiting"], found["unrecorded"]) == (150, 0, 0)
    assert found["misses"] == early[0] + early[1] + again


def test_no_answer_is_written_unless_it_is_on_record(command, monkeypatch):
    def failing(_):
        raise RiskPathError("The disk is full.")

    monkeypatch.setattr(predict, "write_atomically", failing)
    result = command("predict", "model", "0.csv", "--state", "state")
    assert (result.status != 0, result.out) == (True, "")


def test_a_run_with_the_state_as_its_output_is_refused(command, tmp_path):
    result = command("predict", "model", "0.csv", "--state", "state", "--out", "state")
    assert (result.status, (tmp_path / "state").exists()) == (2, False)


def test_simultaneous_runs_lose_no_answer(command, tmp_path):

    def answer(at):
        words = ["predict", "model", f"{at}.csv", "--state", "state", "--out", f"{at}.out"]
        subprocess.run([sys.executable, "-m", "riskpath", *words], cwd=tmp_path, check=True)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(answer, range(3)))
    found = tracked(command, 0)
    assert (found["waiting"], found["unrecorded"]) == (100, 0)


def test_a_state_keeps_its_limit(command):
    flags = ("model", "0.csv", "--target", "y", "--state", "state")
    assert "at most 2.5 (yours)" in " ".join(
        command("monitor", *flags, "--limit", "2.5").out.split()
    )
    assert json.loads(command("monitor", *flags, "--json").out)["limit"] == 2.5
    assert command("monitor", *flags, "--limit", "2").status == 2


def test_a_requirement_that_tracks_is_not_an_unproved_one(command, tmp_path):
    X, y = world("recall", 0, 400)
    X.assign(y=y).to_csv(tmp_path / "past.csv", index=False)
    flags = ("--time", "day", "--require", "recall>=0.9", "--family", "linear", "--no-forecast")
    result = command("select", "past.csv", "--target", "y", "--out", "out", *flags)
    assert (result.status, "NOT PROVED" in result.out) == (0, False)
    assert "mistake bound" in (tmp_path / "out" / "report.html").read_text()
    assert "Without --state" in command("predict", "out/model.riskpath", "0.csv").err
