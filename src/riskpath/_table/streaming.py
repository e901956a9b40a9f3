"""Reading new rows for a model part by part, in memory that does not grow with the file."""

import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import polars as pl

from riskpath._core.files import STANDARD_INPUT, file_error, opened
from riskpath._core.notes import Note
from riskpath._core.table import LARGEST_NUMBER
from riskpath._table import limits
from riskpath._table.cell_table import Cells, CellTable
from riskpath._table.cells import Grid
from riskpath._table.files import file_cells, flagged_cells, naming_the_file, refuse_idle_flags
from riskpath._table.formats import blocks
from riskpath._table.formats.arff import is_arff
from riskpath._table.formats.delimited import long_fields
from riskpath._table.formats.dialect import Dialect, find_dialect
from riskpath._table.formats.json_lines import is_json_lines, json_records, json_table
from riskpath._table.formats.source import format_of, unpacked_stream
from riskpath._table.layout.cutting import Cutter
from riskpath._table.log import Log
from riskpath._table.matching import arranged, column_places
from riskpath._table.readings.number_reading import loose_numbers
from riskpath._table.settings import Expectations, Overrides

Parts: TypeAlias = Callable[[Log], Iterator[tuple[CellTable, list[Cells]]]]
"""Each part of a file, and beside it the columns that are to be copied."""


@contextmanager
def file_tables(
    path: Path, overrides: Overrides, expected: Expectations
) -> Iterator[Callable[[Log], Iterator[CellTable]]]:
    """Yields a way to go through every row, under the file's own names, as often as is needed."""
    with _on_disk(path) as stored:
        file = _PartedFile(stored, overrides, expected)
        with naming_the_file(path):
            is_large = file.is_worth_parting()

        def tables(log: Log) -> Iterator[CellTable]:
            if not is_large:
                yield file_cells(
                    stored, overrides, log, expected=expected, every_row=True, shown_as=path
                )
                return
            with naming_the_file(path):
                yield from (flagged_cells(raw, overrides) for raw in file.tables(log))

        yield tables


@contextmanager
def file_parts(
    path: Path, overrides: Overrides, expected: Expectations, copied: Sequence[str] = ()
) -> Iterator[Parts]:
    """As `file_tables`, under the model's names."""
    with file_tables(path, overrides, expected) as tables:

        def parts(log: Log) -> Iterator[tuple[CellTable, list[Cells]]]:
            places = None
            for table in tables(log):
                places = places or column_places(table, expected, log, others=copied)
                yield arranged(table, places, expected), list(map(table.column, copied))

        yield parts


class PartsLog(Log):
    """Keeps the first note of each kind about each column, and says if there were more."""

    def __init__(self) -> None:
        super().__init__()
        self._firsts: dict[tuple[str, str | None, str], tuple[int, str]] = {}

    def note(self, code: str, message: str, column: str | None = None) -> None:
        kind = code, column, message.partition(" ")[0]
        at, first = self._firsts.setdefault(kind, (len(self.notes), message))
        if at == len(self.notes):
            super().note(code, message, column)
        elif message != first:
            self.notes[at] = Note(code, f"{first} Later rows have more.", column)

    def decide(self, about: str, value: str, flag: str | None, column: str | None = None) -> None:
        pass


@contextmanager
def _on_disk(path: Path) -> Iterator[Path]:
    """The file itself; or a copy of what a pipe holds, since some files must be read twice."""
    if path.is_file() and path != STANDARD_INPUT:
        yield path
        return
    with ExitStack() as stack:
        with opened(path) as source:
            try:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="riskpath-"))
                with (copy := Path(folder, "piped")).open("wb") as target:
                    shutil.copyfileobj(source, target)
            except OSError as error:
                raise file_error("keep a temporary copy of", path, error) from error
        yield copy


@dataclass(frozen=True)
class _PartedFile:
    path: Path
    overrides: Overrides
    expected: Expectations

    def is_worth_parting(self) -> bool:
        """False for a small file, and for formats that can only be read whole."""
        if self._is_parquet():
            return True
        with self._stream() as stream:
            head = stream.read(2 * blocks.BLOCK_BYTES + 1)
        if len(head) <= 2 * blocks.BLOCK_BYTES or format_of(head) != "text":
            return False
        first = next(self._texts(Log()), b"")
        if is_arff(first) or is_json_lines(first):
            return not is_arff(first)
        # Quotes around whole lines are removed from the whole file at once.
        return not (first.startswith(b'"') and self._dialect(first)[0].single_column)

    def tables(self, log: Log) -> Iterator[CellTable]:
        if self._is_parquet():
            from riskpath._table.formats.parquet import parquet_tables

            refuse_idle_flags("Parquet", self.overrides)
            with opened(self.path) as stream:
                yield from parquet_tables(stream, log, blocks.BLOCK_BYTES // 4)
        elif is_json_lines(next(self._texts(Log()), b"")):
            yield from self._json_tables(log)
        else:
            yield from self._text_tables(log)

    def _json_tables(self, log: Log) -> Iterator[CellTable]:
        """A key may first appear on the last line, so the keys take a pass of their own."""
        refuse_idle_flags("JSON Lines", self.overrides)
        keys: dict[str, Any] = {}
        for above, text in self._numbered_texts(Log()):
            for _, record in json_records(text, above):
                keys |= record
            limits.require_shape(1, len(keys))
        for above, text in self._numbered_texts(log):
            if text.strip():
                yield json_table(text, log, above, keys)

    def _numbered_texts(self, log: Log) -> Iterator[tuple[int, bytes]]:
        above = 0
        for text in self._texts(log):
            yield above, text
            above += text.count(b"\n")

    def _text_tables(self, log: Log) -> Iterator[CellTable]:
        refuse_idle_flags("text", self.overrides)
        cutter = Cutter(self.overrides, self.expected, log, every_row=True)
        for grid, dialect in self._grids(log):
            if grid.above:
                grid = replace(grid, sum_above=partial(self._sum, cutter.first_row, grid.above))
            if (table := cutter.cut(grid, dialect.separator)) is not None:
                yield table
            if cutter.is_finished:
                break

    def _texts(self, log: Log) -> Iterator[bytes]:
        with self._stream() as stream:
            yield from blocks.text_blocks(stream, self.overrides.encoding, log)

    def _dialect(self, first: bytes) -> tuple[Dialect, bytes]:
        with long_fields():
            return find_dialect(first, self.overrides, self.expected)

    def _grids(self, log: Log) -> Iterator[tuple[Grid, Dialect]]:
        texts = self._texts(log)
        dialect, first = self._dialect(next(texts, b""))
        for grid in blocks.grids(itertools.chain([first], texts), dialect):
            yield grid, dialect

    def _sum(self, start: int, stop: int, column: int, mark: str) -> tuple[float, int]:
        """The sum and count of a column's numbers in some rows, by reading the file again."""
        total, count = 0.0, 0
        for grid, _ in self._grids(Log()):
            if grid.above >= stop:
                break
            cells = grid.cells.get_column(str(column), default=pl.Series([], dtype=pl.String))
            values = loose_numbers(cells[max(0, start - grid.above) :], mark)
            values = values[np.abs(values) < LARGEST_NUMBER]
            total, count = total + float(values.sum()), count + len(values)
        return total, count

    def _is_parquet(self) -> bool:
        with opened(self.path) as stream:
            start = stream.read(200)
        return start.startswith(b"PAR1") and format_of(start) == "Parquet"

    @contextmanager
    def _stream(self) -> Iterator[IO[bytes]]:
        with opened(self.path) as stored, unpacked_stream(stored, Log(), unzip=True) as stream:
            yield stream
