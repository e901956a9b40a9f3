"""Running the command as a user does."""

import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from unittest import mock

from riskpath._cli.app import run_command


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def run(*arguments, folder="."):
    """Through the real entry point, but in this process, which is much quicker."""
    out, err = (TextIOWrapper(BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    argv = ["riskpath", *map(str, arguments)]
    with chdir(folder), redirect_stdout(out), redirect_stderr(err), mock.patch("sys.argv", argv):
        try:
            run_command()
            status = 0
        except SystemExit as ending:
            status = ending.code or 0
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def run_process(*arguments, python=(), env=None):
    command = [sys.executable, *python, "-m", "riskpath", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    return Outcome(done.returncode, done.stdout, done.stderr)
