"""The pieces of a predictor that can be saved, and the checks that make a loaded one safe.

Compiled kernels do not check their indices, so every part must refuse arrays that disagree.
A part's kind and field names are its format in the model file.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from riskpath._core.arrays import Array, Floats
from riskpath._core.errors import RiskPathError
from riskpath._core.links import Link, output_count
from riskpath._model.expression import Expression

_CELLS_AT_ONCE = 1 << 20


class InconsistentError(Exception):
    """A model file's contents contradict each other."""


@dataclass(frozen=True, eq=False)
class Part(ABC):
    kind: ClassVar[str]
    holds_training_rows: ClassVar[bool] = False
    foreign: ClassVar[str | None] = None
    """Somebody else's code in this part, which no model file can hold."""

    @abstractmethod
    def check(self, columns: int, classes: int) -> None:
        """Raise InconsistentError unless the part fits a model of this shape."""

    def exported(self, features: Expression) -> Expression:
        """What the part makes of some rows, written down for an export."""
        what = self.foreign or f"a part of the kind {self.kind!r}"
        raise RiskPathError(
            f"This model holds {what}, which cannot be exported. Select with other families."
        )

    def walk(self) -> Iterator["Part"]:
        """This part and every part inside it."""
        yield self
        for inner in self.inner_parts():
            yield from inner.walk()

    def inner_parts(self) -> Iterator["Part"]:
        for field in fields(self):
            value = getattr(self, field.name)
            for inner in value if isinstance(value, tuple) else [value]:
                if isinstance(inner, Part):
                    yield inner

    def flatten(self, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
        """The part as JSON values. Its arrays are added to `arrays` and referred to by name."""
        record: dict[str, Any] = {"kind": self.kind}
        for field in fields(self):
            value, name = getattr(self, field.name), f"{prefix}.{field.name}"
            if isinstance(value, Part):
                value = value.flatten(name, arrays)
            elif isinstance(value, np.ndarray):
                arrays[name], value = value, {"array": name}
            elif isinstance(value, tuple):
                value = [part.flatten(f"{name}.{at}", arrays) for at, part in enumerate(value)]
            elif self.foreign and not isinstance(value, str | int | float):
                value = type(value).__qualname__
            record[field.name] = value
        return record


@dataclass(frozen=True, eq=False)
class Basis(Part):
    """Turns a row into the numbers that a predictor weighs."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def transform(self, features: Floats) -> Floats:
        """(rows, width)"""

    def blocks(
        self, features: Floats, cells: int = _CELLS_AT_ONCE
    ) -> Iterator[tuple[slice, Floats]]:
        """The transformed rows, a few at a time."""
        step = rows_at_once(self.width, cells)
        for rows in (slice(start, start + step) for start in range(0, len(features), step)):
            yield rows, self.transform(features[rows])


def rows_at_once(width: int, cells: int = _CELLS_AT_ONCE) -> int:
    return max(64, cells // width)


def require(condition: object, what: str) -> None:
    if not condition:
        raise InconsistentError(what)


def require_part(part: object, kind: Any, columns: int, classes: int) -> None:
    if not (isinstance(part, Part) and isinstance(part, kind)):
        raise InconsistentError("a part is in the wrong place")
    part.check(columns, classes)


def require_predictor(part: object, columns: int, classes: int) -> None:
    if not (isinstance(part, Part) and hasattr(part, "raw")):
        raise InconsistentError("a predictor has the wrong type")
    part.check(columns, classes)


def require_array(
    what: str, array: object, dtype: DTypeLike, *shape: int | None, finite: bool = True
) -> None:
    """None in `shape` allows any length."""
    if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != len(shape):
        raise InconsistentError(f"{what} has the wrong type")
    fits = all(wanted in (None, got) for wanted, got in zip(shape, array.shape, strict=True))
    require(fits, f"{what} has the wrong shape")
    require(not finite or np.isfinite(array).all(), f"{what} is not finite")


def require_within(what: str, array: Array, low: float | Array, high: float | Array) -> None:
    """low ≤ array < high"""
    require(((array >= low) & (array < high)).all(), f"{what} is out of range")


def checked_outputs(link: Link, classes: int) -> int:
    """How many raw outputs the link needs, if it suits the classes."""
    suitable = {0: ["identity", "log"], 2: ["logistic", "softmax", "shares"]}
    require(link in suitable.get(classes, ["softmax", "shares"]), "the link does not suit the task")
    return output_count(link, classes)
