"""A table file's cells: bytes, then a grid, then the table within it, with the user's flags."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from riskpath._core.errors import RiskPathError
from riskpath._core.files import STANDARD_INPUT
from riskpath._core.text import printable
from riskpath._table.cell_table import CellTable
from riskpath._table.formats.arff import arff_table, is_arff
from riskpath._table.formats.delimited import split_text
from riskpath._table.formats.json_lines import is_json_lines, json_table
from riskpath._table.formats.source import as_utf8, decompressed, format_of, stored_bytes
from riskpath._table.layout.cutting import Cutter
from riskpath._table.log import Decision, Log
from riskpath._table.settings import Expectations, Overrides

_TEXT_FLAGS = ("encoding", "separator", "quote")
_LAYOUT_FLAGS = ("header", "data_rows")
_VALUE_FLAGS = ("decimal", "percent", "date_order")


def file_cells(
    path: Path,
    overrides: Overrides,
    log: Log,
    *,
    expected: Expectations | None = None,
    every_row: bool = False,
    shown_as: Path | None = None,
) -> CellTable:
    """The table in a file, or in standard input if `path` is "-".

    Args:
        expected: A model's training table, which helps to tell the header and the data apart.
        every_row: Keep rows whose cells are all empty, as predictions must line up with rows.
        shown_as: What errors call the file, if it is a copy.
    """
    stored = stored_bytes(path)
    with naming_the_file(shown_as or path):
        content = decompressed(stored, log, unzip=True)
        table = _table_in(content, overrides, expected, log, every_row)
    return flagged_cells(table, overrides)


def flagged_cells(table: CellTable, overrides: Overrides) -> CellTable:
    """The table, with the user's flags on the columns that they concern."""
    flags = {name: flag for name in _VALUE_FLAGS if (flag := getattr(overrides, name))}
    columns = [cells.telling(**flags) if flags else cells for cells in table.columns]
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


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except RiskPathError as error:
        if str(error).startswith("Cannot read"):
            raise
        source = "standard input" if path == STANDARD_INPUT else f"'{printable(path)}'"
        raise RiskPathError(f"Cannot read {source}. {error}") from None


def _table_in(
    content: bytes, overrides: Overrides, expected: Expectations | None, log: Log, every_row: bool
) -> CellTable:
    form: str = format_of(content)
    if form == "text":
        content = as_utf8(content, overrides.encoding, log)
        form = "ARFF" if is_arff(content) else "JSON Lines" if is_json_lines(content) else form
    log.decisions.insert(0, Decision("format", form, None))
    refuse_idle_flags(form, overrides)
    if form == "Parquet":
        from riskpath._table.formats.parquet import parquet_tables

        (whole,) = parquet_tables(io.BytesIO(content), log)
        return whole
    if form == "JSON Lines":
        return json_table(content, log)
    if form == "ARFF":
        return arff_table(content, log)
    if form == "Excel":
        from riskpath._table.formats.workbook import sheet_grid

        grid, separator = sheet_grid(content, overrides.sheet, log), None
    else:
        grid, separator = split_text(content, overrides, expected, log)
    table = Cutter(overrides, expected, log, every_row=every_row).cut(grid, separator)
    assert table is not None
    return table


def refuse_idle_flags(form: str, overrides: Overrides) -> None:
    usable = {
        "text": (*_TEXT_FLAGS, *_LAYOUT_FLAGS),
        "Excel": ("sheet", *_LAYOUT_FLAGS),
        "ARFF": ("encoding",),
        "JSON Lines": ("encoding",),
        "Parquet": (),
    }[form]
    for name in ("sheet", *_TEXT_FLAGS, *_LAYOUT_FLAGS):
        if getattr(overrides, name) is not None and name not in usable:
            raise RiskPathError(f"--{name.replace('_', '-')} does not apply to {form} files.")
