"""An additive model's terms, with the names of their columns and cells."""

from dataclasses import dataclass

from riskpath._core.arrays import Floats


@dataclass(frozen=True, eq=False)
class NamedAxis:
    name: str
    labels: tuple[str, ...]
    """One for each cell. The last is for missing values."""
    edges: Floats | None
    """Between the cells of numbers; None for categories."""
    is_date: bool


@dataclass(frozen=True, eq=False)
class NamedTerm:
    name: str
    axes: tuple[NamedAxis, ...]
    values: Floats
    """(cells of each axis..., outputs)"""


@dataclass(frozen=True, eq=False)
class TermSum:
    total: str
    """What the terms add up to, in words."""
    unit: str
    """The same in a word or two, for a chart."""
    outputs: tuple[str, ...]
    """The classes, if each has a sum of its own."""
    intercepts: Floats
    terms: tuple[NamedTerm, ...]
