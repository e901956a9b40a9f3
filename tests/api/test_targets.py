"""How the column to predict is read, and what predictions come back as."""

import numpy as np
import pandas as pd
import pytest

import riskpath as rp

X = pd.DataFrame({"x": np.arange(80) % 20 / 2})
IS_HIGH = (X["x"] > 4).to_numpy()


@pytest.mark.parametrize(
    "classes",
    [(0, 1), (0.0, 1.0), ("0", "1"), (False, True), (2**60, 2**60 + 1), (1, "b")],
    ids=str,
)
def test_classes_come_back_as_they_were_given(classes):
    model = rp.select(X, [classes[at] for at in 1 * IS_HIGH], families="tree").model
    assert list(map(repr, model.predict({"x": [0, 9]}).tolist())) == list(map(repr, classes))


def test_spellings_of_a_class_merge_as_in_a_file():
    y = np.where(IS_HIGH, np.where(np.arange(80) % 7, "yes", "YES"), "no")
    chosen = rp.select(X, y, families="tree")
    assert chosen.model.classes == ("no", "yes") and chosen.certificate.errors == 0


def test_amounts_written_as_text_are_amounts():
    y = [" ", *(f"${1000 * x + 0.5:,.2f}" for x in X["x"][1:])]
    assert rp.select(X, y, families="linear").model.predict({"x": 4}) == pytest.approx(4000, abs=2)


@pytest.mark.parametrize(("shift", "expected"), [(0, 0), (-1, -11)])
def test_amounts_that_were_never_negative_stay_so(shift, expected, tmp_path):
    rp.select(X, X["x"] + shift, families="linear").model.save(tmp_path / "model")
    assert rp.load(tmp_path / "model").predict({"x": -10}) == pytest.approx(expected, abs=0.01)


def test_a_target_of_dates_is_said_to_be_in_days():
    chosen = rp.select(
        X, pd.Timestamp("1970-02-01") + pd.to_timedelta(X["x"], "D"), families="linear"
    )
    assert "date-target" in [note.code for note in chosen.notes]
    assert chosen.model.predict({"x": 2}) == pytest.approx(33, abs=0.01)


def test_an_index_in_another_order_is_refused():
    y = pd.Series(IS_HIGH)
    with pytest.raises(rp.RiskPathError, match="index of y is in another order than that of X"):
        rp.select(X, y[::-1], families="tree")
    with pytest.raises(rp.RiskPathError, match="index of weights is in another order"):
        rp.select(X.to_numpy(), y, weights=y[::-1] + 1.0, families="tree")
    with pytest.raises(rp.RiskPathError, match="index of predicted is in another order"):
        rp.certify_predictions(y, y[::-1])
    assert rp.select(X[::-1], y[::-1], families="tree").estimate < 0.1


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_integers_too_large_for_a_float_count_as_missing():
    big = [10**400, -(10**5000), *(at % 30 for at in range(78))]
    chosen = rp.select({"big": big[::-1]}, big, families="linear", certify=False)
    assert {"infinite", "missing-target"} <= {note.code for note in chosen.notes}
