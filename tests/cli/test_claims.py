"""The jobs that people sign off, on the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from tests.command import run
from tests.samples import mixed_frame

QUICK = "--target y --family linear --no-forecast --jobs 1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    for task in ("binary", "regression"):
        for name, seed in ((task, 0), (f"new-{task}", 1)):
            X, y = mixed_frame(task, 600, seed)
            X.assign(y=y, w=1 + X.index % 3, id=X.index.map("{:05}".format)).to_csv(
                folder / f"{name}.csv", index=False
            )
    return folder


def ok(folder, line):
    done = run(*line.split(), folder=folder)
    assert done.status == 0, done.err
    return done


def predicted(folder, line):
    return pd.read_csv(io.StringIO(ok(folder, f"predict {line}").out), dtype={"id": str})


def test_a_threshold_with_claims_subgroups_weights_and_a_refit(folder):
    flags = "--require recall>=0.9 --claim auc --by colour --weight w --positive yes --refit"
    result = json.loads(ok(folder, f"select binary.csv {QUICK} {flags} --out a --json").out)
    found = result["certificate"]
    assert found["met"] and found["weight_cap"] == 3 and found["by"] == "colour"
    assert {claim["where"] for claim in found["claims"]} == {None, "red", "green", "blue", "grey"}
    rows = predicted(folder, "a/model.riskpath new-binary.csv --probabilities --copy id")
    assert list(rows) == ["id", "prediction", "probability_no", "probability_yes"]
    assert rows["id"][7] == "00007"
    assert (
        (rows["prediction"] == "yes") == (rows["probability_yes"] > found["threshold"] - 1e-12)
    ).all()
    assert rp.load(folder / "a/refit.riskpath").certificate is None
    ok(folder, f"select binary.csv {QUICK} --out a")
    assert not (folder / "a/refit.riskpath").exists()


def test_intervals_sets_and_abstentions_reach_the_output(folder):
    ok(folder, f"select regression.csv {QUICK} --require coverage>=0.9 --out b")
    rows, new = (
        predicted(folder, "b/model.riskpath new-regression.csv"),
        mixed_frame("regression", 600, 1),
    )
    assert np.mean((rows["low"] <= new[1]) & (new[1] <= rows["high"])) > 0.88
    ok(folder, f"select binary.csv {QUICK} --require coverage>=0.97 --out b")
    assert list(predicted(folder, "b/model.riskpath new-binary.csv"))[1:] == [
        "in_set_no",
        "in_set_yes",
    ]
    ok(folder, f"select binary.csv {QUICK} --require answered-error<=0.05 --out b")
    rows = predicted(folder, "b/model.riskpath new-binary.csv")
    assert len(rows) == 600 and 0 < rows["prediction"].isna().sum() < 400


def test_scores_in_a_file_are_certified_and_compared(folder):
    ok(folder, f"select binary.csv {QUICK} --out c")
    flags = "--target y --score size --require recall>=0.8 --json"
    table = pd.read_csv(folder / "new-binary.csv").fillna({"size": 0}).assign(guess="yes")
    table.to_csv(folder / "scored.csv", index=False)
    found = json.loads(ok(folder, f"certify scored.csv {flags}").out)
    same = rp.certify_predictions(table["y"], scores=table["size"], require="recall>=0.8")
    assert found["threshold"] == pytest.approx(same.threshold) and found["loss"] == "auc"
    for flags, better in [
        ("--predicted guess --model c/model.riskpath", "second"),
        ("--model c/model.riskpath --score size --loss auc", "first"),
    ]:
        done = ok(folder, f"compare scored.csv --target y {flags} --json")
        assert json.loads(done.out)["better"] == better
    assert (
        "'size' beats 'noise'"
        in ok(folder, "compare scored.csv --target y --score noise --score size").out
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare binary.csv --target y --score size", "Name two models"),
        ("select binary.csv --target y --refit", "needs --out"),
        ("select binary.csv --target y --require recall", "put it in quotes"),
        ("select binary.csv --target y --by colour --by age", "one column"),
        ("certify binary.csv --target y --score size", "Every row needs a score"),
    ],
)
def test_bad_usage_is_refused(folder, line, message):
    done = run(*line.split(), folder=folder)
    assert done.status == 2 and message in done.err
