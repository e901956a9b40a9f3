"""Derived features: numbers, arithmetic on pairs of them, and statistics of categories."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.links import Link
from riskpath._core.path import Predictor
from riskpath._core.table import LARGEST_NUMBER
from riskpath._model.expression import Expression, beside
from riskpath._model.parts import (
    Basis,
    Part,
    require,
    require_array,
    require_part,
    require_predictor,
    require_within,
)

_MISSING, _MIXER = -2, np.uint64(0x9E3779B97F4A7C15)


def cell_keys(features: Floats, columns: Ints) -> Array:
    """A 32-bit hash of each row's categories in these columns. Rare collisions only merge cells."""
    keys = np.zeros(len(features), np.uint64)
    for column in columns:
        codes = np.fmax(np.minimum(features[:, column], 2**31), _MISSING) - _MISSING
        keys = (keys ^ (keys >> np.uint64(29))) + codes.astype(np.uint64)
        keys *= _MIXER
    return (keys >> np.uint64(32)).astype(np.uint32)


@dataclass(frozen=True, eq=False)
class Lookup(Part):
    """Numbers for each cell: a category, or a combination of several columns' categories."""

    kind = "lookup"

    columns: Ints
    keys: Array
    """Of the cells that training saw, in order."""
    values: Array
    """(statistics, cells), float16. A cell that training never saw gets zeros."""

    def read(self, features: Floats) -> Array:
        keys = cell_keys(features, self.columns)
        places = np.searchsorted(self.keys[:-1], keys)
        return self.values.take(places, axis=1).astype(np.float64) * (self.keys[places] == keys)

    def check(self, columns: int, classes: int) -> None:
        require_array("columns", self.columns, np.int64, None)
        require_within("columns", self.columns, 0, columns)
        require_array("keys", self.keys, np.uint32, None)
        require(len(self.keys) and (self.keys[1:] > self.keys[:-1]).all(), "keys are out of order")
        require_array("values", self.values, np.float16, None, len(self.keys))


def _exported_lookups(lookups: tuple[Lookup, ...], features: Expression) -> Expression:
    """All in one go. A lookup of fewer columns starts with codes of 0, which leave its key at 0."""
    codes = (features.filled(_MISSING) - _MISSING).at_least(0)
    codes = beside([codes, features.take([0]).each("Fixed", 0)]).cast(np.uint64)
    most = max(len(each.columns) for each in lookups)
    columns = [[features.width] * (most - len(each.columns)) + [*each.columns] for each in lookups]

    def shifted(keys: Expression, bits: int) -> Expression:
        return keys.each("BitShift", np.array(bits, np.uint64), direction="RIGHT")

    first, *rest = map(codes.take, np.transpose(columns))
    keys = first * np.array(_MIXER)
    for following in rest:
        keys = (keys.each("BitwiseXor", shifted(keys, 29)) + following) * np.array(_MIXER)
    owners = np.arange(len(lookups)) << 32
    known = np.concatenate([each.keys + owner for each, owner in zip(lookups, owners, strict=True)])
    places = (shifted(keys, 32).cast(np.int64) + owners).each(
        "LabelEncoder", keys_tensor=known, values_tensor=np.arange(len(known)), default_int64=-1
    )
    counts = np.array([len(each.values) for each in lookups])
    tables = [
        np.pad(each.values, [(0, counts.max() - len(each.values)), (0, 0)]) for each in lookups
    ]
    table = np.hstack([*tables, np.zeros((counts.max(), 1))]).T  # an unknown cell reads the last
    is_used = np.arange(counts.max()) < counts[:, None]
    return places.picked(table).reshape(is_used.size).take(np.flatnonzero(is_used))


@dataclass(frozen=True, eq=False)
class DerivedFeatures(Basis):
    """Columns as they are, then ratios, then differences, then lookups. NaN stays NaN."""

    kind = "enrichment"

    kept: Ints
    ratios: Ints
    """(pairs, 2): the first column over the second."""
    differences: Ints
    """(pairs, 2): the first column less a multiple of the second."""
    multiples: Floats
    lookups: tuple[Lookup, ...]

    @property
    def width(self) -> int:
        looked_up = sum(len(each.values) for each in self.lookups)
        return len(self.kept) + len(self.ratios) + len(self.differences) + looked_up

    def transform(self, features: Floats) -> Floats:
        return np.ascontiguousarray(self.by_column(features).T)

    def by_column(self, features: Floats) -> Floats:
        """(width, rows)"""
        return np.vstack([*self.numbers(features), *(each.read(features) for each in self.lookups)])

    def numbers(self, features: Floats) -> Iterator[Floats]:
        """The part of `by_column` that needs no lookup."""
        columns, (first, second) = features.T, self.differences.T
        yield columns[self.kept]
        with np.errstate(all="ignore"):
            ratios = columns[self.ratios[:, 0]] / columns[self.ratios[:, 1]]
            differences = columns[first] - self.multiples[:, None] * columns[second]
        yield from (each.clip(-LARGEST_NUMBER, LARGEST_NUMBER) for each in (ratios, differences))

    def exported(self, features: Expression) -> Expression:
        first, second = map(features.take, self.ratios.T)
        ratios = first / second
        first, second = map(features.take, self.differences.T)
        pairs = beside([ratios, first - second * self.multiples]).within(LARGEST_NUMBER)
        looked_up = [_exported_lookups(self.lookups, features)] if self.lookups else []
        return beside([features.take(self.kept), pairs, *looked_up])

    def check(self, columns: int, classes: int) -> None:
        require_array("kept", self.kept, np.int64, None)
        require_array("ratios", self.ratios, np.int64, None, 2)
        require_array("differences", self.differences, np.int64, None, 2)
        for sources in (self.kept, self.ratios, self.differences):
            require_within("a column", sources, 0, columns)
        require_array("multiples", self.multiples, np.float64, len(self.differences))
        require(isinstance(self.lookups, tuple), "the lookups have the wrong type")
        for lookup in self.lookups:
            require_part(lookup, Lookup, columns, classes)
        require(self.width, "the basis is empty")


@dataclass(frozen=True, eq=False)
class OnDerivedFeatures(Part):
    """A predictor that reads derived features in place of the table's columns."""

    kind = "enriched"

    inputs: DerivedFeatures
    inner: Part

    @property
    def link(self) -> Link:
        return cast(Predictor, self.inner).link

    def raw(self, features: Floats) -> Floats:
        inner = cast(Predictor, self.inner)
        blocks = [inner.raw(design) for _, design in self.inputs.blocks(features)]
        return np.concatenate(blocks) if blocks else inner.raw(np.empty((0, self.inputs.width)))

    def exported(self, features: Expression) -> Expression:
        return self.inner.exported(self.inputs.exported(features))

    def check(self, columns: int, classes: int) -> None:
        require_part(self.inputs, DerivedFeatures, columns, classes)
        require_predictor(self.inner, self.inputs.width, classes)
