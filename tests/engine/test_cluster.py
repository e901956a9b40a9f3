"""On a real cluster of worker processes, all on loopback."""

import asyncio
import os
import socket
from dataclasses import dataclass
from unittest import mock

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.linear_model import LassoLars, Ridge
from sklearn.model_selection import cross_val_score

import riskpath as rp
from riskpath._engine import cluster as cluster_module
from riskpath._engine.cluster import _outcome, using_scheduler
from riskpath._engine.parallel import run_jobs
from tests.command import run


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    return X, (X[:, 0] * X[:, 1] + rng.normal(size=200) / 4 > 0).astype(int)


def on(client):
    client.wait_for_workers(2)
    return joblib.parallel_config(backend="dask", client=client)


def test_the_table_travels_to_each_worker_once(client, tmp_path):
    log = tmp_path / "arrivals"

    @dataclass
    class Table:
        values: np.ndarray

        def __setstate__(self, state):
            self.__dict__.update(state)
            with log.open("a") as arrivals:
                print(os.getpid(), file=arrivals)

    @dataclass
    class Prepared:
        table: Table

    def job(table, prepared, at):
        return os.getpid(), prepared.table, table.values[at]

    table = Table(np.arange(1e5))
    with on(client):
        for _ in range(2):
            prepared = Prepared(table)
            results = run_jobs(job, [(table, prepared, at) for at in range(8)], None)
            client.amm.run_once()  # where Dask evicts idle copies
    workers = {pid for pid, _, _ in results}
    assert [value for _, _, value in results] == list(range(8))
    assert all(returned is table for _, returned, _ in results)
    assert len(workers) == 2
    assert sorted(map(int, log.read_text().split())) == sorted(workers)


def test_a_failing_job_raises_its_own_error(client):
    with on(client), pytest.raises(FileNotFoundError):
        run_jobs(os.stat, [("no such file",)], None)


def test_a_result_that_is_slow_to_arrive_is_asked_for_once(client, monkeypatch):
    handlers, asked = client.cluster.scheduler.handlers, []
    gather = handlers["gather"]

    async def slow_at_first(keys, serializers=None):
        asked.append(keys)
        await asyncio.sleep(0.5 if len(asked) == 1 else 0)
        return await gather(keys=keys, serializers=serializers)

    monkeypatch.setitem(handlers, "gather", slow_at_first)
    monkeypatch.setattr(cluster_module, "_SECONDS_BETWEEN_LOOKS", 0.05)
    with on(client):
        assert run_jobs(abs, [(-1,)], None) == [1]
    assert len(asked) == 1


def test_another_version_on_a_worker_is_refused(client, monkeypatch):
    monkeypatch.setattr(cluster_module, "installed_version", lambda: "99")
    with on(client), pytest.raises(rp.RiskPathError, match="Install riskpath 99"):
        run_jobs(abs, [(1,)], None)


def test_select_equals_the_local_run_though_a_worker_is_killed(client, table, monkeypatch):
    families = ["tree"]
    local = rp.select(*table, families=families).to_dict()
    before = client.run(os.getpid)
    outcome, seen = cluster_module._outcome, []

    def killing_at_the_third(future, workers):
        seen.append(future)
        if len(seen) == 3:  # the worker that holds a result which has not been fetched yet
            os.kill(before[client.who_has([future])[future.key][0]], 9)
        return outcome(future, workers)

    monkeypatch.setattr(cluster_module, "_outcome", killing_at_the_third)
    with on(client):
        assert rp.select(*table, families=families).to_dict() == local
    assert len(before.keys() & client.nthreads().keys()) == 1


@pytest.mark.parametrize("estimator", [Ridge(), LassoLars()])
def test_a_search_equals_the_local_one(client, table, estimator):
    search = rp.PathSearchCV(estimator, {"alpha": [0.01, 0.1, 1]}, cv=2)
    local = search.fit(*table).cv_results_["mean_test_score"]
    with on(client), mock.patch.object(cluster_module, "_outcome", wraps=_outcome) as outcome:
        assert search.fit(*table).cv_results_["mean_test_score"].tolist() == local.tolist()
    assert outcome.call_count >= 2


@pytest.mark.slow
def test_a_search_inside_a_workers_job_runs_there(client, table):
    search = rp.PathSearchCV(Ridge(), {"alpha": [0.01, 1]}, cv=2)
    local = cross_val_score(search, *table, cv=3)
    with on(client):
        assert cross_val_score(search, *table, cv=3, n_jobs=-1).tolist() == local.tolist()


@pytest.mark.parametrize(
    "command",
    [
        "select rows.csv --target y --family linear --no-forecast",
        pytest.param("forecast rows.csv --target y --family linear", marks=pytest.mark.slow),
        pytest.param("study intervals --quick --repeats 2 --rows 50", marks=pytest.mark.slow),
    ],
)
def test_a_command_prints_the_same_on_a_cluster(client, table, tmp_path, command):
    def printed(folder, *flags):
        folder.mkdir()
        np.savetxt(folder / "rows.csv", np.c_[table], "%.4f", ",", header="a,b,c,y", comments="")
        done = run(*command.split(), "--json", *flags, folder=folder)
        assert done.status == 0, done.err
        return done.out

    with mock.patch.object(cluster_module, "_outcome", wraps=_outcome) as outcome:
        remote = printed(tmp_path / "remote", "--scheduler", client.scheduler.address)
    assert outcome.call_count >= 2
    assert remote == printed(tmp_path / "local")


def test_a_cluster_without_workers_and_a_lost_scheduler_are_clear_errors(monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_WITHOUT_WORKERS", 0.2)
    monkeypatch.setattr(cluster_module, "_SECONDS_TO_CONNECT", 2)
    with local_cluster(0) as cluster, using_scheduler(cluster.scheduler_address):
        with pytest.raises(rp.RiskPathError, match="no worker"):
            run_jobs(abs, [(1,)], None)
        cluster.close()
        with pytest.raises(rp.RiskPathError, match="was lost"):
            run_jobs(abs, [(1,)], None)


@pytest.mark.slow
def test_losing_the_last_worker_with_an_unfetched_result_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_WITHOUT_WORKERS", 0.2)
    with local_cluster(1) as cluster, using_scheduler(cluster.scheduler_address):

        def after_the_worker_left(future, workers):
            (nanny,) = cluster.workers.values()
            cluster.sync(nanny.close)
            return _outcome(future, workers)

        monkeypatch.setattr(cluster_module, "_outcome", after_the_worker_left)
        with pytest.raises(rp.RiskPathError, match="no worker"):
            run_jobs(abs, [(1,)], None)


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_scheduler_is_a_clear_error(listens, monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        address = f"127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(rp.RiskPathError, match="Cannot reach"), using_scheduler(address):
            pass


@pytest.mark.parametrize("address", ["", "tcp://", "http://127.0.0.1:1/status", "127.0.0.1:port"])
def test_a_malformed_address_is_refused_before_connecting(address, monkeypatch):
    monkeypatch.delattr(socket, "create_connection")
    with pytest.raises(rp.RiskPathError, match="is written"), using_scheduler(address):
        pass
