"""A table file's cells: bytes, then a grid, then the table within it, with the user's flags."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from riskpath._core.errors import RiskPathError
from riskpath._core.text import printable
from riskpath._io.opening import STANDARD_INPUT
from riskpath._table.cell_table import Cells, CellTable, Told
from riskpath._table.cells import RawColumn, RawTable
from riskpath._table.formats.arff import arff_table, is_arff
from riskpath._table.formats.delimited import split_text
from riskpath._table.formats.frames import series_cells
from riskpath._table.formats.parquet import parquet_table
from riskpath._table.formats.source import as_utf8, content_of, format_of, stored_bytes
from riskpath._table.layout.cutting import cut_table
from riskpath._table.log import Decision, Log
from riskpath._table.settings import Expectations, Overrides

_TEXT_FLAGS = ("encoding", "separator", "quote")
_LAYOUT_FLAGS = ("header", "data_rows")


def file_cells(
    path: Path,
    overrides: Overrides,
    log: Log,
    *,
    expected: Expectations | None = None,
    every_row: bool = False,
    shown_as: Path | None = None,
) -> CellTable:
    """From a file, or standard input if `path` is "-".

    Args:
        expected: A model's training table, which helps to tell the header and the data apart.
        every_row: Keep rows whose cells are all empty, as predictions must line up with rows.
        shown_as: What errors call the file, if it is a copy.
    """
    stored = stored_bytes(path)
    with naming_the_file(shown_as or path):
        raw = _raw_table(content_of(stored, log), overrides, expected, log, every_row)
    return flagged_cells(raw, overrides)


def flagged_cells(raw: RawTable, overrides: Overrides) -> CellTable:
    columns = [_cells(column, raw, overrides) for column in raw.columns]
    table = CellTable(tuple(columns), raw.rows, raw.named, raw.separator, is_file=True)
    for name, kind in overrides.kinds.items():
        columns[table.place(name)] = columns[table.place(name)].telling(kind=kind)
    for at in map(table.place, overrides.verbatim):
        columns[at] = columns[at].telling(kind="category", verbatim=True)
    for marker in overrides.missing:
        name, _, text = marker.rpartition("=")
        for at in [table.place(name)] if name else range(len(columns)):
            added = (text if name else marker).strip()
            columns[at] = columns[at].telling(missing=(*columns[at].told.missing, added))
    return table.of(columns)


def _cells(column: RawColumn, raw: RawTable, overrides: Overrides) -> Cells:
    cells = series_cells(column.name, column.cells, raw.rows)
    told = Told(
        decimal=overrides.decimal or raw.decimal,
        percent=overrides.percent,
        date_order=overrides.date_order or column.date_order,
    )
    if column.stored_numbers is not None:
        stored = column.stored_numbers.cast(pl.Float64).to_numpy()
        cells = replace(cells, stored_numbers=stored)
    return replace(cells, declared=column.declared, told=told)


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except RiskPathError as error:
        if str(error).startswith("Cannot read"):
            raise
        source = "standard input" if path == STANDARD_INPUT else f"'{printable(path)}'"
        raise RiskPathError(f"Cannot read {source}. {error}") from None


def _raw_table(
    content: bytes, overrides: Overrides, expected: Expectations | None, log: Log, every_row: bool
) -> RawTable:
    form: str = format_of(content)
    if form == "text":
        content = as_utf8(content, overrides.encoding, log)
        form = "ARFF" if is_arff(content) else form
    log.decisions.insert(0, Decision("format", form, None))
    refuse_idle_flags(form, overrides)
    if form == "Parquet":
        return parquet_table(content, log)
    if form == "ARFF":
        return arff_table(content, log)
    if form == "Excel":
        from riskpath._table.formats.workbook import sheet_grid

        grid, separator = sheet_grid(content, overrides.sheet, log), None
    else:
        grid, separator = split_text(content, overrides, log)
    return cut_table(grid, separator, overrides, expected, log, every_row=every_row)


def refuse_idle_flags(form: str, overrides: Overrides) -> None:
    usable = {
        "text": (*_TEXT_FLAGS, *_LAYOUT_FLAGS),
        "Excel": ("sheet", *_LAYOUT_FLAGS),
        "ARFF": ("encoding",),
        "Parquet": (),
    }[form]
    for name in ("sheet", *_TEXT_FLAGS, *_LAYOUT_FLAGS):
        if getattr(overrides, name) is not None and name not in usable:
            raise RiskPathError(f"--{name.replace('_', '-')} does not apply to {form} files.")
