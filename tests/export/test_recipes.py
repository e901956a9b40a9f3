"""The recipes in examples/. Each is skipped unless its tools are there: see docs/export.md."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pandas as pd
import pytest

import riskpath as rp
from tests.export.engines import assert_answers_alike, free_port, tidy
from tests.export.samples import shop

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
_SECONDS_TO_START = 240


def test_node_answers_with_the_onnx_file(tmp_path):
    if not (shutil.which("node") and (modules := os.environ.get("NODE_PATH"))):
        pytest.skip("NODE_PATH does not name a node_modules folder with onnxruntime-node")
    model = rp.select(*shop("multiclass", 600), require="coverage>=0.8", independent=True).model
    model.export(tmp_path / "model.onnx")
    frame = shop("multiclass", 50, seed=1)[0]
    pd.DataFrame(tidy(model, frame)).to_json(
        tmp_path / "rows.json", orient="records", double_precision=15
    )
    (tmp_path / "node_modules").symlink_to(modules)
    shutil.copy(EXAMPLES / "predict.mjs", tmp_path)
    printed = subprocess.check_output(
        ["node", "predict.mjs", "model.onnx", "rows.json"], cwd=tmp_path
    )
    assert_answers_alike(model, frame, json.loads(printed))


def test_mlflows_server_answers_with_the_model_file(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("DO_NOT_TRACK", "true")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    mlflow = pytest.importorskip("mlflow")
    model = rp.select(*shop("binary"), families="linear").model
    model.save("model.riskpath")
    subprocess.run(
        [sys.executable, EXAMPLES / "mlflow_model.py", "model.riskpath", "packaged"], check=True
    )
    stored = mlflow.models.Model.load("packaged").metadata["certificate"]
    assert stored == model.certificate.to_dict()

    frame, port = shop("binary", 20, seed=1)[0], free_port()
    rows = frame.to_json(orient="records", date_format="iso", double_precision=15)
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/invocations",
        f'{{"dataframe_records": {rows}}}'.encode(),
        {"Content-Type": "application/json"},
    )
    command = f"models serve -m packaged --env-manager local --host 127.0.0.1 --port {port}"
    with subprocess.Popen(["mlflow", *command.split()], start_new_session=True) as server:
        try:
            answers = _first_answer(request, server)
        finally:
            os.killpg(server.pid, signal.SIGTERM)
    assert_answers_alike(model, frame, answers["predictions"])


def _first_answer(request, server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(_SECONDS_TO_START):
        assert server.poll() is None, "the server has ended"
        try:
            with direct.open(request, timeout=_SECONDS_TO_START) as response:
                return json.load(response)
        except urllib.error.URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise
            time.sleep(1)
    raise TimeoutError("the server did not start")
