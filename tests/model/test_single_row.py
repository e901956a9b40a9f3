import datetime
import json
import subprocess
import sys
import warnings
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskpath as rp
from riskpath._model.encoding.encoder import Encoder
from tests.model.golden import FOLDER

ROWS = 120
LABELS = ["red", "Red ", "RED", "blue", "once", "new", "NA", "None", "", " ", "1", "1.0", "007"]
CELLS = st.one_of(
    st.sampled_from([*LABELS, "true", "True", "45%", "1.234", "2,5", "2021-03-04", "3/4/2021"]),
    st.sampled_from([None, True, False, np.True_, np.str_("red"), Decimal("2"), pd.NA, pd.NaT]),
    st.sampled_from([-999, -0.0, 2**53, 2**53 + 1, 10**400, 1e15, 1e101, np.float32(0.1), [1]]),
    st.sampled_from(
        [np.int64(2), np.float64(1), datetime.date(2021, 3, 4), np.timedelta64(1, "D")]
    ),
    st.integers(-2, 8),
    st.floats(),
)


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    size = rng.normal(size=ROWS)
    frame = pd.DataFrame(
        {
            "size": size,
            "count": rng.integers(0, 9, ROWS),
            "colour": ["once", *rng.choice(["red", "blue", "None", "NA"], ROWS - 1)],
            "code": pd.Categorical(rng.integers(0, 4, ROWS)),
            "padded": rng.choice(["007", "1", "x", "1.0"], ROWS),
            "flag": size > 1,
            "share": [f"{each}%" for each in rng.integers(100, size=ROWS)],
            "price": [f"{each}.500,25" for each in rng.integers(1, 99, ROWS)],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=ROWS), "D"),
            "remark": [" ".join(rng.choice(list("abcdefgh"), 6)) for _ in range(ROWS)],
        }
    )
    model = rp.select(frame, size + rng.normal(size=ROWS), families=["linear", "text"]).model
    return model, frame.iloc[5].to_dict()


def outcome(model, X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            features = model._features(X)
        except rp.RiskPathError as error:
            return str(error)
    return [repr(each) for each in features[0].tolist()], [str(each.message) for each in caught]


def by_the_usual_way(model, row):
    """Only a dict takes the short cut."""
    return outcome(model, MappingProxyType(row))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(data=st.data())
def test_a_dict_gets_the_features_warnings_and_errors_of_the_usual_way(fitted, data):
    model, row = fitted
    names = st.sampled_from([*row, "other", "Size"])
    row = row | data.draw(st.dictionaries(names, CELLS, max_size=4))
    row.pop(data.draw(st.one_of(st.none(), st.none(), st.none(), names)), None)
    assert outcome(model, row) == by_the_usual_way(model, row)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("format-*/*.riskpath")), ids=lambda p: p.stem)
def test_so_does_a_row_for_a_model_of_any_format(path):
    model, rows = rp.load(path), json.loads(path.with_suffix(".json").read_text())["rows"]
    for row in pd.DataFrame(rows)[:2].to_dict("records"):
        assert outcome(model, row) == by_the_usual_way(model, row)


def test_only_the_cells_that_need_reading_are_read(fitted, monkeypatch):
    (model, row), read, encode = fitted, [], Encoder.encode

    def spy(self, table, *rest):
        read.extend(table.names)
        return encode(self, table, *rest)

    monkeypatch.setattr(Encoder, "encode", spy)
    model.predict(row | {"count": None})
    assert set(read) == {"share", "price", "day", "remark"}


SERVICE = """
import json, pathlib, sys, pandas, riskpath
from riskpath._numerics import jit, kernel_cache

model = riskpath.load(path := pathlib.Path(sys.argv[1]))
jit.interpreted = kernel_cache.KernelCache.load_overload = None  # either would now raise
rows = pandas.DataFrame(json.loads(path.with_suffix(".json").read_text())["rows"])
for X in (*rows[:20].to_dict("records"), rows):
    model.predict(X)
"""


def test_after_loading_no_request_compiles_a_kernel_or_runs_one_as_plain_python():
    path = FOLDER / "format-2" / "stacked.riskpath"
    subprocess.run([sys.executable, "-c", SERVICE, path], check=True)
