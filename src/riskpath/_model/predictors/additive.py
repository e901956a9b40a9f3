"""An additive predictor: a constant, plus one table for each of some columns and pairs."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.links import Link
from riskpath._model.parts import Part, checked_outputs, require, require_array, require_part

MISSING_CELL, OTHER_CELL, FIRST_CATEGORY_CELL = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Axis(Part):
    """Sorts one column's values into cells. Cell 0 is for missing values.

    A number's cell is 1 plus the number of edges below it. A category's is 2 plus its code, or 1
    if it is unseen or its code is not below `categories`.
    """

    kind = "axis"

    column: int
    edges: Floats
    """Rising; empty for categories."""
    categories: int
    """How many of the commonest have a cell of their own; 0 for a number."""

    @property
    def size(self) -> int:
        return 2 + len(self.edges) + self.categories

    def cells(self, features: Floats) -> Ints:
        values = features[:, self.column]
        if self.categories:
            is_own = (values >= 0) & (values < self.categories)
            cells = np.where(is_own, values + FIRST_CATEGORY_CELL, OTHER_CELL).astype(np.int64)
        else:
            cells = 1 + np.searchsorted(self.edges, values)
        cells[np.isnan(values)] = MISSING_CELL
        return cells

    def check(self, columns: int, classes: int) -> None:
        require(type(self.column) is int and 0 <= self.column < columns, "a column is unknown")
        require(type(self.categories) is int and self.categories >= 0, "a count is out of range")
        require_array("edges", self.edges, np.float64, 0 if self.categories else None)
        require((np.diff(self.edges) > 0).all(), "the edges do not rise")


@dataclass(frozen=True, eq=False)
class Term(Part):
    """A table over the cells of one column, or of two."""

    kind = "term"

    axes: tuple[Axis, ...]
    values: Floats
    """(cells of each axis..., outputs)"""

    def at(self, features: Floats) -> Floats:
        """(rows, outputs)"""
        return self.values[tuple(axis.cells(features) for axis in self.axes)]

    def check(self, columns: int, classes: int) -> None:
        require(isinstance(self.axes, tuple) and len(self.axes) in (1, 2), "a term has no axes")
        for axis in self.axes:
            require_part(axis, Axis, columns, classes)
        require_array("values", self.values, np.float64, *(axis.size for axis in self.axes), None)


@dataclass(frozen=True, eq=False)
class AdditivePredictor(Part):
    kind = "additive"

    terms: tuple[Term, ...]
    """The most influential first. Each averages about 0 over the training rows."""
    intercepts: Floats
    link: Link

    def raw(self, features: Floats) -> Floats:
        out = np.tile(self.intercepts, (len(features), 1))
        for term in self.terms:
            out += term.at(features)
        return out

    def check(self, columns: int, classes: int) -> None:
        outputs = checked_outputs(self.link, classes)
        require_array("intercepts", self.intercepts, np.float64, outputs)
        require(isinstance(self.terms, tuple), "the terms are not a list")
        for term in self.terms:
            require_part(term, Term, columns, classes)
            require(term.values.shape[-1] == outputs, "a term has the wrong shape")
