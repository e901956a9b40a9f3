"""Ways to run an export as its users would, and the model's own answers to compare with."""

import json
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import warnings
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

GOLDEN = Path(__file__).parent.parent / "model" / "golden"


def tidy(model, frame):
    """The frame as the manual tells callers to supply it."""
    columns = {}
    for feature in model._trained.encoder.columns:
        cells = frame[feature.name]
        if feature.kind == "category":
            columns[feature.name] = np.array(["" if pd.isna(c) else str(c) for c in cells], object)
        elif feature.kind == "date":
            since = pd.to_datetime(cells) - pd.Timestamp(0)
            columns[feature.name] = since.dt.total_seconds().to_numpy()
        else:
            columns[feature.name] = cells.to_numpy(float)
    return columns


def assert_answers_alike(model, frame, got):
    setting = model._trained.setting
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        wanted = {"prediction": model.predict(frame)}
        if model.classes:
            wanted["prediction"] = ["" if p is None else str(p) for p in wanted["prediction"]]
            names = [f"probability_{label}" for label in model.classes]
            wanted |= zip(names, model.predict_proba(frame).T, strict=True)
        if setting and setting.use == "set":
            names = [f"in_set_{label}" for label in model.classes]
            wanted |= zip(names, model.predict_set(frame).T, strict=True)
        if setting and setting.use == "interval":
            wanted["low"], wanted["high"] = model.predict_interval(frame)
    assert list(got) == list(wanted)
    for name, values in wanted.items():
        if isinstance(values, list):
            assert [each or "" for each in got[name]] == values
        else:
            np.testing.assert_allclose(np.array(got[name], float), values, rtol=1e-9, atol=1e-9)


def in_onnxruntime(path, columns):
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(None, columns), strict=True))


def _quoted(text, quote='"'):
    return quote + text.replace(quote, 2 * quote) + quote


def _literal(cell):
    if isinstance(cell, str):
        return _quoted(cell, "'") if cell else "NULL"
    return "NULL" if np.isnan(cell) else f"{cell:.19e}".replace("inf", "1e300")


def _filling(table, columns):
    kinds = (
        f"{_quoted(name)} {'TEXT' if cells.dtype == object else 'DOUBLE PRECISION'}"
        for name, cells in columns.items()
    )
    rows = (f"({', '.join(map(_literal, row))})" for row in zip(*columns.values(), strict=True))
    return (
        f"CREATE TEMPORARY TABLE {_quoted(table)} ({', '.join(kinds)});"
        f"INSERT INTO {_quoted(table)} VALUES {', '.join(rows)};"
    )


class Database:
    def answers(self, query, columns, table="new_rows"):
        return self.run(_filling(table, columns), query)


class SQLite(Database):
    def run(self, setup, query):
        with closing(sqlite3.connect(":memory:")) as database:
            return _columns(database.executescript(setup).execute(query))


class DuckDB(Database):
    def run(self, setup, query):
        with pytest.importorskip("duckdb").connect(config={"threads": 1}) as database:
            return _columns(database.execute(setup).execute(query))


def _columns(cursor):
    names = [each[0] for each in cursor.description]
    return dict(zip(names, zip(*cursor.fetchall(), strict=True), strict=True))


class PostgreSQL(Database):
    def __init__(self, client, password):
        self.client, self.password = client, password

    def run(self, setup, query):
        script = f"{setup} SELECT row_to_json(answers) FROM ({query}) AS answers"
        environment = {"PGPASSWORD": self.password, "PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(
            self.client, input=script.encode(), capture_output=True, env=environment
        )
        assert done.returncode == 0, done.stderr.decode()
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        return {name: [row[name] for row in rows] for name in rows[0]}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def own_postgresql():
    """A new cluster in a temporary folder, which listens on loopback only."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), shutil.which("pg_ctl")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    programs, port, password = Path(found[0]).parent, str(free_port()), secrets.token_hex()
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def as_owner(program, *arguments):
            command = [programs / program, "--pgdata=data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        access = "--username=tester", "--pwfile=password", "--auth=scram-sha-256"
        as_owner("initdb", *access, "--encoding=UTF8", "--no-locale", "--no-sync")
        listening = f"-h 127.0.0.1 -p {port} -k ''"
        as_owner("pg_ctl", "start", "--wait", "--log=log", f"--options={listening}")
        try:
            address = f"host=127.0.0.1 port={port} user=tester dbname=postgres"
            client = [programs / "psql", "-XqAt", "--set=ON_ERROR_STOP=1", address]
            yield PostgreSQL(client, password)
        finally:
            as_owner("pg_ctl", "stop", "--mode=immediate")
