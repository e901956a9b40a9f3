"""Numbers such as −999 that were typed where a value was missing."""

import re
from collections.abc import Iterable

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.notes import Note
from riskpath._core.table import Column
from riskpath._core.text import counted, quoted

_FEWEST_ROWS = 3
# Surveys keep several codes at one end, as 997 for "refused" and 998 for "don't know".
_MOST_CODES = 3
_LOW_CODE = re.compile(r"-\d+|-9+\.9+")
# Nines, repeated digits, and the largest integers of 8, 16 and 32 bits.
_HIGH_CODE = re.compile(r"9+[6-9]|99+\.9+|77+|88+|255|32767|65535|2147483647|4294967295")


def sentinel_notes(columns: Iterable[Column], rows: Ints | slice) -> list[Note]:
    notes = []
    for column in columns:
        if column.kind == "number":
            values = column.take(rows).present()
            if codes := _sentinels(values):
                notes.append(_note(column.name, values, codes))
    return notes


def _note(name: str, values: Floats, codes: list[float]) -> Note:
    is_code = np.isin(values, codes)
    low, high = values[~is_code].min(), values[~is_code].max()
    flags = " ".join(f"--missing={_spelt(code)}" for code in codes)
    return Note(
        "stand-in",
        f"Column {quoted(name)} holds {' or '.join(map(_spelt, codes))} in "
        f"{counted(int(is_code.sum()), 'training row')}, far from its other values ({low:g} to "
        f"{high:g}). If that stands for a missing value, pass {flags} (in Python, make it NaN).",
        name,
    )


def _sentinels(values: Floats) -> list[float]:
    """Values that look like codes, recur, and lie well apart at either end of the column."""
    if not len(values) or not (
        _LOW_CODE.fullmatch(_spelt(values.min())) or _HIGH_CODE.fullmatch(_spelt(values.max()))
    ):
        return []
    distinct, counts = np.unique(values, return_counts=True)
    lows = [k for k in _runs_of_codes(distinct, counts, _LOW_CODE) if _lie_below(distinct, k)]
    low = max(lows, default=0)
    codes, distinct, counts = distinct[:low].tolist(), distinct[low:], counts[low:]
    highs = [
        k
        for k in _runs_of_codes(distinct[::-1], counts[::-1], _HIGH_CODE)
        if _lie_above(distinct, k) and not _are_rare_amounts(distinct[:-k], counts[:-k])
    ]
    return codes + distinct[len(distinct) - max(highs, default=0) :].tolist()


def _runs_of_codes(distinct: Floats, counts: Ints, spelling: re.Pattern[str]) -> Iterable[int]:
    """Each k for which the first k values could be codes, leaving two values or more."""
    for k in range(1, min(_MOST_CODES, len(distinct) - 2) + 1):
        if not spelling.fullmatch(_spelt(distinct[k - 1])):
            return
        if counts[:k].max() >= _FEWEST_ROWS:
            yield k


def _lie_below(distinct: Floats, k: int) -> bool:
    rest = distinct[k:]
    gap = rest[0] - distinct[k - 1]
    if rest[0] < 0:
        return bool(gap > max(np.ptp(rest), 4 * np.median(np.diff(rest))))
    # Where nothing else is negative, it is enough to be out of step: −1, 0, 1, 2 is a scale.
    return bool(gap > 4 * np.median(np.diff(rest)))


def _lie_above(distinct: Floats, k: int) -> bool:
    rest = distinct[:-k]
    return bool(distinct[-k] - rest[-1] > max(2 * np.ptp(rest), 4 * np.median(np.diff(rest))))


def _are_rare_amounts(distinct: Floats, counts: Ints) -> bool:
    """Gains or claims: mostly zero, and so long-tailed that 99999 may well be a capped amount."""
    return bool(distinct[0] == 0 and counts[0] > 0.8 * counts.sum() and distinct[-1] >= 1000)


def _spelt(value: float) -> str:
    return f"{value:.15g}"
