"""What a table's rows look like, and so which rows of a file are the table's.

One rule finds the table. Most of a file's cells belong to it, so they show its pattern: a width,
and for each column whether it holds numbers, dates or labels. The table is the run of rows that
follow this pattern. What stands above that run is its head, and what stands below is its foot.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from riskpath._core.arrays import Ints
from riskpath._table.cells import Grid
from riskpath._table.readings import markers
from riskpath._table.readings.date_reading import MONTH
from riskpath._table.readings.number_reading import CURRENCY

Shape: TypeAlias = Literal["empty", "marker", "number", "date", "word"]

_SAMPLE_ROWS, _SAMPLE_CELLS, _SEARCHED_ROWS = 200, 20_000, 2000
_LONGEST_PREAMBLE = 20_000
_LONGEST_VALUE = 60
_DIGITS = r"\d+(?:[.,'’\s]\d{3})*(?:[.,]\d*)?(?<!,)|[.,]\d+|\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?"
_NUMBER = re.compile(
    rf"[-+−(]?\s?(?:{CURRENCY})?\s?[-+−(]?(?:{_DIGITS})(?:[eE][-+]?\d+)?\s?(?:%|{CURRENCY})?[-)]?"
    r"|[-+]?(?i:inf|infinity)"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+][\d:]+))?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}-\d\d|\d\d?[-/. ]*{MONTH}[-/., ]*\d{{2,4}}"
    rf"|{MONTH}[-/. ]+\d\d?[-/, ]+\d{{2,4}})(?:[t ]{_CLOCK})?|{_CLOCK}"
    r"|\[?(?:[a-z]{3},? +){0,2}\d[\w/.:, -]*\d\d:\d\d\S*(?: \S+){0,2}|\d{8}[-t:_]\d{4,6}z?",
    re.IGNORECASE,
)


def shape_of(cell: str) -> Shape:
    """A quick look at one cell: enough to find the table, not to read its values."""
    if not cell:
        return "empty"
    if len(cell) > _LONGEST_VALUE:
        return "word"
    if cell.replace(".", "", 1).isdecimal() or _NUMBER.fullmatch(cell):
        return "number"
    if cell.lower() in markers.AMONG_VALUES:
        return "marker"
    return "date" if _DATE.fullmatch(cell) else "word"


def is_value(cell: str) -> bool:
    return shape_of(cell) in ("number", "date")


@dataclass(eq=False)
class Row:
    at: int
    """Its index in the grid."""
    cells: tuple[str, ...]
    shapes: list[Shape]
    width: int

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("# ", "##", "//", "```"))

    @property
    def weight(self) -> float:
        """How much of a table it is. Prose weighs next to nothing, and numbers count twice."""
        values = self.shapes.count("number") + self.shapes.count("date")
        return 0.001 + (not self.is_comment) * max(0, self.filled - 1 + values)


def rows_at(grid: Grid, indices: Ints) -> Iterator[Row]:
    """Fetched a few at a time, since most callers stop early."""
    step = max(8, min(_SAMPLE_ROWS, _SAMPLE_CELLS // grid.cells.width))
    for start in range(0, len(indices), step):
        chosen = indices[start : start + step]
        for at, row in zip(chosen.tolist(), grid.cells[chosen].rows(), strict=True):
            cells = tuple((cell or "").strip() for cell in row)
            yield Row(at, cells, list(map(shape_of, cells)), int(grid.widths[at]))


class Pattern:
    """The table's pattern, as the rows at `indices` begin to show it."""

    def __init__(self, grid: Grid, indices: Ints) -> None:
        self.sample: list[Row] = []
        full = cells = 0
        # A very long preamble is passed over, to near the first row that is no lone remark.
        top = grid.cells[indices[:_LONGEST_PREAMBLE], :3]
        is_lone = top.select(pl.sum_horizontal(pl.all().is_not_null()) == 1).to_series()
        lead = (is_lone | top[:, 0].str.starts_with("# ").fill_null(False)).arg_min() or 0
        for row in rows_at(grid, indices[max(0, lead - _SEARCHED_ROWS // 2) :][:_SEARCHED_ROWS]):
            self.sample.append(row)
            full += row.weight > 2.5 or row.filled == len(row.cells)
            cells += row.filled + len(row.cells) // 20
            if full >= _SAMPLE_ROWS or (cells > _SAMPLE_CELLS and len(self.sample) >= 8):
                break
        weights = np.array([row.weight for row in self.sample])
        middle = int(np.searchsorted(weights.cumsum(), weights.sum() / 2, "right"))
        usual = np.average(weights[middle:], weights=weights[middle:])
        self.body = [row for row in self.sample[middle:] if row.weight > usual / 3]
        """Rows that are safely inside the table: its later half by weight, without any legend."""
        self.width = _commonest([row.width for row in self.body])
        self.filled = _commonest([row.filled for row in self.body])
        self.valued: dict[int, Shape] = {}
        """The columns of numbers and of dates."""
        self.used: list[int] = []
        for column, shapes in enumerate(zip(*(row.shapes for row in self.body), strict=True)):
            shape: Shape = "date" if shapes.count("date") > shapes.count("number") else "number"
            if shapes.count(shape) > 2 * shapes.count("word"):
                self.valued[column] = shape
            self.used += [column] * (shapes.count("empty") < len(shapes))
        self._first_at = {row.cells: row.at for row in reversed(self.sample)}
        self._uses = Counter(
            (column, cell)
            for cells in self._first_at
            for column, cell in enumerate(cells)
            if cell and column not in self.valued
        )

    def tally(self, row: Row) -> tuple[int, int]:
        """In the columns of numbers and dates: how many cells fit, and how many are misfits."""
        found = [(got, want) for at, want in self.valued.items() for got in row.shapes[at : at + 1]]
        fits = sum(got == want for got, want in found)
        return fits, sum(got not in ("empty", "marker") for got, _ in found) - fits

    def recurring(self, row: Row) -> int:
        """How many of the row's labels other rows have too."""
        own = row.cells in self._first_at
        words = (at for at, shape in enumerate(row.shapes) if shape == "word")
        return sum(self._uses[at, row.cells[at]] > own for at in words)

    def categorical(self, row: Row) -> int:
        """How many of the row's cells stand in columns whose labels repeat."""
        return sum(
            len({other.cells[at] for other in self.body}) <= 0.7 * len(self.body)
            for at, cell in enumerate(row.cells[: len(self.body[0].cells)])
            if cell and at not in self.valued
        )

    def is_full(self, row: Row) -> bool:
        return row.filled > self.filled / 2

    def is_flush(self, row: Row) -> bool:
        """Whether the row ends with the table's last column, as widths cannot show in a sheet."""
        return sum(map(bool, row.cells[self.used[-1] + 1 :])) < 2

    def is_as_wide(self, row: Row) -> bool:
        return row.width == self.width and self.is_flush(row)

    def is_typical(self, row: Row) -> bool:
        """Whether the row follows the pattern in every respect."""
        fits, misfits = self.tally(row)
        has_values = fits > 0 or not self.valued
        return self.is_as_wide(row) and self.is_full(row) and has_values and not misfits

    def is_data(self, row: Row) -> bool:
        """Whether the row follows the pattern more than it breaks it."""
        if not self.is_full(row) or (row.is_comment and row.width != self.width):
            return False
        fits, misfits = self.tally(row)
        if fits or misfits:
            return fits >= misfits
        # With no number to go by: a row of data shares labels with the other rows.
        recurring, has_twins = self.recurring(row), len({*row.cells} - {""}) < row.filled
        return recurring > 0 and (has_twins or recurring > self.categorical(row) / 2)

    def is_foreign(self, row: Row) -> bool:
        """Whether the row has words of its own, and breaks the pattern with them."""
        if "word" not in row.shapes or self.recurring(row) or self.is_typical(row):
            return False
        fits, misfits = self.tally(row)
        return not fits or misfits > fits or (misfits > 0 and not self.is_as_wide(row))

    def is_new_header(self, row: Row) -> bool:
        """Whether the row names the columns of values, and is no copy of an earlier row."""
        names = [row.cells[at] for at in self.valued if at < len(row.cells) and row.cells[at]]
        fits, misfits = self.tally(row)
        is_copy = self._first_at.get(row.cells, row.at) < row.at
        are_names = misfits > 0 and not markers.EXCUSES.intersection(map(str.lower, names))
        is_varied = len(set(names)) > 1 or len(self.valued) == 1
        return (
            are_names
            and is_varied
            and self.is_full(row)
            and not (fits or is_copy or self.recurring(row))
        )


def _commonest(counts: list[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))
