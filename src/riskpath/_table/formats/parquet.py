"""The columns of a Parquet file."""

import io
import re
import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from riskpath._core.errors import RiskPathError
from riskpath._core.text import printable, quoted
from riskpath._io.errors import file_error
from riskpath._table import limits
from riskpath._table.cells import RawTable, require_short
from riskpath._table.formats.parquet_footer import Footer, StoredColumn, read_footer
from riskpath._table.formats.parquet_values import is_flat, raw_column
from riskpath._table.log import Log
from riskpath._table.names import distinct_names

_DAMAGED = "The Parquet file is damaged, cut short or encrypted."
_CAN_WIDEN_TIMESTAMPS = not pl.__version__.startswith("1.")
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def parquet_table(content: bytes, log: Log) -> RawTable:
    footer = _footer(io.BytesIO(content))
    limits.require_shape(footer.rows, len(footer.columns))
    # Numbers are held in check by the limit on cells.
    limits.require_unpacked_size(footer.unpacked_bytes - 8 * footer.rows * len(footer.columns))
    if footer.plainer:
        content = b"".join([memoryview(content)[: footer.start], footer.plainer])
    with _reading():
        frame, columns = _flat_columns(content, footer, log)
        return _table(frame.collect(), columns, 0, log)


def parquet_parts(path: Path, log: Log, cells: int) -> Iterator[RawTable]:
    """About that many cells at a time."""
    with _reading(), path.open("rb") as stream:
        footer = _footer(stream)
    limits.require_shape(1, len(footer.columns))
    size = max(footer.rows * len(footer.columns), footer.unpacked_bytes // 8, 1)
    step = max(1, footer.rows * cells // size)
    with _readable(path, footer) as readable, _reading():
        frame, columns = _flat_columns(readable.absolute(), footer, log)
        for start in range(0, max(footer.rows, 1), step):
            yield _table(frame.slice(start, step).collect(), columns, start, log)


def _footer(stream: IO[bytes]) -> Footer:
    if (footer := read_footer(stream)) is None:
        raise RiskPathError(_DAMAGED)
    return footer


@contextmanager
def _readable(path: Path, footer: Footer) -> Iterator[Path]:
    """The file itself, or a copy with the plainer footer."""
    if not footer.plainer:
        yield path
        return
    try:
        with tempfile.TemporaryDirectory(prefix="riskpath-") as folder:
            with shutil.copyfile(path, Path(folder, "plain")).open("r+b") as copy:
                copy.truncate(copy.seek(footer.start))
                copy.write(footer.plainer)
            yield Path(copy.name)
    except OSError as error:
        raise file_error("keep a temporary copy of", path, error) from error


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except RiskPathError:
        raise
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        ValueError,
        LookupError,
        struct.error,
    ) as error:
        if lack := re.search("(?i)not yet supported: (.+)", str(error)):
            raise RiskPathError(
                f"The Parquet file uses a feature that cannot be read ({printable(lack[1])}). "
                "Save it again with the writer's default options."
            ) from None
        raise RiskPathError(_DAMAGED) from None


def _flat_columns(
    source: bytes | Path, footer: Footer, log: Log
) -> tuple[pl.LazyFrame, list[StoredColumn]]:
    def scan(schema: pl.Schema | None) -> pl.LazyFrame:
        return pl.scan_parquet(source, schema=schema, glob=False, hive_partitioning=False)

    frame = scan(None)
    schema, kept = frame.collect_schema(), []
    for at, (name, column) in enumerate(zip(schema.names(), footer.columns, strict=True)):
        if _PANDAS_INDEX.fullmatch(name):
            log.decide("pandas index", "skipped", None)
        elif is_flat(dtype := schema[name]):
            kept.append(at)
            if column.is_int96 and isinstance(dtype, pl.Datetime):
                schema[name] = pl.Datetime("us", dtype.time_zone)  # nanoseconds end in 2262
        else:
            message = f"Skipped column {quoted(column.name)}, whose cells are not single values."
            log.note("nested-column", message, column.name)
    if not kept:
        raise RiskPathError("The file has no column of single values.")
    if _CAN_WIDEN_TIMESTAMPS and any(column.is_int96 for column in footer.columns):
        frame = scan(schema)
    # By position, since polars takes some names for patterns.
    return frame.select(pl.nth(kept)), [footer.columns[at] for at in kept]


def _table(frame: pl.DataFrame, stored: list[StoredColumn], above: int, log: Log) -> RawTable:
    names = distinct_names([column.name for column in stored], log)
    rows = np.arange(above + 1, above + frame.height + 1)
    columns = list(map(raw_column, names, frame, stored))
    if not len(rows):
        raise RiskPathError("The file has columns but no rows.")
    texts = [column.cells for column in columns if column.cells.dtype == pl.String]
    for cells in texts:
        require_short(cells, rows)
    # A dictionary stores once what every row repeats.
    limits.require_unpacked_size(sum(int(c.str.len_bytes().cast(pl.Int64).sum()) for c in texts))
    return RawTable(columns, rows)
