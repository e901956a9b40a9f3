"""How the whole search would have fared in the past. Every figure is an estimate."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

Time: TypeAlias = np.datetime64 | float


@dataclass(frozen=True)
class Span:
    """Rows that were predicted by a model chosen and fitted on earlier rows alone."""

    start: Time
    end: Time
    """The time of its last row."""
    rows: int
    loss: float | None
    """None where it is infinite or undefined, as AUC is for rows of one class."""
    baseline: float | None
    """The loss of the fixed answer that suited the rows just before the span."""


@dataclass(frozen=True)
class Ageing:
    """What it cost to go without retraining."""

    age: float
    """How much earlier the older models were fitted: in days, or in the units of a numeric time."""
    loss: float
    fresh_loss: float
    """On the same rows, of models that were fitted at the start of each span."""


@dataclass(frozen=True)
class History:
    """The mean target and the mean prediction, in short stretches of time."""

    of: int | None
    """For classes: the place of the one whose share and probability these are."""
    times: tuple[Time, ...]
    truth: tuple[float, ...]
    predicted: tuple[float | None, ...]
    """None before the first span."""
