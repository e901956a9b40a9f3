"""A column's reading as a model file holds it."""

import math
import re
from dataclasses import replace
from typing import Any

from riskpath._model.parts import require
from riskpath._table.readings.date_reading import ORDERS, DateReading, is_zone_name
from riskpath._table.readings.label_reading import LabelReading
from riskpath._table.readings.learning import Reading
from riskpath._table.readings.number_reading import NumberReading

_NONSENSE = "a column's reading makes no sense"


def reading_record(reading: Reading) -> dict[str, Any]:
    if isinstance(reading, LabelReading):
        return {
            "type": reading.kind,
            "labels": reading.labels.to_list(),
            "missing": reading.missing,
        }
    return {"type": reading.kind, **vars(reading)}


def restore_reading(record: dict[str, Any]) -> Reading:
    given: dict[str, Any] = {
        key: _texts(v) if isinstance(v, list) else v for key, v in record.items()
    }
    kind = given.pop("type")
    require(isinstance(given["missing"], tuple), _NONSENSE)
    if kind in ("category", "text"):
        labels = given["labels"]
        require(isinstance(labels, tuple) and len(set(labels)) == len(labels), _NONSENSE)
        return replace(LabelReading.of(labels, given["missing"]), kind=kind)
    if kind == "date":
        dates = DateReading(**given)
        require(dates.order in (None, *ORDERS) and dates.dotted_order in ORDERS, _NONSENSE)
        is_offset = re.fullmatch(r"[-+]\d\d:\d\d", dates.zone or "")
        require(dates.zone is None or is_offset or is_zone_name(dates.zone), "a zone is unknown")
        return dates
    numbers = NumberReading(**given)
    require(kind == "number" and isinstance(numbers.signs, tuple), _NONSENSE)
    require({numbers.decimal, numbers.thousands} <= {None, ".", ","}, _NONSENSE)
    require(numbers.percent in (None, "points", "fraction"), _NONSENSE)
    require(numbers.unit is None or (isinstance(numbers.unit, str) and numbers.unit), _NONSENSE)
    require(numbers.magnitude is None or math.fabs(numbers.magnitude) < 400, _NONSENSE)
    return numbers


def _texts(values: list[Any]) -> tuple[str, ...]:
    require(all(isinstance(value, str) for value in values), _NONSENSE)
    return tuple(values)
