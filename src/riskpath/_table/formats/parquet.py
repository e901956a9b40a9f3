"""The columns of a Parquet file, read by pyarrow.

Polars gets only plain numbers, text and clock times, which all its versions take alike.
"""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from riskpath._core.arrays import Array, Ints
from riskpath._core.errors import RiskPathError
from riskpath._core.text import printable, quoted
from riskpath._table import limits
from riskpath._table.cell_table import Cells, CellTable, Timestamps, distinct_names
from riskpath._table.cells import require_short
from riskpath._table.formats.frames import array_cells, series_cells
from riskpath._table.log import Log
from riskpath._table.readings.date_reading import SECONDS_A_DAY, is_zone_name

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])([01]\d|2[0-3]):?([0-5]\d)")
_INTERVAL_DAYS = np.array([30, 1, 1e-3 / SECONDS_A_DAY])  # a month, a day and a millisecond
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_PERIOD_UNITS = {"H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def parquet_tables(stream: IO[bytes], log: Log, part_cells: int = 0) -> Iterator[CellTable]:
    """The whole table within the limits, or with `part_cells`, about that many cells at a time."""
    try:
        yield from _tables(_without_int128(stream), log, part_cells)
    except RiskPathError:
        raise
    except pa.ArrowNotImplementedError as error:
        raise RiskPathError(
            f"The Parquet file uses a feature that cannot be read ({printable(str(error))}). "
            "Save it again with the writer's default options."
        ) from None
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError, LookupError):
        raise RiskPathError("The Parquet file is damaged, cut short or encrypted.") from None


def _without_int128(stream: IO[bytes]) -> IO[bytes]:
    """Polars alone writes 128-bit integers, and pyarrow refuses any file that has some."""
    try:
        pq.read_metadata(stream)
    except pa.ArrowNotImplementedError:
        stream.seek(0)
        frame = pl.scan_parquet(stream)
        limits.require_shape(frame.select(pl.len()).collect().item(), len(frame.collect_schema()))
        as_digits = pl.col(pl.Int128, pl.UInt128).cast(pl.String)
        frame.with_columns(as_digits).sink_parquet(stream := io.BytesIO())
    return stream


def _tables(stream: IO[bytes], log: Log, part_cells: int) -> Iterator[CellTable]:
    plain = pq.ParquetFile(stream)
    schema, footer, leaves = plain.schema_arrow, plain.metadata, list(plain.schema)
    groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
    height = sum(group.num_rows for group in groups)
    size = sum(group.total_byte_size for group in groups)
    size += height * sum(max(0, leaf.length - 32) for leaf in leaves)  # long cells of fixed size
    limits.require_shape(1 if part_cells else height, len(schema))
    if not part_cells:  # numbers are held in check by the limit on cells
        limits.require_unpacked_size(size - 8 * height * len(schema))
    if not height:
        raise RiskPathError("The file has columns but no rows.")
    fields = _flat_fields(schema, log)
    names = distinct_names([field.name for field in fields], log)
    wanted = None if len(fields) == len(schema) else [*dict.fromkeys(f.name for f in fields)]
    file = pq.ParquetFile(
        stream,
        metadata=footer,
        # A text that every row repeats then takes memory once, until the limits have seen it.
        read_dictionary=[
            at
            for at, leaf in enumerate(leaves)
            if leaf.physical_type == "BYTE_ARRAY"
            and not any("DELTA" in str(group.column(at).encodings) for group in groups)
        ],
        coerce_int96_timestamp_unit="us",  # nanoseconds end in 2262
        pre_buffer=False,
    )
    step = max(1, height * part_cells // max(height * len(schema), size // 8))
    parts = file.iter_batches(step, columns=wanted) if part_cells else [file.read(wanted)]
    hints = {each["name"]: each for each in (schema.pandas_metadata or {}).get("columns", [])}
    intervals = {leaf.path for leaf in leaves if leaf.converted_type == "INTERVAL"}
    above = 0
    for part in parts:
        rows, columns = np.arange(above + 1, (above := above + part.num_rows) + 1), []
        for name, field, stored in zip(names, fields, part.columns, strict=True):
            array = stored if part_cells else stored.combine_chunks()
            array.validate(full=not pa.types.is_temporal(array.type))
            if field.name in intervals:
                columns.append(Cells(name, _interval_days(array), rows))
            else:
                columns.append(_cells(name, array, field, hints.get(field.name, {}), rows))
        texts = [each.content for each in columns if isinstance(each.content, pl.Series)]
        size = 0
        for each in texts:
            require_short(each, rows)
            limits.require_unpacked_size(size := size + int(each.str.len_bytes().cast(int).sum()))
        yield CellTable(tuple(columns), rows, separator=None, is_file=True)


def _flat_fields(schema: Any, log: Log) -> list[Any]:
    fields = []
    for field in schema:
        if _PANDAS_INDEX.fullmatch(field.name):
            log.decide("pandas index", "skipped", None)
        elif getattr(field.type, "storage_type", field.type).num_fields:
            message = f"Skipped column {quoted(field.name)}, whose cells are not single values."
            log.note("nested-column", message, field.name)
        else:
            fields.append(field)
    if not fields:
        raise RiskPathError("The file has no column of single values.")
    return fields


def _cells(name: str, array: Any, field: Any, hint: dict[str, Any], rows: Ints) -> Cells:
    """`hint` is pandas' description of the column, which is all that fastparquet leaves."""
    array, kind = getattr(array, "storage", array), pa.types
    extension, settings = _extension(field)
    if extension == "pandas.period":
        return array_cells(name, _period_starts(array, json.loads(settings)["freq"]), rows)
    if extension == "arrow.bool8":
        array = array.cast(pa.bool_())
    if kind.is_time(array.type) and hint.get("numpy_type", "").startswith("timedelta"):
        array = array.view(pa.duration(array.type.unit))
    if not kind.is_timestamp(array.type):
        cells = series_cells(name, _series(array), rows)
        return replace(cells, declared="category") if kind.is_dictionary(field.type) else cells
    zone = (hint.get("metadata") or {}).get("timezone") if array.type.tz == "UTC" else None
    zone = zone or array.type.tz or ""
    utc = pl.Series(array.view(pa.timestamp(array.type.unit)))
    if is_zone_name(zone):
        return series_cells(name, utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone), rows)
    cells = series_cells(name, utc, rows)
    if not zone or not isinstance(cells.content, Timestamps):
        return cells
    sign, hours, minutes = found.groups() if (found := _OFFSET.fullmatch(zone)) else "+00"
    offset, clock = 3600 * int(sign + hours) + 60 * int(sign + minutes), cells.content.clock
    return replace(cells, content=Timestamps(clock + offset, 0 * clock + offset))


def _extension(field: Any) -> tuple[str, bytes]:
    """The name and settings of an extension type, whether or not its library has been imported."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    stored = field.metadata or {}
    name = getattr(field.type, "extension_name", stored.get(b"ARROW:extension:name", b"").decode())
    return name, stored.get(b"ARROW:extension:metadata", b"")


def _series(array: Any) -> pl.Series:
    if pa.types.is_dictionary(array.type):
        return _series(array.dictionary).gather(pl.Series(array.indices))
    if pa.types.is_decimal(array.type):
        # As digits, long whole numbers can stay the identifiers that they mostly are.
        digits = pl.Series(array.cast(pa.string()))
        return digits.cast(pl.Float64) if array.type.scale else digits
    series = pl.Series(array.cast(pa.float32()) if pa.types.is_float16(array.type) else array)
    if series.dtype == pl.Binary:
        return pl.Series([_text_or_hex(cell) if cell else None for cell in series], dtype=pl.String)
    return series


def _text_or_hex(cell: bytes) -> str:
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return cell.hex()


def _interval_days(array: Any) -> Array:
    parts = np.frombuffer(b"".join(cell or bytes(12) for cell in array.to_pylist()), "<i4")
    return np.where(pl.Series(array.is_null()), np.nan, parts.reshape(-1, 3) @ _INTERVAL_DAYS)


def _period_starts(array: Any, frequency: str) -> Array:
    """pandas counts periods from the one in which 1970 begins. Q-MAR is a year that ends then."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    counts = pl.Series(array).fill_null(0).to_numpy()
    if unit in ("Q", "Y", "A"):
        counts, unit = counts * (3 if unit == "Q" else 12) + _MONTHS.index(end) - 11, "M"
    elif unit == "W":
        counts, unit = 7 * counts + _WEEKDAYS.index(end) - 10, "D"
    elif unit == "B":
        counts, unit = (counts + 3) // 5 * 2 + counts, "D"  # 1970 begins on a Thursday
    starts = counts.astype(f"datetime64[{_PERIOD_UNITS.get(unit, unit)}]")
    return np.where(pl.Series(array.is_null()), np.datetime64("NaT", "us"), starts)
