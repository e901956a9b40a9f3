"""Finding the column names and the first row of data among a file's first rows."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from riskpath._table.cell_table import name_key
from riskpath._table.cells import Grid
from riskpath._table.layout.shapes import Shape, shape_of
from riskpath._table.layout.two_rows import chance_of_data, is_survey_wording, joined_names

_MOST_TITLE_ROWS = 100
_SAMPLE_CELLS = 20_000
_MOST_UNITS_ROWS = 2
_MOST_ROWS_ABOVE_TWO = 6
_RULE = re.compile(r"[-=:+–— ]*")
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£°].{0,3}")


@dataclass(frozen=True)
class _Row:
    at: int
    cells: list[str]
    shapes: list[Shape]
    width: int

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("# ", "##", "//", "```"))


@dataclass(frozen=True)
class TwoRows:
    """A header that takes two rows."""

    lower: int
    names: list[str]


class Top:
    """The first rows that are not empty, and what each column mostly holds further down."""

    def __init__(self, grid: Grid, filled_rows: list[int]) -> None:
        self._grid = grid
        count = max(8, min(2 * _MOST_TITLE_ROWS, _SAMPLE_CELLS // grid.cells.width))
        chosen = filled_rows[:count]
        self._rows = []
        for at, row in zip(chosen, grid.cells[chosen].rows(), strict=True):
            cells = [(cell or "").strip() for cell in row]
            self._rows.append(_Row(at, cells, list(map(shape_of, cells)), int(grid.widths[at])))
        self._body = self._rows[len(self._rows) // 2 :]
        self.width = _commonest([row.width for row in self._body])
        self._filled = _commonest([row.filled for row in self._body])
        self._valued = self._value_columns()

    def header(self, known_names: Collection[str]) -> tuple[int | None, bool]:
        """The header's index, if there is one, and whether that is in doubt."""
        if (row := self._naming(known_names)) is not None:
            return row.at, False
        rows = self._rows[self._after_preamble() : _MOST_TITLE_ROWS]
        first_data = next((row for row in rows if self._is_data(row)), None)
        above = [row for row in rows if first_data is None or row.at < first_data.at]
        candidates = [row for row in above if self._could_name(row)]
        if candidates:
            # Of equals the first wins, unless an empty row parts it from the table.
            block = {row.at: row.at - place for place, row in enumerate(self._rows)}
            if first_data is None:
                candidates = [row for row in candidates if block[row.at] == block[candidates[0].at]]
                return candidates[0].at, False
            best = max(candidates, key=lambda row: (len({*row.cells} - {""}), block[row.at]))
            return best.at, False
        if first_data is None:
            return None, False
        return self._numbered_header(first_data)

    def two_rows(self, known_names: Collection[str]) -> TwoRows | None:
        """Questions above their options, or groups above their members."""
        rows = self._rows[self._after_preamble() : -1][:_MOST_ROWS_ABOVE_TWO]
        for upper, lower in pairwise(rows):
            if "number" in upper.shapes and self._is_data(upper):
                break
            if names := self._joined(upper, lower):
                # A model may have learned its names from one of the rows.
                keys = set(map(name_key, known_names))
                joined, *alone = (
                    len(keys.intersection(map(name_key, each)))
                    for each in (names, upper.cells, lower.cells)
                )
                return TwoRows(lower.at, names) if joined >= max(alone) else None
        return None

    def first_data(self, header: int | None) -> int:
        """The index below any titles, header and units."""
        if header is None:
            return next((row.at for row in self._rows if not self._is_title(row)), self._rows[0].at)
        start = header + 1
        for row in [row for row in self._rows if row.at > header][:_MOST_UNITS_ROWS]:
            if not (self._is_units(row) or self._explains_names(row)):
                break
            start = row.at + 1
        return start

    def _value_columns(self) -> dict[int, Shape]:
        valued: dict[int, Shape] = {}
        for column, shapes in enumerate(zip(*(row.shapes for row in self._body), strict=True)):
            shape: Shape = "date" if shapes.count("date") > shapes.count("number") else "number"
            if shapes.count(shape) > 2 * shapes.count("word"):
                valued[column] = shape
        return valued

    def _tally(self, row: _Row) -> tuple[int, int]:
        """In the columns of numbers and dates: the cells that fit, and the words."""
        fits = sum(row.shapes[column] == shape for column, shape in self._valued.items())
        absent = sum(row.shapes[column] in ("empty", "marker") for column in self._valued)
        return fits, len(self._valued) - fits - absent

    def _naming(self, names: Collection[str]) -> _Row | None:
        keys = set(map(name_key, names))
        rows = self._rows[:_MOST_TITLE_ROWS]
        counts = [len(keys.intersection(map(name_key, row.cells))) for row in rows] if keys else [0]
        best = rows[counts.index(max(counts))]
        if max(counts) <= len(keys) / 2:
            return None
        # Names such as 0, 1, 2 also occur as values.
        are_words = any(shape_of(name) == "word" for name in keys & {*map(name_key, best.cells)})
        return best if are_words or (best is rows[0] and max(counts) == len(keys) > 2) else None

    def _after_preamble(self) -> int:
        """Details such as "Year, 2025" can pass for data, but an empty row and names follow."""
        for place, (above, row) in enumerate(pairwise(self._rows[:30]), start=1):
            fits, words = self._tally(row)
            is_set_off = row.at > above.at + 1 or above.cells[0].endswith(":")
            if is_set_off and not fits and words and self._could_name(row):
                earlier = self._rows[:place]
                if max(each.filled for each in earlier) <= min(2, row.filled):
                    return place
        return 0

    def _is_data(self, row: _Row) -> bool:
        if row.filled <= self._filled / 2 or (row.is_comment and row.width != self.width):
            return False
        fits, words = self._tally(row)
        if fits or words:
            return fits >= words
        # With no number to go by: a row of data shares labels with the other rows.
        return self._recurring(row) > self._labels(row) / 2 or (
            self._recurring(row) > 0 and len({*row.cells} - {""}) < row.filled
        )

    def _labels(self, row: _Row) -> int:
        """How many of the row's cells stand in columns whose labels repeat."""
        return sum(
            len({other.cells[column] for other in self._body}) <= 0.7 * len(self._body)
            for column, cell in enumerate(row.cells)
            if cell and column not in self._valued
        )

    def _recurring(self, row: _Row) -> int:
        others = [other.cells for other in self._rows if other.cells != row.cells]
        return sum(
            any(other[column] == cell for other in others)
            for column, cell in enumerate(row.cells)
            if row.shapes[column] == "word" and column not in self._valued
        )

    def _could_name(self, row: _Row) -> bool:
        if row.is_comment and row.width not in (self.width, self.width + 1):
            return False
        if row.width < self.width - 1 or all(map(_RULE.fullmatch, row.cells)):
            return False
        if self._valued and len(self._rows) > 1 and not self._tally(row)[1]:
            return False
        lacks_only_index = not row.cells[0] and row.filled == self._filled - 1
        is_full = row.filled > self._filled / 2 or lacks_only_index
        return is_full and any(shape in ("word", "date") for shape in row.shapes)

    def _numbered_header(self, row: _Row) -> tuple[int | None, bool]:
        """Whether a first row with numbers is names all the same, such as years or 0, 1, 2."""
        below = [other for other in self._rows if other.at > row.at]
        if not below or any(shape == "marker" for shape in row.shapes):
            return None, False
        if self._counts_up(row) and not any(map(self._counts_up, below[:20])):
            return row.at, False
        if self._tally(row)[1] and not any(self._tally(other)[1] for other in below):
            return row.at, True
        numbers = self._numbers(row)
        is_rising = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
        if is_rising and self._labels(row) and not self._recurring(row) and len(below) > 20:
            words = [(at, cell) for at, cell in enumerate(row.cells) if row.shapes[at] == "word"]
            if all((self._grid.cells[:, at] == cell).sum() == 1 for at, cell in words):
                return row.at, True
        return None, False

    def _numbers(self, row: _Row) -> list[float]:
        plain = (cell for cell in row.cells if re.fullmatch(r"\d{1,9}(\.\d+)?", cell))
        return list(map(float, plain))

    def _counts_up(self, row: _Row) -> bool:
        numbers = self._numbers(row)
        if len(numbers) < max(2, row.shapes.count("number")):
            return False
        steps = {round(b - a, 6) for a, b in pairwise(numbers)}
        if len(steps) > 1 or min(steps) <= 0 or any(cell.endswith(".0") for cell in row.cells):
            return False
        are_years = numbers[0] >= 1900 and numbers[-1] <= 2100
        has_fractions = any("." in cell for other in self._body for cell in other.cells)
        from_zero = numbers[:2] == [0, 1] and (has_fractions or not row.cells[0])
        return len(numbers) > 4 or are_years or (from_zero and not self._recurring(row))

    def _is_title(self, row: _Row) -> bool:
        if row.is_comment:
            return True
        lone_word = row.filled == 1 < self._filled and row.shapes[0] == "word"
        fits, words = self._tally(row)
        return (lone_word and not self._recurring(row)) or (row.width < self.width and words > fits)

    def _joined(self, upper: _Row, lower: _Row) -> list[str] | None:
        is_title = upper.filled < 2 or upper.width <= self.width / 2 or upper.is_comment
        if is_title or lower.at > upper.at + 1:
            return None
        names = joined_names(upper.cells, lower.cells)
        if not names or any(not names[column] for column in self._valued if column):
            return None
        are_names = self._chance_of_data(lower) < 0.05 and self._chance_of_data(upper) < 1
        return names[: max(upper.width, lower.width)] if are_names else None

    def _chance_of_data(self, row: _Row) -> float:
        below = [
            other.cells for other in self._rows if other.at > row.at and other.cells != row.cells
        ]
        return chance_of_data(row.cells, below, self._valued)

    def _explains_names(self, row: _Row) -> bool:
        """As a survey's questions stand below Q1 and Q2."""
        has_sign = self._tally(row)[1] or any(map(is_survey_wording, row.cells))
        return bool(has_sign) and row is not self._rows[-1] and self._chance_of_data(row) < 0.002

    def _is_units(self, row: _Row) -> bool:
        if row is self._rows[-1]:
            return False
        if all(map(_RULE.fullmatch, row.cells)):
            return True
        fits, words = self._tally(row)
        if fits or self._recurring(row):
            return False
        if all(_UNIT.fullmatch(cell) or _RULE.fullmatch(cell) for cell in row.cells):
            return True
        # One word beside a full row of labels is more likely a slip in the data.
        labels = sum(shape == "word" for shape in row.shapes) - words
        return words > 1 or (words == 1 and (not labels or bool(self._labels(row))))


def _commonest(counts: list[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))
