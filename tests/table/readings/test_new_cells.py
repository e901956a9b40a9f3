"""What a model makes of cells that are written otherwise than its training rows were."""

import datetime
import io
import warnings

import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from riskpath._table.formats.frames import as_table
from riskpath._table.log import Log
from riskpath._table.readings.learning import learn_readings
from tests.command import run
from tests.model.golden import FOLDER
from tests.table.helpers import cells, days
from tests.table.readings.spelled import FAMILY

MARCH, APRIL = days(datetime.date(2025, 3, 4)), days(datetime.date(2025, 4, 3))
PRICES, RATES = [1250.5, 980.25, 15_000.0], [1.5, 0.25, 3.0]
ISO, DAY_FIRST = ["2025-01-31"], ["31/01/2025"]
TOKYO = pd.Series(pd.to_datetime(["2025-01-31 12:00"])).dt.tz_localize("Asia/Tokyo")
BERLIN = TOKYO.dt.tz_convert("Europe/Berlin")


@pytest.mark.parametrize(
    ("training", "cell", "value", "note"),
    [
        (["1.200.000", "700.000"], "710.000", 710_000, None),
        (["1.200.000", "700.000"], 710.0, 710, "ambiguous-number"),
        (["1,5", "2,25"], "1,234", 1.234, None),
        (["1,5", "2,25"], "1.5", 1.5, "mixed-decimals"),
        (PRICES, "1.234", 1.234, None),
        (PRICES, "1,234", 1234, "ambiguous-number"),
        (RATES, "1,234", 1.234, "ambiguous-number"),
        ([1200, 5000], "1.234", 1234, "ambiguous-number"),
        (["900 CC", "950 CC"], "1200 cc", 1200, None),
        (["900 CC", "950 CC"], "2 L", None, "stray-text"),
        (["$5", "$6"], "€7", 7, "mixed-units"),
        (["45%", "30%"], 0.4, 40, "percent"),
        (["45%", "30%"], 40, 40, None),
        ([0.45, 0.3], "40%", 0.4, "percent"),
        ([0, 1], True, 1, None),
        (RATES, "1 days 12:00:00", 1.5, None),
        (RATES, 10**400, None, None),
        (RATES, datetime.date(2025, 3, 4), None, "stray-text"),
        (DAY_FIRST, "03/04/2025", APRIL, None),
        (DAY_FIRST, "2025-03-04", MARCH, None),
        (DAY_FIRST, "12/25/2025", None, "date-order"),
        (["01/31/2025"], "03/04/2025", MARCH, None),
        (["01/31/2025"], "03.04.2025", APRIL, None),
        (ISO, "25/03/2025", MARCH + 21, None),
        (ISO, "03/04/2025", None, "written-otherwise"),
        (ISO, 20250304, MARCH, None),
        (ISO, "45720", MARCH, "serial-dates"),
        ([*ISO * 3, "45658", "45659"], 45720, MARCH, None),
        (ISO, "2025-03-04T06:00+09:00", MARCH + 6 / 24, "time-zone"),
        (TOKYO, "2025-03-04T06:00Z", MARCH + 6 / 24, None),
        (TOKYO, "2025-03-04 15:00", MARCH + 6 / 24, "time-zone"),
        (BERLIN, "2025-04-03 08:00", APRIL + 6 / 24, "time-zone"),
        (["yes", "no"], " YES", "yes", None),
        (["yes", "no"], "?", None, None),
        (["02134", "10001"], 2134, "02134", None),
        (["True", "False"], 1, "True", None),
        (["EU", "NA"], "na", "NA", None),
        (["Na", "Cl", "NA"], "NA", None, None),
        (["a", "A", "b", "B", "c"], "C", "C", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_new_cell(training, cell, value, note):
    (reading,) = learn_readings(as_table({"x": training}), Log())
    column = reading.read(as_table({"x": cell}).columns[0], log := Log())
    assert cells(column) == [pytest.approx(value) if isinstance(value, int | float) else value]
    assert [each.code for each in log.notes] == [note] * bool(note)


def test_letter_codes_among_number_codes_are_labels():
    boats = np.random.default_rng(0).choice([*map(str, range(1, 17)), *"ACD"], 300)
    assert learn_readings(as_table({"boat": boats}), Log())[0].kind == "category"


def test_one_blank_cell_leaves_numbers_numbers():
    X = pd.DataFrame({"charge": [" ", *map(str, np.arange(1, 80) * 1.5)]})
    model = rp.select(X, np.r_[60, np.arange(1, 80) * 1.5], families=FAMILY).model
    assert model.predict({"charge": 200}) == pytest.approx([200], rel=0.01)


def test_python_is_warned_at_the_callers_line():
    model = rp.select({"x": np.arange(60) / 2}, np.arange(60.0), families=FAMILY).model
    with pytest.warns(UserWarning, match="'x' holds numbers, but has 'n/k' in row 2") as caught:
        model.predict([{"x": 1}, {"x": "n/k"}])
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        model.predict([{"x": 1}, {"x": None}, {"x": "2.5"}])


@pytest.fixture
def predict(tmp_path):
    """Trained with flags, on month-first dates and amounts in which -999 means no value."""
    day = pd.date_range("2024-01-01", periods=80, freq="3D")
    amount = np.arange(80) % 7 * 1000.5
    frame = pd.DataFrame({"day": day.strftime("%m.%d.%Y"), "amount": amount})
    frame.loc[::9, "amount"] = -999
    frame.assign(y=np.arange(80) + amount / 50).to_csv(tmp_path / "old.csv", index=False)
    flags = "--target y --family linear --date-order mdy --missing -999 --no-forecast --out ."
    assert run("select", "old.csv", *flags.split(), folder=tmp_path).status == 0

    def predict(text, *flags):
        (tmp_path / "new.csv").write_text(f"day;amount\n{text}")
        return run("predict", "model.riskpath", "new.csv", *flags, folder=tmp_path)

    return predict


def test_the_flags_of_training_are_remembered(predict):
    assert predict("03.04.2024;-999\n").out == predict("2024-03-04;\n").out != ""


def test_a_flag_at_prediction_overrides_the_reading(predict):
    flagged = predict("04.03.2024;1.001\n", "--date-order", "dmy", "--decimal", "comma")
    assert (flagged.out, flagged.err) == (predict("2024-03-04;1001\n").out, "")


@pytest.mark.parametrize(
    ("line", "flag"), [("25.03.2024;1\n", "--date-order"), ("03.25.2024;12,5\n", "--decimal comma")]
)
def test_a_file_that_is_plainly_written_another_way_is_refused(predict, line, flag):
    slip, throughout = (predict("03.04.2024;1.001\n" + line * count) for count in (1, 6))
    assert (slip.status, throughout.status) == (0, 2)
    assert flag in slip.err and flag in throughout.err


def test_a_known_category_is_no_row_of_totals(tmp_path):
    plans = np.tile(["Min", "Max", "Average", "Total"], 20)
    X = pd.DataFrame({"plan": plans, "x": np.arange(80) % 9, "z": np.arange(80) % 7})
    rp.select(X, np.arange(80.0), families=FAMILY).model.save(tmp_path / "model")
    (tmp_path / "new.csv").write_text("plan,x,z\nMin,5,1\nMax,2,3\nTotal,7,4\n")
    assert len(run("predict", "model", "new.csv", folder=tmp_path).out.splitlines()) == 4


def test_a_model_of_format_1_still_learns_the_date_order_from_the_file(tmp_path):
    def predicted(*days):
        pd.DataFrame({"day": days, "size": 0.5}).to_csv(tmp_path / "new.csv", index=False)
        model = FOLDER / "format-1" / "dates.riskpath"
        return pd.read_csv(io.StringIO(run("predict", model, "new.csv", folder=tmp_path).out))

    assert predicted("04/01/2020", "25/03/2021").equals(predicted("2020-01-04", "2021-03-25"))


def test_the_command_and_python_settle_a_date_order_alike(tmp_path):
    day = pd.date_range("2024-01-01", periods=80, freq="7D")
    model = rp.select({"day": day.strftime("%Y-%m-%d")}, np.arange(80.0), families="linear").model
    model.save(tmp_path / "model")
    (tmp_path / "new.csv").write_text("day\n25/03/2024\n04/07/2024\n")
    expected = model.predict({"day": ["2024-03-25", "2024-07-04"]})
    out = run("predict", "model", "new.csv", folder=tmp_path).out
    assert list(map(float, out.split()[1:])) == pytest.approx(expected)
    with pytest.warns(UserWarning, match="is read as dmy"):
        assert model.predict(pd.read_csv(tmp_path / "new.csv")) == pytest.approx(expected)
    with pytest.raises(rp.RiskPathError, match="--date-order"):
        model.predict({"day": "04/07/2024"})
