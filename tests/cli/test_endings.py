"""How every command ends on a repeated option, a signal or a lack of memory."""

import signal
import subprocess
import sys

import pytest
from typer.main import get_command

from riskpath._cli.app import application
from tests.command import run

COMMANDS = get_command(application()).commands


def with_command(body):
    """The words that run the real entry point on a command with this body."""
    code = (
        "import sys, time, pathlib; from riskpath._cli import app\n"
        f"def command():\n    {body}\n"
        "command.__name__ = 'warm_up'; app.warm_up = command; app.main()"
    )
    return [sys.executable, "-c", code, "warm-up"]


@pytest.mark.parametrize("name", COMMANDS)
def test_an_option_that_holds_one_value_is_refused_twice(name):
    for option in COMMANDS[name].params:
        if option.opts[0].startswith("--") and not (option.multiple or option.is_flag):
            flag = option.opts[0]
            done = run(name, flag, "1", f"{flag}=2")
            assert (done.status, done.out) == (2, "")
            assert f"{flag} takes one" in done.err and "'1', '2'" in done.err


def test_a_switch_and_its_opposite_are_refused_together():
    done = run("select", "rows.csv", "--target", "y", "--blend", "--no-blend")
    assert done.status == 2 and "--blend or --no-blend, not both" in done.err


@pytest.mark.parametrize("words", ["--target --target", "--target y --json --target y --json"])
def test_an_option_with_one_meaning_passes(words):
    assert "Cannot read" in run("select", "absent.csv", *words.split()).err


@pytest.mark.parametrize(
    "job",
    [
        "lambda: __import__('numpy').ones(1 << 58)",
        "lambda: exec('raise RuntimeError(\"std::bad_alloc\")')",
    ],
    ids=["NumPy", "C++"],
)
def test_a_worker_that_runs_out_of_memory_gives_a_message(job):
    body = f"from riskpath._engine.parallel import run_jobs; run_jobs({job}, [(), ()], 2)"
    done = subprocess.run(with_command(body), capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: There is not enough memory")
    assert done.stderr.count("\n") == 1


def test_another_failure_is_not_blamed_on_memory():
    done = subprocess.run(with_command("1 / 0"), capture_output=True, text=True)
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_the_old_file_and_no_part_of_the_new(name, tmp_path):
    number = getattr(signal, name)
    (tmp_path / "out").write_text("old")
    body = (
        "from riskpath._core.files import write_atomically; "
        "parts = (part or print(flush=True) or time.sleep(60) for part in [b'new', None]); "
        "write_atomically({pathlib.Path('out'): parts})"
    )
    with subprocess.Popen(
        with_command(body),
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # as it is not under nohup
    ) as process:
        process.stdout.readline()
        assert len(list(tmp_path.iterdir())) == 2
        process.send_signal(number)
    assert process.returncode == -number
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
