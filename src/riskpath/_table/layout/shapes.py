"""A quick look at one cell: enough to find the separator and the header, not to read values."""

import re
from typing import Literal, TypeAlias

from riskpath._table.readings import markers
from riskpath._table.readings.date_reading import MONTH
from riskpath._table.readings.number_reading import CURRENCY

Shape: TypeAlias = Literal["empty", "marker", "number", "date", "word"]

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
    if not cell:
        return "empty"
    if len(cell) > _LONGEST_VALUE:
        return "word"
    if _NUMBER.fullmatch(cell):
        return "number"
    if cell.lower() in markers.AMONG_VALUES:
        return "marker"
    return "date" if _DATE.fullmatch(cell) else "word"


def is_value(cell: str) -> bool:
    return shape_of(cell) in ("number", "date")
