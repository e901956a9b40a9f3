"""`predict` gives the same whether it reads a file whole or in parts."""

import datetime
import gzip
import io
import json
import zipfile
from unittest import mock

import numpy as np
import polars as pl
import pytest

from riskpath._table.formats import blocks
from riskpath._table.layout.cutting import Cutter
from tests.command import run
from tests.table.helpers import as_text

NAMES = ["city", "day", "amount", "count"]
CITIES = ["Paris", "Zürich", "Rome, GA", "New York"]


def rows_of(count, seed):
    rng, first = np.random.default_rng(seed), datetime.date(2024, 1, 1)
    return [
        [
            CITIES[rng.integers(4)],
            first + datetime.timedelta(int(rng.integers(400))),
            round(rng.uniform(1, 900), 2),
            int(rng.integers(50)),
        ]
        for _ in range(count)
    ]


ROWS = rows_of(600, 1)
CLEAN = as_text([NAMES, *ROWS])
LINES = CLEAN.splitlines(keepends=True)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A linear model, whose predictions move with every cell."""
    folder = tmp_path_factory.mktemp("model")
    rows = [[*r, len(r[0]) + r[1].toordinal() % 1000 + r[2] + r[3]] for r in rows_of(100, 0)]
    (folder / "old.csv").write_text(as_text([[*NAMES, "y"], *rows]), "utf-8")
    command = "select old.csv --target y --family linear --no-forecast --out ."
    assert run(*command.split(), folder=folder).status == 0
    return folder / "model.riskpath"


def predict(model, folder, content, *flags, block=None):
    (folder / "new").write_bytes(content.encode() if isinstance(content, str) else content)
    with mock.patch.object(blocks, "BLOCK_BYTES", block or blocks.BLOCK_BYTES):
        return run("predict", model, "new", *flags, folder=folder)


def numbers(done):
    assert done.status == 0, done.err
    header, *lines = done.out.splitlines()
    assert header == "prediction"
    return pytest.approx([float(line) for line in lines], rel=1e-9)


def changed(column, change, **dialect):
    rows = [[*r[:column], change(at, r[column]), *r[column + 1 :]] for at, r in enumerate(ROWS)]
    return as_text([NAMES, *rows], **dialect)


def zipped(content):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("new.csv", content)
    return out.getvalue()


def noted(remark):
    return as_text([[*NAMES, "remark"], *([*r, remark(at)] for at, r in enumerate(ROWS))])


SUMS = f"{sum(r[2] for r in ROWS):.2f},{sum(r[3] for r in ROWS)}"
FILES = {
    "clean": CLEAN,
    "no last newline": CLEAN.rstrip(),
    "no header": "".join(LINES[1:]),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "western": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "title and remark": f"Customers\n\n{CLEAN}\nSource: our own books\n",
    "total with gaps": f"{CLEAN}Total,,{SUMS}\n",
    "total by its sums": f"{CLEAN}Total,2024-05-05,{SUMS}\n",
    "joined files": "".join([*LINES[:300], *LINES[:1], *LINES[300:]]),
    "empty rows": "".join(line + ",,,\n\n" * (at % 3 == 1) for at, line in enumerate(LINES)),
    "a run of bare separators": CLEAN + ",,,\n" * 2000,
    "rows like remarks": "".join(line + "Paris\n" * (at % 2) for at, line in enumerate(LINES)),
    "cells of several lines": noted(lambda at: f'one,\n"two"\nthree {at}'),
    "a stray quote": noted(lambda at: "a,\nb" if at % 2 else "c").replace(",c\n", ',5" nail\n', 1),
    "decimal commas shown late": changed(
        2, lambda at, v: f"{v:.{3 if at < 550 else 2}f}".replace(".", ","), delimiter=";"
    ),
    "thousands shown early": changed(2, lambda at, v: f"{v * 1000:,.{0 if at > 9 else 1}f}"),
    "day first shown late": changed(
        1, lambda at, d: f"{d.replace(day=3 + 20 * (at > 580)):%d/%m/%Y}"
    ),
    "spaces": as_text([NAMES, *(["Paris", *r[1:]] for r in ROWS)], delimiter=" "),
    "unseen": changed(0, lambda at, city: "Oslo" if at % 7 == 0 else city),
}


@pytest.mark.parametrize("name", FILES)
def test_parts_give_what_the_whole_gives(model, tmp_path, name):
    whole = predict(model, tmp_path, FILES[name])
    with mock.patch.object(Cutter, "cut", autospec=True, side_effect=Cutter.cut) as cut:
        parted = predict(model, tmp_path, FILES[name], block=2503)
    assert cut.call_count > 3
    assert numbers(parted).expected == numbers(whole)
    assert len(parted.out.splitlines()) > len(ROWS)
    assert parted.err == whole.err or "Later rows have more" in parted.err


@pytest.mark.parametrize("span", ["2-50", "200-450", "590-"])
def test_data_rows_may_lie_in_any_part(model, tmp_path, span):
    whole, parted = (
        predict(model, tmp_path, CLEAN, "--data-rows", span, block=b) for b in (0, 2000)
    )
    assert numbers(parted).expected == numbers(whole)


def test_parquet_is_read_in_parts(model, tmp_path):
    pl.DataFrame(ROWS, NAMES, orient="row").write_parquet(out := io.BytesIO(), row_group_size=250)
    parted = predict(model, tmp_path, out.getvalue(), block=2000)
    assert numbers(parted).expected == numbers(predict(model, tmp_path, CLEAN))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_lines_are_read_in_parts_even_if_a_key_comes_late(model, tmp_path, pack):
    records = [dict(zip(NAMES[: 3 + (at > 500)], row, strict=False)) for at, row in enumerate(ROWS)]
    content = pack("\n".join(json.dumps(record, default=str) for record in records).encode())
    as_csv = changed(3, lambda at, count: count if at > 500 else "")
    parted = predict(model, tmp_path, content, block=2000)
    assert numbers(parted).expected == numbers(predict(model, tmp_path, as_csv))


def test_copied_columns_keep_apart_from_the_predictions(model, tmp_path):
    content = as_text([[*NAMES, "prediction", "prediction_copied"], [*ROWS[0], "a", "b"]])
    flags = "--copy", "prediction", "--copy", "prediction_copied"
    header, row = predict(model, tmp_path, content, *flags).out.splitlines()
    assert (header, row[:4]) == ("prediction_copied_copied,prediction_copied,prediction", "a,b,")


def test_standard_input_is_read_in_parts(model, tmp_path):
    piped = io.TextIOWrapper(io.BytesIO(FILES["day first shown late"].encode()))
    with mock.patch("sys.stdin", piped), mock.patch.object(blocks, "BLOCK_BYTES", 2000):
        done = run("predict", model, "-")
    assert numbers(done).expected == numbers(
        predict(model, tmp_path, FILES["day first shown late"])
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("".join([*LINES[:500], "a,b,c,d,e\n", *LINES[500:]]), "Row 501 has 5 cells"),
        (f'{CLEAN}"Paris,2024-01-01,1,2\nRome,2024-01-01,1,2\n', "opens a quote"),
        (
            changed(1, lambda at, d: f"{d:%d/%m/%Y}" if at < 300 else f"{d:%m/%d/%Y}"),
            "--date-order",
        ),
        (gzip.compress(CLEAN.encode())[:-500], "damaged"),
    ],
    ids=["long row", "open quote", "two date orders", "cut short"],
)
def test_a_late_error_leaves_the_old_output(model, tmp_path, content, message):
    (tmp_path / "out.csv").write_text("old")
    done = predict(model, tmp_path, content, "--out", "out.csv", block=2000)
    assert done.status == 2
    assert message in done.err
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["new", "out.csv"]


def test_a_column_that_is_empty_throughout_is_reported(model, tmp_path):
    for filled, is_reported in ((-1, True), (5, False)):
        content = changed(3, lambda at, count, filled=filled: count if at == filled else "")
        assert (
            "[empty-column]" in predict(model, tmp_path, content, block=2000).err
        ) == is_reported
