"""The head of a table: which of the rows above its data name the columns."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from riskpath._core.errors import RiskPathError
from riskpath._table.cell_table import name_key
from riskpath._table.cells import Grid
from riskpath._table.layout.rows import Pattern, Row, shape_of

_MOST_UNITS_ROWS = 2
_MOST_HEADER_ROWS = 6
_MOST_DETAILS = 30
_RULE = re.compile(r"[-=:+–— ]*")
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£°].{0,3}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_FILLERS = frozenset(["response", "open-ended response"])
_WORD_AMONG_NUMBERS = 0.02


@dataclass(frozen=True)
class Header:
    at: int
    """The index of its last row."""
    joined: list[str] | None = None
    """The names, if they take two rows."""
    is_doubtful: bool = False


def find_header(
    grid: Grid, pattern: Pattern, known: Collection[str], first: int | None
) -> Header | None:
    """`known` are a model's column names, and `first` is the index of --data-rows' first row."""
    _take_years_for_names(pattern)
    keys, rows = set(map(name_key, known)), pattern.sample
    named = _row_with(keys, rows)
    start, stop = (max(0, rows.index(named) - 1),) * 2 if named else _head(pattern, first)
    near = rows[:-1][: stop + 3] if named else rows[:-1][: min(stop, len(rows)) + 1]
    for upper, lower in pairwise(near[max(0, start - 1) :][-_MOST_HEADER_ROWS:]):
        if (names := _joined(pattern, upper, lower)) and (first is None or lower.at < first):
            # A model may have learned its names from one of the two rows.
            both, *alone = (_shared(keys, each) for each in (names, upper.cells, lower.cells))
            if both >= max(alone):
                return Header(lower.at, names)
            break
    header = Header(named.at) if named else _best_named(grid, pattern, start, stop)
    return header if header and (first is None or header.at < first) else None


def first_data(pattern: Pattern, header: int | None) -> int:
    """The index below any titles, header and units."""
    rows = pattern.sample
    if header is None:
        below_titles = (row.at for row in rows if not _is_title(pattern, row))
        start = next(below_titles, rows[0].at)
        return 0 if start == rows[0].at else start
    start = header + 1
    for row in [row for row in rows[:-1] if row.at > header][:_MOST_UNITS_ROWS]:
        if not (_is_units(pattern, row) or _explains_names(pattern, row)):
            break
        start = row.at + 1
    return start


def _take_years_for_names(pattern: Pattern) -> None:
    """Above the data, a row of years counts as words if the columns make that no coincidence."""
    for row in pattern.sample:
        places = [at for at, shape in enumerate(row.shapes) if shape == "number"]
        if len(places) > 1 and all(_YEAR.fullmatch(row.cells[at]) for at in places):
            others = [each.cells for each in pattern.sample if each.cells != row.cells]
            years = (sum(bool(_YEAR.fullmatch(each[at])) for each in others) for at in places[:20])
            if math.prod((count + 0.5) / (len(others) + 1) for count in years) < 0.001:
                row.shapes = ["word" if shape == "number" else shape for shape in row.shapes]
        is_complete = pattern.is_new_header(row) and _distinct(row.cells) == len(pattern.used)
        if is_complete or pattern.is_typical(row):
            break


def _head(pattern: Pattern, first: int | None) -> tuple[int, int]:
    """The span of the sample's rows that lies between the table and anything else like data."""
    rows = pattern.sample
    flags = [pattern.is_data(row) for row in rows[: rows.index(pattern.body[0]) + 1]]
    start = 0
    for place in range(1, len(flags)):
        if any(flags[start:place]) and _begins_table(pattern, place, flags, first):
            start = place - flags[:place][::-1].index(True)
    stop = next((at for at in range(start, len(rows)) if pattern.is_data(rows[at])), None)
    return start, len(rows) if stop is None else stop


def _begins_table(pattern: Pattern, place: int, is_data: list[bool], first: int | None) -> bool:
    """Whether a row is the header, although rows above it could pass for data."""
    *earlier, row = pattern.sample[: place + 1]
    if is_data[place] or not pattern.is_new_header(row):
        return False
    above, typical = earlier[-1], sum(map(pattern.is_typical, earlier))
    is_set_off = row.at > above.at + 1 or above.cells[0].endswith(":")
    are_details = place < _MOST_DETAILS and max(each.filled for each in earlier) <= 2
    if not typical or (is_set_off and (typical <= 2 or are_details)):
        return True
    if typical == 1 and _joined(pattern, above, row):
        return True
    if pattern.tally(row)[1] == 1 and not is_set_off:  # one word among numbers is a slip
        return False
    if first is None:
        raise RiskPathError(
            f"Row {row.at + 1:,} looks like a header, but rows above it look like data. Pass "
            f"--header {row.at + 1} if the table begins there, or else --header ROW or none."
        )
    return row.at < first


def _best_named(grid: Grid, pattern: Pattern, start: int, stop: int) -> Header | None:
    rows = pattern.sample
    block = {row.at: row.at - place for place, row in enumerate(rows)}  # rises at each empty row
    candidates = [row for row in rows[start:stop] if _could_name(pattern, row)]

    def merit(row: Row) -> tuple[int, bool, int]:
        named = _distinct([row.cells[at] for at in pattern.used])
        return named, pattern.is_flush(row), block[row.at]

    if not candidates:
        return _numbered(grid, pattern, rows[stop]) if stop < len(rows) else None
    # Of equals the first wins, as names stand above units. With no data in sight, all are equal.
    return Header(max(candidates, key=merit if stop < len(rows) else pattern.is_flush).at)


def _shared(keys: set[str], names: Sequence[str]) -> int:
    return len(keys.intersection(map(name_key, names))) if keys else 0


def _row_with(keys: set[str], rows: list[Row]) -> Row | None:
    """The row that has most of a model's column names."""
    best = max(rows, key=lambda row: _shared(keys, row.cells))
    if (count := _shared(keys, best.cells)) <= len(keys) / 2:
        return None
    # Names such as 0, 1, 2 also occur as values.
    are_words = any(shape_of(name) == "word" for name in keys & {*map(name_key, best.cells)})
    return best if are_words or (best is rows[0] and count == len(keys) > 2) else None


def _could_name(pattern: Pattern, row: Row) -> bool:
    if row.is_comment and row.width not in (pattern.width, pattern.width + 1):
        return False
    if row.width < pattern.width - 1 or all(map(_RULE.fullmatch, row.cells)):
        return False
    if pattern.valued and len(pattern.sample) > 1 and not pattern.tally(row)[1]:
        return False
    lacks_only_index = not row.cells[0] and row.filled == pattern.filled - 1
    is_full = pattern.is_full(row) or lacks_only_index
    return is_full and any(shape in ("word", "date") for shape in row.shapes)


def _numbered(grid: Grid, pattern: Pattern, row: Row) -> Header | None:
    """A first row with numbers may be names all the same, such as 0, 1, 2."""
    below = [other for other in pattern.sample if other.at > row.at]
    if not below or "marker" in row.shapes:
        return None
    if _counts_up(pattern, row) and not any(_counts_up(pattern, other) for other in below[:20]):
        return Header(row.at)
    is_only_misfit = pattern.tally(row)[1] and not any(pattern.tally(each)[1] for each in below)
    if is_only_misfit and pattern.is_as_wide(row):
        return Header(row.at, is_doubtful=True)
    numbers = _numbers(row)
    is_rising = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
    if is_rising and pattern.categorical(row) and not pattern.recurring(row) and len(below) > 20:
        words = [(at, cell) for at, cell in enumerate(row.cells) if row.shapes[at] == "word"]
        if all((grid.cells[:, at] == cell).sum() == 1 for at, cell in words):
            return Header(row.at, is_doubtful=True)
    return None


def _numbers(row: Row) -> list[float]:
    return [float(cell) for cell in row.cells if re.fullmatch(r"\d{1,9}(\.\d+)?", cell)]


def _counts_up(pattern: Pattern, row: Row) -> bool:
    numbers = _numbers(row)
    if len(numbers) < max(2, row.shapes.count("number")):
        return False
    steps = {round(b - a, 6) for a, b in pairwise(numbers)}
    if len(steps) > 1 or min(steps) <= 0 or any(cell.endswith(".0") for cell in row.cells):
        return False
    are_years = numbers[0] >= 1900 and numbers[-1] <= 2100
    has_fractions = any("." in cell for other in pattern.body for cell in other.cells)
    from_zero = numbers[:2] == [0, 1] and (has_fractions or not row.cells[0])
    return len(numbers) > 4 or are_years or (from_zero and not pattern.recurring(row))


def _is_title(pattern: Pattern, row: Row) -> bool:
    is_odd = not pattern.is_as_wide(row) or row.filled == 1 < pattern.filled
    return row.is_comment or (is_odd and pattern.is_foreign(row))


def _is_units(pattern: Pattern, row: Row) -> bool:
    if all(map(_RULE.fullmatch, row.cells)):
        return True
    fits, misfits = pattern.tally(row)
    if fits or pattern.recurring(row):
        return False
    if all(_UNIT.fullmatch(cell) or _RULE.fullmatch(cell) for cell in row.cells):
        return True
    # One word beside a full row of labels is more likely a slip in the data.
    labels = row.shapes.count("word") - misfits
    return misfits > 1 or (misfits == 1 and (not labels or bool(pattern.categorical(row))))


def _explains_names(pattern: Pattern, row: Row) -> bool:
    """As a survey's questions, its "Response" or Qualtrics' codes stand below Q1 and Q2."""
    has_sign = pattern.tally(row)[1] or any(
        _is_filler(cell) or "?" in cell.lstrip("?") or cell.startswith('{"ImportId"')
        for cell in row.cells
    )
    return bool(has_sign) and _chance_of_data(pattern, row) < 0.002


def _joined(pattern: Pattern, upper: Row, lower: Row) -> list[str] | None:
    """Groups above their members, if the two rows tell more columns apart than either does."""
    is_title = upper.filled < 2 or upper.width <= pattern.width / 2 or upper.is_comment
    if is_title or lower.at > upper.at + 1:
        return None
    names = _joined_names(upper.cells, lower.cells)
    if not names or any(not names[column] for column in pattern.valued if column):
        return None
    # Numbers can name groups too, such as doses, if each stands over several columns.
    are_groups = _distinct(upper.cells) <= 1 + lower.filled / 2 and pattern.is_new_header(lower)
    are_names = are_groups or _chance_of_data(pattern, upper) < 1
    is_header = are_names and _chance_of_data(pattern, lower) < 0.05
    return names[: max(upper.width, lower.width)] if is_header else None


def _joined_names(upper: Sequence[str], lower: Sequence[str]) -> list[str] | None:
    questions, question = [], ""
    for above, below in zip(upper, lower, strict=True):
        question = above or (question if below else "")
        questions.append(question)
        if below in ("", above):  # a name with no options does not reach further
            question = ""
    spans = Counter(questions)
    names = [
        question
        if question and (spans[question] == 1 or option in ("", question) or _is_filler(option))
        else ": ".join(filter(None, (question, option)))
        for question, option in zip(questions, lower, strict=True)
    ]
    options = [option for option in lower if not _is_filler(option)]
    # A first column with no name is an index, and no reason to take a title for names.
    first, *rest = [option for name, option in zip(names, lower, strict=True) if name] or [""]
    lacks_only_index = not first and _distinct(options) == len(rest)
    is_gain = _distinct(names) > max(_distinct(upper), _distinct(options))
    return names if is_gain and not lacks_only_index else None


def _chance_of_data(pattern: Pattern, row: Row) -> float:
    """Roughly how often a row of data would be as unlike the rows below it as this one."""
    below = [each.cells for each in pattern.sample if each.at > row.at and each.cells != row.cells]
    chance, usual = 1.0, 0
    for column, cell in enumerate(row.cells):
        if not cell:
            continue
        uses = Counter(other[column] for other in below if other[column])
        if cell in uses and len(uses) == 1:  # a tick box, which repeats its option's name
            continue
        if cell in uses or (column in pattern.valued and row.shapes[column] != "word"):
            if 5 * (usual := usual + 1) > row.filled:
                return 1.0
        elif _is_filler(cell):
            chance = 0.0
        elif column in pattern.valued:
            chance *= _WORD_AMONG_NUMBERS
        else:  # Good and Turing's chance of a new label
            chance *= (list(uses.values()).count(1) + 1) / (uses.total() + 1)
    return chance


def _is_filler(cell: str) -> bool:
    return cell.lower() in _FILLERS


def _distinct(cells: Sequence[str]) -> int:
    return len({*cells} - {""})
