"""Tables with free text, from selecting to predicting."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from riskpath._model.file import archive
from tests.command import run
from tests.samples import reviews

ODD = [None, "", "  ", "N/A", "12", "ＧＲＥＡＴ\r\n box", "😀" * 9, '=a "b", c', "late " * 20_000]


def codes(chosen):
    return {note.code: note for note in chosen.notes}


@pytest.fixture(scope="module")
def table():
    X, y = reviews("multiclass", 300)
    X.loc[::25, "review"] = None
    return X, y


@pytest.fixture(scope="module")
def chosen(table):
    return rp.select(*table, effort="quick")


def test_the_text_decides_and_is_named_as_one_column(chosen):
    assert chosen.certificate.upper < 0.2
    assert chosen.model.columns == ("review", "price")
    assert chosen.to_dict()["diagnostics"]["columns"][0]["name"] == "review"
    assert "holds-words" in codes(chosen)
    assert "unused-column" not in codes(chosen)


def test_a_file_a_frame_and_one_row_agree_without_scikit_learn(chosen, tmp_path):
    new = reviews("multiclass", 30, seed=1)[0]
    new.loc[: len(ODD) - 1, "review"] = ODD
    chosen.model.save(model := tmp_path / "model")
    expected = chosen.model.predict_proba(new)
    np.testing.assert_array_equal(rp.load(model).predict_proba(new), expected)
    singly = [chosen.model.predict_proba([row])[0] for row in new.to_dict("records")]
    np.testing.assert_array_equal(singly, expected)

    new.to_csv(file := tmp_path / "new.csv", index=False)
    program = (
        "import runpy, sys; sys.modules.update(sklearn=None, lightgbm=None); "
        "runpy.run_module('riskpath', run_name='__main__')"
    )
    command = [sys.executable, "-c", program, "predict", model, file, "--probabilities"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    np.testing.assert_allclose(pd.read_csv(io.BytesIO(printed)).iloc[:, 1:], expected, atol=1e-5)
    with zipfile.ZipFile(model) as saved:
        assert not any(b"parcel" in saved.read(name) for name in saved.namelist())


def test_sealed_texts_change_nothing(chosen, table):
    X, y = table
    X = X.copy()
    X.loc[chosen.sealed_rows, "review"] = "a sealed secret, and far longer than the rest " * 9
    again = rp.select(X, y, effort="quick")
    assert again.certificate.model_hash == chosen.certificate.model_hash


def test_rows_are_told_apart_by_their_texts():
    X, y = reviews("binary", 300)
    X = X[["review"]]
    chosen = rp.select(X, y)
    assert list(chosen.paths) == ["tree", "text"]
    assert "duplicates" not in codes(chosen)
    with pytest.raises(rp.RiskPathError, match="train"):
        rp.certify(chosen.model, X[:200], y[:200])
    reordered = X.review.map(lambda text: " ".join(reversed(text.split())))
    assert rp.certify(chosen.model, reordered.to_frame(), y).upper < 0.1


def test_copied_texts_do_not_flatter_the_estimate():
    X, y = reviews("binary", 120)
    noise = np.random.default_rng(0).permutation(y)
    chosen = rp.select(pd.concat([X[["review"]]] * 3), np.tile(noise, 3), families="text")
    assert "duplicates" in codes(chosen)
    assert chosen.estimate > 0.35


def test_a_regression_with_intervals_is_saved_and_refitted(tmp_path):
    (X, y), (new, truth) = reviews("regression", 400), reviews("regression", 100, seed=1)
    chosen = rp.select(
        X, y, families=["text", "linear"], blend=True, require="coverage>=0.8", refit=True
    )
    chosen.model.save(tmp_path / "model")
    low, high = rp.load(tmp_path / "model").predict_interval(new)
    assert np.mean((low <= truth) & (truth <= high)) > 0.7
    assert np.std(chosen.refit.predict(new) - truth) < 0.3 * truth.std()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"certify": "all-rows"}, "rule cannot score"),
        ({"families": "tree"}, "only the text family"),
    ],
)
def test_where_no_family_can_read_it_a_text_is_left_out_or_kept_as_labels(table, options, reason):
    chosen = rp.select(*table, **options)
    assert chosen.model.columns == ("price",)
    assert reason in codes(chosen)["unused-column"].message
    kept = rp.select(*table, **options, keep="review").model._trained.encoder
    assert (kept.features[0].kind, kept.texts) == ("category", {})


def test_bounds_beside_the_text_family_pay_for_its_reading(table):
    X, y = table
    lengths = X.assign(review=np.log2(X.review.str.len()))
    paid, free = (
        rp.select(X, y, families=["tree", "text"]),
        rp.select(lengths, y, families=["tree", "linear"]),
    )
    assert not {"srm", "occam"} & set(paid.paths["text"].scores)
    assert paid.paths["tree"].scores["srm"][0] > free.paths["tree"].scores["srm"][0]


def test_a_category_with_ever_new_wordings_is_read_both_ways(tmp_path):
    X, y = reviews("binary", 120)
    rows = np.r_[np.arange(120), np.arange(300) % 10]
    chosen = rp.select(X[["review"]].iloc[rows], y[rows], families="text")
    chosen.model.save(tmp_path / "model")
    model, (new, truth) = rp.load(tmp_path / "model"), reviews("binary", 100, seed=1)
    assert model._trained.encoder.features[0].kind == "category"
    with pytest.warns(UserWarning, match="never saw|moved far"):
        assert np.mean(model.predict(new) == truth) > 0.9


def test_a_flag_makes_any_column_a_text(tmp_path):
    X, y = reviews("binary", 200)
    words = np.where(y == "low", ["NA", ""] * 100, "fine")
    X.assign(review=words, y=y).to_csv(tmp_path / "table.csv", index=False)
    flags = ["--type", "review=text", "--family", "text", "--json"]
    done = run("select", "table.csv", "--target", "y", "--out", "out", *flags, folder=tmp_path)
    assert json.loads(done.out)["certificate"]["observed"] == 0
    model = rp.load(tmp_path / "out" / "model.riskpath")
    assert list(model.predict({"review": ["NA", "Fine!"], "price": [0, 0]})) == ["low", "fair"]


def test_a_kept_code_is_read_by_its_letters_too():
    y = np.arange(200) % 2
    X = pd.DataFrame({"code": [f"{'XYZ' if odd else 'ABC'}{at}" for at, odd in enumerate(y)]})
    assert rp.select(X, y, keep="code", families="text").certificate.observed == 0


def test_a_length_beyond_the_training_rows_counts_as_their_longest():
    X = reviews("binary", 100)[0][["review"]]
    y = X.review.str.len().to_numpy(float)
    model = rp.select(X, y, task="regression", families="text", certify=False).model
    short, long = model.predict({"review": ["a", "unheard " * 1000]})
    assert y.min() - 10 < short < y.mean() < long < y.max() + 10


def test_the_family_needs_a_text(table):
    with pytest.raises(rp.RiskPathError, match="no column holds free text"):
        rp.select(table[0][["price"]], table[1], families="text")


@pytest.mark.parametrize("texts", [{}, {"review": 2}, {"review": 10**9}, {"price": 17}])
def test_a_model_whose_texts_are_out_of_place_is_refused(table, texts, tmp_path):
    family, file = rp.families.Text(levels=[0.01]), tmp_path / "model"
    rp.select(*table, families=[family], certify=False).model.save(file)
    record, arrays = archive.unpack(io.BytesIO(file.read_bytes()))
    file.write_bytes(archive.pack(record | {"texts": texts}, arrays))
    with pytest.raises(rp.RiskPathError, match="inconsistent"):
        rp.load(file)
