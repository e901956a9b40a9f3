"""The contract between families and everything that uses them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, TypeAlias

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.capacity import Capacity
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.links import Link, decide
from riskpath._core.metric import Metric
from riskpath._core.notes import Note
from riskpath._core.progress import SCORING, reporting
from riskpath._core.tally import Tally

# What a family may offer besides the fields of Capacity: predictions for each training row
# that did not use that row, with no refit.
LEFT_OUT = "left_out"
# Or that those predictions did not use the row's group either.
GROUP_LEFT_OUT = "group_left_out"
# Or an approximation to such predictions, which costs about as much as a fit.
CAVITY = "cavity"
# Or that its fits are so quick, and so unsteady, that repeating the folds pays.
REPEATABLE = "repeatable"

Effort: TypeAlias = Literal["quick", "normal", "thorough"]


class Predictor(Protocol):
    """One fitted level."""

    @property
    def link(self) -> Link: ...

    def raw(self, features: Floats) -> Floats:
        """(rows, outputs). Further columns may follow those that it was fitted on."""


@dataclass(frozen=True, eq=False)
class Cavity:
    """Heuristic: what the curvature around one level's fit says of the fits near it."""

    raw: Floats
    """(rows, outputs): for each training row, about what a fit without that row would say."""
    free_energy: float | None = None
    """Minus the log of the marginal likelihood, up to a constant that the levels share."""


class Path(ABC):
    """Every level of a family, fitted on the same rows."""

    levels: Array
    link: Link
    outputs: int
    block_cells = 1 << 21
    """How many raw outputs to hold at once."""

    @abstractmethod
    def raw(self, features: Floats) -> Floats:
        """(levels, rows, outputs)"""

    @abstractmethod
    def predictor(self, index: int) -> Predictor: ...

    @abstractmethod
    def params(self, index: int) -> dict[str, Any]:
        """What a user should know about one level, as plain JSON values."""

    def predict(self, features: Floats) -> Array:
        """(levels, rows) of values or class codes."""
        return decide(self.raw(features), self.link)

    def tally(self, data: Dataset, loss: Metric) -> Tally:
        """For plain losses on unweighted rows only, as are `probe` and `own_tallies`."""
        return self.tally_raw(data, loss)

    def probe(self, data: Dataset, loss: Metric) -> tuple[Tally, Any]:
        """The tally of held-out rows, and whatever would spare `raw_at` from repeating the work."""
        return self.tally(data, loss), None

    def raw_at(self, features: Floats, index: int, remembered: Any) -> Floats:
        """One level's raw outputs for the rows that `probe` was given."""
        return self.predictor(index).raw(features)

    def capacity(self, data: Dataset) -> Capacity:
        """`data` holds the rows that the path was fitted on, here and in the methods below."""
        return Capacity()

    def own_tallies(
        self, data: Dataset, loss: Metric, leave_out: bool
    ) -> tuple[Tally, Tally | None]:
        """The training loss and, if asked for, the loss with each row left out."""
        if not leave_out:
            return self.tally(data, loss), None
        return self.tally(data, loss), self.tally_raw(data, loss, left_out=True)

    def tally_raw(self, data: Dataset, loss: Metric, *, left_out: bool = False) -> Tally:
        """By way of the raw outputs, which serves weighted rows too."""

        def tally(rows: slice) -> Tally:
            raw = self.left_out(data, rows) if left_out else self.raw(data.features[rows])
            return loss.tally_scores(raw, self.link, data.targets[rows], data.weights_of(rows))

        return self._sum_blocks(data, tally)

    def left_out(self, data: Dataset, rows: slice, levels: slice = slice(None)) -> Floats:
        """Like `raw` for training rows, each left out; for families that offer LEFT_OUT."""
        raise NotImplementedError

    def cavities(self, data: Dataset, levels: slice = slice(None)) -> Iterator[Cavity]:
        """One for each of these levels; for families that offer CAVITY."""
        raise NotImplementedError

    def notes(self, index: int) -> list[Note]:
        """What went less than well in fitting one level."""
        return []

    def blocks(self, rows: int) -> list[slice]:
        """So many rows, in parts whose raw outputs are not too many to hold."""
        step = max(64, self.block_cells // (len(self.levels) * self.outputs))
        return [slice(start, start + step) for start in range(0, rows, step)]

    def _tally_blocks(
        self, data: Dataset, loss: Metric, predict: Callable[[slice], Array]
    ) -> Tally:
        return self._sum_blocks(data, lambda rows: loss.tally(predict(rows), data.targets[rows]))

    def _sum_blocks(self, data: Dataset, tally: Callable[[slice], Tally]) -> Tally:
        first, *rest = map(tally, reporting(self.blocks(data.rows), SCORING))
        return sum(rest, first)


@dataclass(frozen=True)
class Fit:
    """One request to fit a path."""

    data: Dataset
    rows: Ints | None
    """The rows of `data` to fit on; None for all."""
    levels: Array
    prepared: Any
    """What the family's `_prepare` made of `data`."""
    rng: np.random.Generator
    held_out: Ints | None = None
    """The rows of `data` that the path's `probe` will be given, if that is known."""
    most_left_out: float = 0.0
    """The largest share of the rows that any fold with the same `prepared` does without."""

    def training(self) -> Dataset:
        return self.data.take(self.rows).reweighted()

    def row_counts(self) -> Floats:
        """How many times each row of `data` is to be fitted on."""
        if self.rows is None:
            return np.ones(self.data.rows)
        return np.bincount(self.rows, minlength=self.data.rows).astype(float)


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    """Settings for a nested class of models. The hooks are private: they may change."""

    name: ClassVar[str]
    _level_name: ClassVar[str]
    _is_costly: ClassVar[bool] = False
    """Whether on a large table it should first prove its worth on a sample."""
    _is_readable: ClassVar[bool] = False
    """Whether people can follow its models, which a blend must then beat by a margin."""
    _reads_text: ClassVar[bool] = False
    _holds_rows: ClassVar[bool] = False
    """Whether its models contain training rows, or may."""

    levels: Sequence[float] | None = None

    @abstractmethod
    def _plan(self, shape: Shape) -> Array:
        """The levels, from simple to complex."""

    @abstractmethod
    def _fit(self, fit: Fit) -> Path: ...

    def _offers(self, shape: Shape) -> set[str]:
        """The fields of Capacity that its paths fill, and any of the traits named above."""
        return set()

    def _capacity(self, path: Path, data: Dataset) -> Capacity:
        """Of a path that was fitted on all of `data`."""
        return path.capacity(data)

    def _obstacle(self, shape: Shape) -> str | None:
        """Why the family cannot run on this table or machine."""
        return None

    def _reluctance(self, shape: Shape) -> str | None:
        """Why the family should run on this table only if the user names it."""
        return None

    def _takes_weights(self) -> bool:
        """Whether its fits heed the rows' weights."""
        return False

    def _foreign(self) -> str | None:
        """Somebody else's code in its models, which keeps them from being saved."""
        return None

    def _variants(self, shape: Shape, effort: Effort = "normal") -> Mapping[str, "Family"]:
        """The paths to fit, each under the settings that tell it apart, such as "gamma=0.1"."""
        return {"": self}

    def _seen(self, data: Dataset) -> Dataset:
        """The part of the data that its fits and paths are given."""
        return data if self._reads_text else data.without_texts

    def _prepare(self, data: Dataset) -> Any:
        """Work shared by all fits. It may read no targets."""
        return None

    def _is_richest(self, level: float, shape: Shape) -> bool:
        """Whether no level could be more complex than this one."""
        return False
