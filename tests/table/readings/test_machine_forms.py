"""Timestamps, scales and units as programs write them, and frames with a missing cell."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from riskpath._table.formats.frames import as_table
from riskpath._table.log import Log
from riskpath._table.readings.learning import learn_readings
from tests.table.helpers import cells, codes, read_column

MOMENTS = [datetime.datetime(2000, 3, 4 + 9 * at, 7 + 6 * at, 30 + at) for at in range(3)]


@pytest.mark.parametrize(
    ("layout", "hours_ahead"),
    [
        ("%Y-%m-%d %H:%M:%S EST", -5),
        ("%Y-%m-%d %H:%M:%S CEST", 2),
        ("%Y-%m-%d %H:%M:%S XYZT", 0),
        ("%Y-%m-%d %H:%M:%S Asia/Tokyo", 9),
        ("%Y-%m-%dT%H:%M:%S+01:00[Europe/Paris]", 1),
        ("%Y-%m-%d %H:%M:%S.%f -0700 MST", -7),
        ("%Y-%m-%d %H:%M GMT+2", 2),
        ("%Y-%m-%d %H:%M UTC+5:30", 5.5),
        ("%Y-%m-%d %H:%M-05", -5),
        ("%Y-%m-%d %H:%M-0500", -5),
        ("[%d/%b/%Y:%H:%M:%S -0700]", -7),
        ("%a %b %d %H:%M:%S %Y", 0),
        ("%a %b %d %H:%M:%S PST %Y", -8),
        ("%a %b %d %H:%M:%S +0000 %Y", 0),
        ("%a, %d %b %Y %H:%M:%S +0100", 1),
        ("%a %b %d %Y %H:%M:%S GMT+0100 (Central European Standard Time)", 1),
        ("%b %d %H:%M:%S", 0),
        ("%Y-%m-%d-%H:%M:%S", 0),
        ("%Y-%m-%d_%H-%M-%S", 0),
        ("%Y-%m-%d-%H.%M.%S.%f", 0),
        ("%Y-%m-%d %H:%M:%S:000", 0),
        ("%d-%b-%Y %I.%M.%S.%f %p", 0),
        ("%d%b%Y:%H:%M:%S", 0),
        ("%Y:%m:%d %H:%M:%S", 0),
        ("%H:%M %d/%m/%Y", 0),
        ("%Y%m%d:%H%M", 0),
        ("%Y%m%dT%H%M%SZ", 0),
        ("%Y%m%d_%H%M%S", 0),
        ("%Y%m%d %H:%M:%S", 0),
        ("%Y%m%d%H%M", 0),
        ("%Y%m%d%H%M%S", 0),
    ],
)
def test_timestamps(layout, hours_ahead):
    column, reading = read_column([each.strftime(layout) for each in MOMENTS])
    utc = [each.replace(tzinfo=datetime.UTC).timestamp() - 3600 * hours_ahead for each in MOMENTS]
    assert (column.kind, reading.notes) == ("date", [])
    assert column.values * 86_400 == pytest.approx(utc, abs=0.01)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["19M", "695k", "4.1M", "800"], [19e6, 695e3, 4.1e6, 800]),
        (["$1.5m", "$2bn", "($30k)"], [1.5e6, 2e9, -3e4]),
        (["1,5 Mio €", "300 Tsd €"], [1.5e6, 3e5]),
        (["19 MB", "695 kB", "2 GB"], [19e6, 695e3, 2e9]),
        (["12K", "7K", "950"], [12e3, 7e3, 950]),
        (["300 K", "280 K"], [300, 280]),
        (["5m", "12m"], [5, 12]),
        (["12kg", "7.5kg"], [12, 7.5]),
        (["1 year", "2 years", "3 years"], [1, 2, 3]),
        (["12A", "12B", "14K", "3M"], ["12A", "12B", "14K", "3M"]),
        (["1B", "2B", "3B", "SS"], ["1B", "2B", "3B", "SS"]),
        (["4th", "5th", "6th"], ["4th", "5th", "6th"]),
    ],
    ids=str,
)
def test_scales_and_units(texts, values):
    assert cells(read_column(texts)[0]) == values


@pytest.mark.parametrize("every", [40, 2])
def test_cells_in_another_unit_are_reported(every):
    column, reading = read_column([f"{at}.5 {'kg' if at % every else 'lb'}" for at in range(80)])
    assert codes(reading) == ["stray-text" if every > 2 else "mixed-column"]
    assert "lb" in reading.notes[0].message
    assert every == 2 or cells(column)[:2] == [None, 1.5]


def test_a_scale_that_training_never_showed_is_not_guessed():
    (reading,) = learn_readings(as_table({"x": [1.5, 2]}), Log())
    assert cells(reading.read(as_table({"x": "5m"}).columns[0], Log())) == [None]


LONG = [2**60, 2**60 + 1]


@pytest.mark.parametrize(
    ("make", "values"),
    [
        (lambda each: pd.Series(pd.cut(np.array(each, float), [0, 30, 60])), [25, 45]),
        (lambda each: np.asarray(pd.cut(np.array(each, float), [0, 30, 60])), [25, 45]),
        (lambda each: pd.Series(each, dtype="Int64"), LONG),
        (lambda each: pd.Series(each, dtype="uint64[pyarrow]"), LONG),
        (lambda each: pd.Series(each, dtype="Int64").astype("category"), LONG),
        (lambda each: pd.array(each, dtype="Int64"), LONG),
        (lambda each: pa.chunked_array([each]), LONG),
        (pa.array, LONG),
    ],
)
def test_a_missing_cell_changes_no_other(make, values):
    whole, gappy = (as_table({"x": make(each)}) for each in (values, [*values, None]))
    (reading,) = learn_readings(whole, Log())
    first, second = (reading.read(each.columns[0], Log()) for each in (whole, gappy))
    assert first.values.tolist() == [0, 1]
    assert (second.values[:2].tolist(), second.missing()[2]) == ([0, 1], True)
