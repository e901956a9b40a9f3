"""A monitor's state opens in every later release, and a damaged one is a clear error."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from riskpath._certify.monitor_file import _checksum
from tests.model.golden import FOLDER
from tests.samples import mixed_frame

GOLDEN = Path(__file__).with_name("golden") / "monitor-1.json"
# The golden state has been fed these two, with a limit of 1, a cap of 4 and a confidence of 99%.
FIRST, SECOND = np.arange(200) * 37 % 101 / 64, np.arange(100) * 29 % 53 / 32


def test_the_golden_state_goes_on_where_it_stopped():
    watch = rp.Monitor.load(GOLDEN)
    for batch in (SECOND, FIRST[::-1]):
        with pytest.warns(UserWarning, match="repeated-batch"):
            watch.update(batch)
    assert (watch.rows, watch.alarm_row) == (300, None)
    watch.update(2 * FIRST)
    assert watch.alarm_row == 361


@pytest.mark.parametrize("path", sorted(GOLDEN.parent.glob("monitor-1*")), ids=lambda p: p.stem)
def test_format_1_is_migrated_whole(path, tmp_path):
    rp.Monitor.load(path).save(tmp_path / "state")
    old, new = (json.loads(each.read_text()) for each in (path, tmp_path / "state"))
    (watched,) = new["watched"]
    watched["total"] = sum(total for *_, total, _ in watched["history"])
    assert (old.pop("format_version"), new["format_version"]) == (1, 2)
    assert all((new | watched)[key] == old[key] for key in old.keys() - {"checksum"})
    assert rp.Monitor.load(tmp_path / "state")._state == rp.Monitor.load(path)._state


def test_an_alarm_of_format_1_stays():
    watch = rp.Monitor.load(GOLDEN.with_stem("monitor-1-alarm"))
    watch.update(np.zeros(5000))
    assert (watch.rows, watch.alarm_row) == (5400, 52)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_state_of_format_1_gains_its_models_requirement(tmp_path):
    model = rp.load(FOLDER / "format-2" / "threshold.riskpath")
    watch = rp.Monitor.load(GOLDEN.with_stem("monitor-1-requirement"), model=model)
    deltas = [each.watch.delta for each in watch._state.watched]
    assert deltas == pytest.approx([0.025, 0.025 * 2000 / 2012])
    watch.save(tmp_path / "state")
    assert rp.Monitor.load(tmp_path / "state", model=model)._state == watch._state
    X, _ = mixed_frame("binary", 300, seed=5)
    watch.observe(X, ["no"] * 300)
    assert watch.rows == 312
    assert watch.to_dict()["watched"][1]["alarm_row"] > 12


def test_a_golden_state_still_knows_its_model_and_its_rows():
    model = rp.load(FOLDER / "format-1" / "tree.riskpath")
    fed = json.loads((FOLDER / "format-1" / "tree.json").read_text())
    watch = rp.Monitor.load(GOLDEN.with_stem("monitor-1-model"), model=model)
    with pytest.warns(UserWarning) as warned:
        watch.observe(pd.DataFrame(fed["rows"]), fed["predictions"])
    assert "repeated-batch" in str(warned[-1].message)
    assert watch.rows == len(fed["predictions"])


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:-40], "truncated"),
        (lambda text: "[" * 100_000, "not a monitor"),
        (lambda text: text.replace('"rows": 300', '"rows": 30'), "changed"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 3'), "Upgrade"),
    ],
)
def test_a_damaged_state_is_a_clear_error(spoil, reason, tmp_path):
    (tmp_path / "state").write_text(spoil(GOLDEN.read_text()))
    with pytest.raises(rp.RiskPathError, match=reason):
        rp.Monitor.load(tmp_path / "state")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("value", [None, -1, "x", [], [[1]], {}, 10**400, float("nan")])
def test_no_value_under_a_right_checksum_ends_in_a_traceback(value, version, tmp_path):
    watch = rp.Monitor.load(GOLDEN)
    watch.update(FIRST / 3)
    watch.save(path := tmp_path / "state")
    record = json.loads((GOLDEN if version == 1 else path).read_text())
    del record["checksum"]
    inner = [{"watched": [w | {key: value}]} for w in record.get("watched", []) for key in w]
    for change in [{key: value} for key in record] + inner:
        changed = record | change
        path.write_text(json.dumps(changed | {"checksum": _checksum(changed)}))
        try:
            watch = rp.Monitor.load(path)
        except rp.RiskPathError:
            continue
        watch.update(3 - FIRST)
        watch.save(path)
        assert str(watch)
