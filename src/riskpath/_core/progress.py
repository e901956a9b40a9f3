"""How a long job tells whoever waits for it how far it has come."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

_Step = TypeVar("_Step")

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)
"""Is told the share of the running job that is done."""


FITTING, SCORING = (0.0, 0.8), (0.8, 1.0)
"""Roughly, the shares at which each part of a job begins and ends."""


def reporting(steps: Sequence[_Step], part: tuple[float, float] = FITTING) -> Iterator[_Step]:
    """The steps of a part's main loop, each reported as it begins."""
    tell, (start, stop) = listener.get(), part
    for done, step in enumerate(steps):
        if tell is not None:
            tell(start + (stop - start) * done / len(steps))
        yield step
