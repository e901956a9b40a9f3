"""A short cut for one row that comes as a dict, as a service's requests do.

Reading a column has a fixed cost that only many rows repay. So cells that need no reading are
encoded at once: numbers within their limits, known categories and missing values. Every other
cell goes the usual way, and gets the usual notes.
"""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.dataset import UNSEEN_CATEGORY
from riskpath._core.table import EXACT_INTEGERS
from riskpath._model.encoding.encoder import Encoder, Feature
from riskpath._model.encoding.target import Target
from riskpath._table.cell_table import Cells
from riskpath._table.formats.frames import as_table
from riskpath._table.log import Log
from riskpath._table.readings.label_reading import LabelReading
from riskpath._table.readings.learning import Reading
from riskpath._table.readings.number_reading import NumberReading

_NUMBERS = {int, float, np.int32, np.int64, np.float32, np.float64}
_WORDS = {str, bool, np.str_, np.bool_}
_SINGLE_VALUES = _NUMBERS | _WORDS | {type(None), date, datetime}
# Larger numbers may be written with an exponent.
_LARGEST_LABEL = 10**9


class SingleRow:
    def __init__(self, encoder: Encoder, target: Target) -> None:
        self._encoder, self._target = encoder, target
        self._names = {feature.name for feature in encoder.features}
        self._is_usable = encoder.named and self._names <= encoder.readings.keys()
        self._short_cuts = [
            None
            if each.name in encoder.texts
            else _short_cut(each, encoder.readings.get(each.name))
            for each in encoder.features
        ]

    def encode(self, row: Any, log: Log) -> Floats | None:
        """As `Trained.features`. None unless it is one row that names the columns exactly."""
        row = row[0] if type(row) is list and len(row) == 1 else row
        if not (self._is_usable and isinstance(row, dict) and self._names <= row.keys()):
            return None
        if not all(type(name) is str and _is_single(cell) for name, cell in row.items()):
            return None
        encoder = self._encoder
        values: list[Any] = [
            short_cut and short_cut.encode(row[feature.name])
            for feature, short_cut in zip(encoder.features, self._short_cuts, strict=True)
        ]
        if None not in values:
            return np.array([values])

        rest = [at for at, value in enumerate(values) if value is None]
        features = tuple(encoder.features[at] for at in rest)
        cells = {each.name: row[each.name] for each in features}
        readings = {name: encoder.readings[name] for name in cells}
        others = replace(encoder, features=features, offered=tuple(cells), readings=readings)
        encoded = np.empty((1, encoder.width))
        encoded[0, : len(values)] = values
        places = [*rest, *range(len(values), encoder.width)]
        encoded[:, places] = others.encode_new(as_table(cells), self._target, log)
        log.require_well_read()
        return encoded


def _is_single(cell: Any) -> bool:
    return type(cell) in _SINGLE_VALUES or isinstance(cell, date)


class _Number:
    def __init__(self, limits: tuple[float, float] | None) -> None:
        low, high = limits or (-np.inf, np.inf)
        self._low, self._high = max(low, 1 - EXACT_INTEGERS), min(high, EXACT_INTEGERS - 1)

    def encode(self, cell: Any) -> float | None:
        if type(cell) not in _NUMBERS:
            return np.nan if cell is None else None
        value = cell if type(cell) is int else float(cell)
        return float(value) if self._low <= value <= self._high or value != value else None


class _Category:
    def __init__(self, feature: Feature, reading: LabelReading) -> None:
        """The codes are those that the usual way gives the training rows' labels."""
        labels = Cells(feature.name, reading.labels, np.arange(len(reading.labels)))
        pairs = zip(
            reading.labels, feature.encode(reading.read(labels, Log())).tolist(), strict=True
        )
        self._codes = {
            text: code for text, code in pairs if code > UNSEEN_CATEGORY and text.strip()
        }

    def encode(self, cell: Any) -> float | None:
        if type(cell) in _WORDS:
            return self._codes.get(str(cell))
        if cell is None or (type(cell) in _NUMBERS and cell != cell):
            return np.nan
        if type(cell) in _NUMBERS and -_LARGEST_LABEL < cell < _LARGEST_LABEL and cell == int(cell):
            return self._codes.get(str(int(cell)))
        return None


def _short_cut(feature: Feature, reading: Reading | None) -> _Number | _Category | None:
    if feature.kind != (reading and reading.kind):
        return None
    if isinstance(reading, NumberReading) and reading.keeps_stored_numbers:
        return _Number(feature.limits)
    if isinstance(reading, LabelReading) and feature.kind == "category":
        return _Category(feature, reading)
    return None
