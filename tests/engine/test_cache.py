import errno
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

import riskpath as rp
from riskpath._engine import cache as cache_module
from riskpath._engine.cache import JobKeys, caching
from riskpath._engine.parallel import run_jobs
from tests.command import run

CALLS = []


@dataclass(frozen=True)
class Rows:
    values: np.ndarray

    @cached_property
    def total(self):
        return self.values.sum()


def scaled(rows, factor):
    CALLS.append(factor)
    if factor < 0:
        raise KeyboardInterrupt
    return rows, rows.total * factor


def totals(folder, rows, factors, n_jobs=None):
    CALLS.clear()
    with caching(folder):
        return [total for _, total in run_jobs(scaled, [(rows, f) for f in factors], n_jobs)]


def test_a_stopped_batch_resumes(tmp_path):
    rows = Rows(np.arange(5.0))
    with pytest.raises(KeyboardInterrupt):
        totals(tmp_path, rows, [1, 2, -1, 3])
    assert totals(tmp_path, rows, [1, 3, 2, 4], n_jobs=2) == [10, 30, 20, 40]
    assert sorted(CALLS) == [3, 4]


def test_other_data_or_another_version_is_not_answered(tmp_path, monkeypatch):
    totals(tmp_path, Rows(np.arange(5.0)), [1])
    assert totals(tmp_path, Rows(np.arange(5.0) + 1), [1]) == [15]
    monkeypatch.setattr(cache_module, "_versions", lambda: ["later"])
    totals(tmp_path, Rows(np.arange(5.0)), [1])
    assert CALLS == [1]


@pytest.mark.parametrize("damage", [lambda b: b[:-3], lambda b: b"", lambda b: b[:-9] + b"x" * 9])
def test_a_damaged_file_is_computed_again(tmp_path, damage):
    totals(tmp_path, Rows(np.arange(5.0)), [2])
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert totals(tmp_path, Rows(np.arange(5.0)), [2]) == [20]
    assert CALLS == [2]


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="needs files with owners")
def test_another_users_file_is_computed_again(tmp_path, monkeypatch):
    totals(tmp_path, Rows(np.arange(5.0)), [2])
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    totals(tmp_path, Rows(np.arange(5.0)), [2])
    assert CALLS == [2]


def test_where_files_have_no_owner_each_user_reads_only_their_own(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "geteuid", raising=False)

    def calls_of(user):
        monkeypatch.setattr(Path, "home", lambda: tmp_path / user)
        assert totals(tmp_path / "shared", Rows(np.arange(5.0)), [2]) == [20]
        return len(CALLS)

    assert [calls_of("ann"), calls_of("ann")] == [1, 0]
    (anns,) = (tmp_path / "shared").iterdir()
    assert calls_of("bob") == 1
    (bobs,) = set((tmp_path / "shared").iterdir()) - {anns}
    bobs.replace(anns)
    assert calls_of("ann") == 1


def test_a_result_that_refers_to_the_table_does_not_store_it(tmp_path):
    totals(tmp_path, Rows(np.arange(1e5)), [1])
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 1000


def test_a_job_with_no_lasting_name_runs_every_time(tmp_path):
    with caching(tmp_path):
        assert [run_jobs(lambda x, n=n: x + n, [(1,)], None) for n in (1, 2)] == [[2], [3]]


def test_keys_tell_apart_what_differs():
    values = [1, 1.0, True, "1", (1,), [1], {1}, np.ones(2), np.ones((2, 1)), np.ones(2, int)]
    values += [np.random.default_rng(0), np.random.default_rng(1), np.array(["a"]), np.array([])]
    assert len({JobKeys()(len, (value,)) for value in values} - {None}) == len(values)


def test_keys_are_the_same_in_every_process():
    code = "from riskpath._engine.cache import JobKeys; print(JobKeys()(len, (set('abcdef'),)))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.strip() == str(JobKeys()(len, (set("abcdef"),)))


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(rp.RiskPathError, match="is a file"), caching(tmp_path / "taken"):
        pass


@pytest.mark.parametrize("failing", [(os, "fsync"), (os, "mkdir")], ids=["full", "no folder"])
def test_a_cache_that_cannot_be_written_costs_one_warning(tmp_path, monkeypatch, failing):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(*failing, refuse)
    warnings, rows = [], Rows(np.arange(5.0))
    with caching(tmp_path / "kept", warnings.append):
        assert [total for _, total in run_jobs(scaled, [(rows, 1), (rows, 2)], None)] == [10, 20]
    assert len(warnings) == 1 and "no space left" in warnings[0]
    assert not list(tmp_path.glob("*/*"))


def test_select_gives_the_same_result_from_a_partial_cache(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))
    y = X[:, 0] + rng.normal(size=150) > 0

    def record():
        return json.dumps(rp.select(X, y, families=["tree", "linear", "boosting"]).to_dict())

    with caching(tmp_path):
        assert record() == (plain := record())
    files = sorted(tmp_path.iterdir())
    for file in files[::2]:
        file.unlink()
    with caching(tmp_path) as kept:
        assert record() == plain == record()
    assert kept.reused == len(files[1::2]) + len(files)
    assert record() == plain


@pytest.mark.slow
def test_a_killed_command_resumes_with_the_same_result(tmp_path):
    rng = np.random.default_rng(0)
    rows = np.c_[rng.normal(size=(200, 3)), rng.integers(2, size=200)]
    np.savetxt(tmp_path / "rows.csv", rows, "%.4f", ",", header="a,b,c,y", comments="")
    command = ["select", tmp_path / "rows.csv", "--target", "y", "--family", "tree", "--json"]
    cached = [*command, "--cache", tmp_path / "kept"]
    dying = (
        "import os; from riskpath._cli.app import main; from riskpath._engine.cache import Cache\n"
        "def write(*given, write=Cache.write, done=[]):\n"
        "    write(*given); done.append(1); len(done) < 4 or os._exit(9)\n"
        "Cache.write = write; main()"
    )
    assert subprocess.run([sys.executable, "-c", dying, *cached]).returncode == 9
    resumed = run(*cached)
    assert "reused from the cache: 4." in resumed.err
    assert resumed.out == run(*command).out
