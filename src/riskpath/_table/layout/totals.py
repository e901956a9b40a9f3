"""Recognising the totals and remarks that reports put below a table."""

import math
import re
from collections.abc import Collection

import numpy as np
import polars as pl

from riskpath._core.arrays import Ints
from riskpath._core.table import LARGEST_NUMBER
from riskpath._table.cells import Grid, as_mask
from riskpath._table.layout.shapes import is_value, shape_of
from riskpath._table.readings.number_reading import PLAIN, loose_numbers

_TOTAL = (
    r"(?i)^\W*(?:(?:grand |sub-?)?totals?|sum|summe|gesamt\w*|insgesamt|tota(?:le|al|ux)|somme|suma"
    r"|average|avg|mean|median|mittelwert|count|min|max|overall|all|итого|合计|合計)(?:$|[\s:(*])"
    r"|\stotal:?$"
)
_RULED = re.compile(r"```|[-=+]{4,}")
_MOST_FOOTER_ROWS = 20
_COMPARED_ROWS = 50
_MOST_SUMS = 20


def footer_rows(grid: Grid, rows: Ints, labels: Collection[str]) -> tuple[list[int], list[int]]:
    """Among `rows`, the indices of totals, and of remarks at the end.

    A row whose words are all among a model's `labels` is data.
    """
    sample = _texts(grid, rows[: min(_COMPARED_ROWS, max(1, len(rows) - 1))])
    tail = rows[1:][-_MOST_FOOTER_ROWS:]
    totals: list[int] = []
    remarks: list[int] = []
    for at, cells in zip(tail[::-1].tolist(), _texts(grid, tail[::-1]), strict=True):
        above = rows[: np.searchsorted(rows, at)]
        usual = sample[: len(above)]
        if _has_known_words(cells, labels):
            break
        if _is_remark(grid, at, cells, above, usual):
            remarks.append(at)
        elif _is_total(grid, cells, above, usual):
            totals.append(at)
        else:
            break
    if totals:
        totals += _subtotals(grid, rows[rows < min(totals)], sample, labels)
    return sorted(totals), sorted(remarks)


def _texts(grid: Grid, rows: Ints) -> list[list[str]]:
    return [[(cell or "").strip() for cell in row] for row in grid.cells[rows].rows()]


def _has_known_words(cells: list[str], labels: Collection[str]) -> bool:
    words = [cell for cell in cells if shape_of(cell) == "word"]
    telling = [word for word in words if re.search(_TOTAL, word[:100])] or words
    return bool(words) and all(word.lower() in labels for word in telling)


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) >= 0.7 * len(flags)


def _is_remark(grid: Grid, at: int, cells: list[str], above: Ints, usual: list[list[str]]) -> bool:
    filled = [column for column, cell in enumerate(cells) if cell]
    if not filled or all(_RULED.fullmatch(cells[column]) for column in filled):
        return True
    column, text = filled[0], cells[filled[0]]
    if shape_of(text) != "word":
        return False
    is_short = bool(grid.widths[at] < grid.widths[above[:_COMPARED_ROWS]].max())
    if len(filled) > 1:  # a sentence, cut up at its commas
        return is_short and bool(re.match(r"#|\w+:", text)) and not any(map(is_value, cells))
    is_leftmost = not any(any(row[:column]) for row in usual)
    if not is_leftmost or not _mostly([len(row) - row.count("") > 1 for row in usual]):
        return False
    if _recurs(grid, column, text, above):
        return False
    is_set_off = bool(above[-1] < at - 1)
    among_values = _mostly([is_value(row[column]) for row in usual])
    return is_short or is_set_off or among_values or bool(re.search(r":|^\*|( \S+){3}", text))


def _is_total(grid: Grid, cells: list[str], above: Ints, usual: list[list[str]]) -> bool:
    words = [column for column, cell in enumerate(cells) if shape_of(cell) == "word"]
    numbers = [column for column, cell in enumerate(cells) if shape_of(cell) == "number"]
    if not numbers or len(words) > 2:
        return False
    gaps = _has_gaps(cells, usual)
    for column in [column for column in words if re.search(_TOTAL, cells[column][:100])][:1]:
        if _mostly([is_value(row[column]) for row in usual]):
            return True
        if _recurs(grid, column, cells[column], above):
            return False
        return (gaps and len(words) == 1) or any(
            _sums_up(grid, at, cells[at], above, or_averages=True) for at in numbers[:_MOST_SUMS]
        )

    # With no telling label, every number must be its column's sum.
    if len(above) < 4 or not (gaps or len(numbers) > 1):
        return False
    if any(_is_too_small(cells[at], [row[at] for row in usual]) for at in numbers[:_MOST_SUMS]):
        return False
    nonzero = [at for at in numbers if cells[at].strip("0.,")][:_MOST_SUMS]
    return (
        bool(nonzero)
        and all(_sums_up(grid, at, cells[at], above) for at in nonzero)
        and not any(_recurs(grid, column, cells[column], above) for column in words)
    )


def _recurs(grid: Grid, column: int, text: str, above: Ints) -> bool:
    return bool((grid.cells[:, column].gather(above) == text).any())


def _is_too_small(total: str, parts: list[str]) -> bool:
    """A quick no, which spares most files the adding up."""
    plain = [float(cell) for cell in [total, *parts] if PLAIN.fullmatch(cell)]
    return bool(PLAIN.fullmatch(total)) and min(plain) >= 0 and plain[0] < 0.99 * sum(plain[1:])


def _has_gaps(cells: list[str], usual: list[list[str]]) -> bool:
    """Whether a cell is empty that the other rows fill with a label or date."""
    return any(
        _mostly([shape_of(row[column]) in ("word", "date") for row in usual])
        for column, cell in enumerate(cells)
        if shape_of(cell) in ("empty", "marker")
    )


def _sums_up(grid: Grid, column: int, cell: str, above: Ints, *, or_averages: bool = False) -> bool:
    cells = grid.cells[:, column].gather(above)
    is_european = "," in cell or cells[:_COMPARED_ROWS].str.contains(",").any()
    for mark in ".," if is_european else ".":
        total = loose_numbers(pl.Series([cell]), mark)[0]
        values = loose_numbers(cells, mark)
        values = values[np.abs(values) < LARGEST_NUMBER]
        if np.count_nonzero(values) > 1 and total != 0:
            summed, count = float(values.sum()), len(values)
            if grid.sum_above and (or_averages or abs(total) > 10 * np.abs(values).max()):
                earlier_sum, earlier_count = grid.sum_above(column, mark)
                summed, count = summed + earlier_sum, count + earlier_count
            is_mean = or_averages and math.isclose(total, summed / count, rel_tol=2e-3)
            if is_mean or math.isclose(total, summed, rel_tol=1e-4):
                return True
    return False


def _subtotals(
    grid: Grid, rows: Ints, usual: list[list[str]], labels: Collection[str]
) -> list[int]:
    flags = [as_mask(column.gather(rows).str.contains("(?i)total")) for column in grid.cells[:, :3]]
    named = rows[np.any(flags, axis=0)][:10_000]
    plain = [row for row in usual if "total" not in " ".join(row[:3]).lower()] or usual
    return [
        at
        for at, cells in zip(named.tolist(), _texts(grid, named), strict=True)
        if any(re.search(_TOTAL, cell[:100]) and cell.lower() not in labels for cell in cells[:3])
        and _has_gaps(cells, plain)
    ]
