"""Outputs that fail, collide or point at an input."""

import json
import os
import shlex
import stat
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from markupsafe import Markup

import riskpath as rp
from riskpath._cli import results_folder
from riskpath._cli.terminal import guarded_channels
from tests.command import run
from tests.samples import mixed_frame

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and /dev/full")

SELECT = "select rows.csv --target y --family linear --no-forecast --out run"
PREDICT = "predict model.riskpath rows.csv"
FILES = ["model.riskpath", "report.html", "result.json"]


@pytest.fixture(scope="module")
def model():
    return rp.select(*mixed_frame("regression"), families="linear").model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    X, y = mixed_frame("regression", 200)
    X.assign(y=y, other=-y).to_csv("rows.csv", index=False)
    model.save("model.riskpath")


def shell(words, *, before="", unbuffered="", **options):
    command = f"{before} {shlex.quote(sys.executable)} -m riskpath {words}"
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command, shell=True, text=True, env=environment, **options)


def saved():
    return {path.name: path.read_bytes() for path in sorted(Path("run").iterdir())}


@pytest.mark.parametrize("words", ["--version", "--help", "bound --help"])
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("redirection", "reason"), [(">/dev/full", "no space left on device"), (">&-", "it is closed")]
)
def test_output_that_cannot_be_written_is_one_line(words, unbuffered, redirection, reason):
    done = shell(f"{words} {redirection}", unbuffered=unbuffered)
    message = f"error: Cannot write the output: {reason}. It is incomplete.\n"
    assert (done.returncode, done.stderr) == (2, message)


def test_a_reader_that_has_left_both_channels_costs_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    done = shell(SELECT, stdout=writer, stderr=writer)
    os.close(writer)
    assert (done.returncode, list(saved())) == (141, FILES)


def test_a_short_write_is_an_error():
    done = shell(f"{PREDICT} >out.csv", before="ulimit -f 1;", unbuffered="1")
    assert done.returncode == 2
    assert "file too large" in done.stderr


def test_without_standard_error_the_notes_stay_out_of_the_result():
    noted = run(*PREDICT.split())
    assert noted.err
    assert shell(f"{PREDICT} 2>&-").stdout == noted.out


def test_a_closed_output_is_no_failure_where_nothing_is_printed():
    assert shell(f"{PREDICT} --out out.csv >&-").returncode == 0


@pytest.mark.parametrize(
    "words",
    [
        "predict model.riskpath - --out rows.csv <rows.csv",
        "predict model.riskpath /dev/stdin --out new/../rows.csv <rows.csv",
        "select - --target y --out linked <rows.csv",
        f"{PREDICT} >>rows.csv",
        "inspect - <rows.csv >>rows.csv",
        "certify other.csv --target y --model rows.csv >>rows.csv",
    ],
)
def test_an_input_is_never_written_to(words):
    before = Path("rows.csv").read_bytes()
    Path("linked").mkdir()
    Path("linked/result.json").symlink_to("../rows.csv")
    done = shell(words)
    assert (done.returncode, Path("rows.csv").read_bytes()) == (2, before)
    assert "also an input" in done.stderr or "redirected into" in done.stderr


def test_naming_standard_output_adds_to_the_file_behind_it():
    Path("log").write_text("earlier\n")
    shell(f"{PREDICT} --out /dev/stdout >>log")
    assert Path("log").read_text().startswith("earlier\nprediction\n")


def test_a_second_run_keeps_every_file_private():
    Path("run").mkdir()
    for name in FILES:
        Path("run", name).touch(0o600)
    assert run(*SELECT.split()).status == 0
    assert [stat.S_IMODE(Path("run", name).stat().st_mode) for name in FILES] == [0o600] * 3
    assert all(saved().values())


def test_of_two_overlapping_runs_the_last_to_end_leaves_all_its_files(monkeypatch):
    origin = results_folder._origin

    def while_another_run_passes(*arguments):
        monkeypatch.setattr(results_folder, "_origin", origin)
        assert run(*SELECT.replace("--target y", "--target other").split()).status == 0
        return origin(*arguments)

    monkeypatch.setattr(results_folder, "_origin", while_another_run_passes)
    assert run(*SELECT.split()).status == 0
    assert list(saved()) == FILES
    assert json.loads(saved()["result.json"])["target"] == "y"
    assert "other" in rp.load("run/model.riskpath").columns
    assert "--target y" in Markup(saved()["report.html"].decode()).striptags()


def test_a_library_that_kept_the_output_can_still_ask_about_it_once_it_is_closed(tmp_path):
    with (tmp_path / "out").open("w") as file, redirect_stdout(file), guarded_channels():
        kept = sys.stdout
    assert not kept.isatty()
