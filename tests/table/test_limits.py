"""Files past a limit are refused, and text stays text."""

import csv
import gzip
import io

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from riskpath import RiskPathError, read_table
from riskpath._cli.predicted_columns import csv_text
from riskpath._table import limits
from tests.table.helpers import as_workbook, read


def as_parquet(**columns):
    out = io.BytesIO()
    pl.DataFrame(columns).write_parquet(out)
    return out.getvalue()


def refused(content, cause):
    with pytest.raises(RiskPathError, match=cause):
        read(content)


@pytest.mark.parametrize("separator", [",", " "])
def test_too_many_columns(separator):
    refused((separator.join("1" * (limits.MOST_COLUMNS + 1)) + "\n") * 2, "100,001 columns")


def test_short_rows_count_at_the_full_width():
    refused("a," * 50_000 + "\n" + "1,2\n" * 5000, "cells or more")


@pytest.mark.parametrize("before", [1, 20_000])
@pytest.mark.parametrize("piece", ["x", "x\n"])
def test_too_long_a_cell(before, piece):
    text = "a,b\n" + "1,xx\n" * before + f'2,"{piece * (limits.LONGEST_CELL + 1)}"\n'
    refused(text, f"Row {before + 2:,} has a cell longer")


def test_too_long_a_cell_in_parquet():
    refused(as_parquet(x=["a", "b" * (limits.LONGEST_CELL + 1)]), "Row 2 has a cell longer")


def test_a_far_cell_does_not_make_a_sheet_fill_the_memory():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD20000", 1)
    refused(out.getvalue(), "cells or more")


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"1,2\n" * 30_000),
        gzip.compress(b"1,2\n" * 15_000) * 2,
        as_workbook(Sheet=[[1, 2]] * 3000),
        as_workbook(Sheet=[["x" * 10_000]] * 20),
        as_parquet(x=[f"{row:0500}" for row in range(300)]),
        as_parquet(x=["x" * 10_000] * 20),
    ],
    ids=["gzip", "joined gzips", "sheet", "shared text", "parquet", "dictionary"],
)
def test_unpacked_size(content, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 100_000)
    assert len(content) < 100_000
    refused(content, "unpacks to more than")


@pytest.mark.parametrize("kind", [pa.string(), pa.binary(500_000)])
def test_a_repeated_cell_in_parquet_counts_in_every_row(kind):
    cells = pa.DictionaryArray.from_arrays([0] * 2500, pa.array([b"x" * 500_000], kind))
    batch = pa.table({"x": cells[:50].dictionary_decode() if kind != pa.string() else cells})
    with pq.ParquetWriter(out := io.BytesIO(), batch.schema, store_schema=False) as writer:
        for _ in range(2500 // len(batch)):
            writer.write_table(batch)
    refused(out.getvalue(), "unpacks to more than")


def test_too_many_rows_in_parquet(monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 1000)
    refused(as_parquet(x=[0] * 1001), "1,001 rows")


def test_too_large_a_file_is_not_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_FILE_BYTES", 7)
    (tmp_path / "large.csv").write_text("a,b\n1,2\n")
    with pytest.raises(RiskPathError, match="larger than the limit"):
        read_table(tmp_path / "large.csv")


def written(label):
    return list(csv.reader(io.StringIO(csv_text({"prediction": [label]}))))[1][0]


@pytest.mark.parametrize(
    "label",
    ["=1+1", "+A1", "-e3", "@SUM(A1)", " =1", "\t=1", "＝1", "-1+2", "-$A$1", "-1%+A1", "-1 A1"],
)
def test_formulas_are_written_as_text(label):
    assert written(label) == f"'{label}"


@pytest.mark.parametrize("label", ["-", "+", "++", "-1", "+1.5", "1e3", "007", 'a "b", c', "<=50K"])
def test_other_labels_are_written_as_they_are(label):
    assert written(label) == label


@pytest.mark.parametrize("amount", ["-51,74", "-1,234.5", "-5%", "-$5.00", "-1 200 €", "-3.5 kg"])
def test_negative_amounts_are_written_as_they_are(amount):
    assert written(amount) == amount


def test_written_cells_hold_no_escapes_and_cannot_be_split():
    assert written("\x1b[31mred") == "\\x1b[31mred"
    assert csv_text({"p": ["a;=1"]}) == 'p\n"a;=1"\n'


def test_numbers_in_parquet_count_as_cells_and_not_as_bytes(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 100_000)
    (tmp_path / "table").write_bytes(as_parquet(x=list(range(30_000))))
    assert read_table(tmp_path / "table").height == 30_000
