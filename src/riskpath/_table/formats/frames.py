"""Data frames, arrays, lists and dicts as tables of cells."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import narwhals as nw
import numpy as np
import polars as pl

from riskpath._core.arrays import Array, Ints
from riskpath._core.errors import RiskPathError
from riskpath._core.notes import Note
from riskpath._core.text import quoted
from riskpath._table.cell_table import Cells, CellTable, Moments
from riskpath._table.formats.stored import array_cells, object_cells, series_cells

_MOST_CELLS_TO_COPY = 1_000_000


class FileFrame(pl.DataFrame):
    """A polars frame that keeps the file's cells, so that a model can read them in its own way."""

    _file: tuple[CellTable, pl.DataFrame] | None = None
    """The cells, and the values that they were shown as."""

    @classmethod
    def of(cls, values: pl.DataFrame, cells: CellTable) -> Self:
        return cls._keeping(values, (cells, values.clone()))

    @classmethod
    def _keeping(cls, values: pl.DataFrame, file: tuple[CellTable, pl.DataFrame] | None) -> Self:
        frame = cls(values.get_columns())
        frame._file = file
        return frame

    def drop(self, *names: Any, columns: Any = (), **options: Any) -> pl.DataFrame:
        """`columns` is pandas' spelling."""
        further = [columns] if isinstance(columns, str) else columns
        names = (*names[0],) if len(names) == 1 and isinstance(names[0], list | tuple) else names
        return self._keeping(super().drop(*names, *further, **options), self._file)

    def select(self, *columns: Any, **named: Any) -> pl.DataFrame:
        return self._keeping(super().select(*columns, **named), self._file)

    def _cells_behind(self, series: pl.Series) -> Cells | None:
        """None if the column is new, or has been changed since."""
        if self._file is None or series.name not in (shown := self._file[1]).columns:
            return None
        return self._file[0].column(series.name) if series.equals(shown[series.name]) else None


def as_table(source: Any, *, width: int | None = None) -> CellTable:
    """Given a model's `width`, one row may come as a flat list of that many cells."""
    if isinstance(source, CellTable):
        return source
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return _polars_table(source)
    if (frame := _as_frame(source)) is not None:
        rows = _numbered(len(frame))
        columns = [_frame_cells(str(series.name), series, rows) for series in frame.iter_columns()]
        return _named_table(columns, rows)
    if isinstance(source, Mapping):
        return _dict_table(source)
    if isinstance(source, list | tuple) and source and all(isinstance(r, Mapping) for r in source):
        names = dict.fromkeys(name for row in source for name in row)
        return _dict_table({name: [row.get(name) for row in source] for name in names})
    if width and _is_named_row(source):
        return _dict_table(dict(source.items()))

    array = _as_array(source, "X")
    if width and width > 1 and array.shape == (width,):
        array = array[None]
    if array.dtype.names and array.ndim == 1:
        return _dict_table({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise RiskPathError(
            "X must be a data frame, a dict, a list of dicts or a two-dimensional array, with a "
            f"row for each example; got {_describe(source, array)}."
        )
    rows = _numbered(len(array))
    # Each column is gone through many times, which is quicker if it lies in one piece.
    by_column = np.ascontiguousarray(array.T) if array.size <= _MOST_CELLS_TO_COPY else array.T
    columns = [array_cells(str(at), cells, rows) for at, cells in enumerate(by_column, start=1)]
    return CellTable(tuple(columns), rows, named=False)


def as_cells(source: Any, argument: str, rows: int | None = None, *, beside: Any = None) -> Cells:
    """One value per row, such as the targets. `argument` names it in errors.

    `beside` is the table that it goes with.
    """
    column = _one_column(source, argument, beside)
    if rows is not None and len(column.rows) != rows:
        raise RiskPathError(
            f"{argument} has {len(column.rows):,} values, but there are {rows:,} rows."
        )
    return column


def index_notes(table: Any, **columns: Any) -> list[Note]:
    """For each pandas column whose index holds the table's labels in another order."""
    own = getattr(table, "index", None)
    return [
        Note(
            "index-order",
            f"The index of {name} is in another order than that of the rows, but rows are paired "
            f"by position. To pair them by index, give both one order, as with .loc.",
        )
        for name, column in columns.items()
        if hasattr(own, "isin")
        and hasattr(index := getattr(column, "index", None), "isin")
        and not index.equals(own)  # type: ignore[union-attr]
        and index.isin(own).all()  # type: ignore[union-attr]
    ]


def _one_column(source: Any, argument: str, beside: Any) -> Cells:
    if isinstance(source, Cells):
        return source
    if isinstance(source, pl.Series):
        kept = beside._cells_behind(source) if isinstance(beside, FileFrame) else None
        return kept or series_cells(source.name or argument, source, _numbered(len(source)))
    if (frame := _as_frame(source)) is not None and frame.shape[1] == 1:
        return as_table(source).columns[0]
    if isinstance(series := nw.from_native(source, series_only=True, pass_through=True), nw.Series):
        return _frame_cells(str(series.name or argument), series, _numbered(len(series)))
    array = _as_array(source, argument)
    if array.shape[1:] not in ((), (1,)) or array.ndim == 0:
        raise RiskPathError(
            f"{argument} must hold one value for each row; got {_describe(source, array)}."
        )
    return array_cells(argument, array.ravel(), _numbered(len(array)))


def _numbered(rows: int) -> Ints:
    return np.arange(1, rows + 1)


def _polars_table(frame: pl.DataFrame) -> CellTable:
    rows = _numbered(frame.height)
    if not isinstance(frame, FileFrame) or frame._file is None:
        return CellTable(tuple(series_cells(each.name, each, rows) for each in frame), rows)
    file = frame._file[0]
    file = file if len(file.rows) == len(rows) else replace(file, rows=rows)
    return file.of(
        frame._cells_behind(each) or series_cells(each.name, each, file.rows) for each in frame
    )


def _dict_table(source: Mapping[Any, Any]) -> CellTable:
    """One row, or a list of values for each column."""
    is_row = not any(_holds_many(value) for value in source.values())
    columns: list[Cells] = []
    for name, value in source.items():
        count = len(columns[0].rows) if columns else None
        cells = as_cells([value] if is_row else value, f"Column {quoted(name)}", count)
        columns.append(replace(cells, name=str(name)))
    return _named_table(columns, columns[0].rows if columns else _numbered(1))


def _holds_many(value: Any) -> bool:
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    return is_sequence or bool(getattr(value, "shape", ()))


def _is_named_row(source: Any) -> bool:
    """Such as pandas' `frame.iloc[0]`."""
    return hasattr(source, "iloc") and all(isinstance(name, str) for name in source.index)


def _named_table(columns: list[Cells], rows: Ints) -> CellTable:
    _refuse_repeated([column.name for column in columns])
    return CellTable(tuple(columns), rows)


def _as_frame(source: Any) -> "nw.DataFrame[Any] | None":
    if isinstance(source, np.ndarray):
        return None
    try:
        frame = nw.from_native(source, pass_through=True)
    except nw.exceptions.DuplicateError:
        _refuse_repeated([str(name) for name in getattr(source, "column_names", source.columns)])
        raise
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def _as_array(source: Any, argument: str) -> Array:
    if hasattr(source, "toarray"):
        raise RiskPathError(f"{argument} is a sparse matrix. Pass {argument}.toarray() instead.")
    if isinstance(source, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(source), np.array(None), source.data.astype(object))
    # As objects, the numbers and missing values of a mixed list stay what they are.
    return np.asarray(source, dtype=object if isinstance(source, list | tuple) else None)


def _describe(source: Any, array: Array) -> str:
    return f"shape {array.shape}" if array.ndim else f"a {type(source).__name__}"


def _refuse_repeated(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise RiskPathError(f"{count} columns are named {quoted(name)}. Rename or drop one.")


def _frame_cells(name: str, series: "nw.Series[Any]", rows: Ints) -> Cells:
    dtype = series.dtype
    if dtype == nw.Datetime and (zone := getattr(dtype, "time_zone", None)):
        local, utc = (
            each.dt.replace_time_zone(None).to_numpy()
            for each in (series, series.dt.convert_time_zone("UTC"))
        )
        cells = array_cells(name, local, rows)
        assert isinstance(cells.content, Moments)
        offsets = (local - utc) / np.timedelta64(1, "s")
        return replace(cells, content=Moments(cells.content.clock, offsets, zone))
    if dtype.is_numeric() or dtype.is_temporal():
        array = series.to_numpy()
        if array.dtype != object:
            return array_cells(name, array, rows, integer_typed=dtype.is_integer())
    return object_cells(name, series.to_list(), rows, declared=dtype in (nw.Categorical, nw.Enum))
