"""Dividing rows into folds: shuffled, by group, forward in time, or both."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from riskpath._core.arrays import Bools, Floats, Ints
from riskpath._core.errors import RiskPathError
from riskpath._core.randomness import stream

Assumption: TypeAlias = Literal["independent rows", "independent groups", "time order"]

USUAL_FOLDS = 5
_FORWARD_SHARE = 0.5
_GROUP_FOLDS = 3
FEWEST_SPANS = 3
"""Forward in time: one to choose on, and two for a backtest."""


class Fold(NamedTuple):
    key: str
    train: Ints
    test: Ints


class Splitter(ABC):
    """Decides which rows a fit may learn from when it is scored on others."""

    assumes: ClassVar[Assumption]

    @property
    def is_forward(self) -> bool:
        """Whether a row may have no say at all in the prediction of an earlier one."""
        return self.assumes == "time order"

    @abstractmethod
    def folds(self, count: int, repeats: int, seed: int) -> list[Fold]:
        """Up to `count` for each repeat, which between them score a row at most once."""

    @abstractmethod
    def holdout(self, share: float, seed: int) -> list[Fold]:
        """One fold that scores this share of the rows, or several where groups require it."""

    @abstractmethod
    def averaging(self, count: int, repeats: int, rng: np.random.Generator) -> list[Fold]:
        """The folds that score, and stop, a mean of `count` × `repeats` models."""

    def stopping_rows(self, folds: list[Fold], rows: Ints) -> list[tuple[int, Ints | slice]]:
        """Which of the held-out `rows` may decide to stop growing the first so many folds."""
        return [(len(folds), slice(None))]


@dataclass(frozen=True, eq=False)
class Shuffled(Splitter):
    """Every fold gets its share of each stratum."""

    assumes: ClassVar[Assumption] = "independent rows"

    strata: Ints

    def folds(self, count: int, repeats: int, seed: int) -> list[Fold]:
        streams = [stream(seed, "folds", str(repeat)) for repeat in range(repeats)]
        return [fold for at, rng in enumerate(streams) for fold in self._dealt(count, at, rng)]

    def holdout(self, share: float, seed: int) -> list[Fold]:
        place = self._places(stream(seed, "holdout"))
        units = int(place.max()) + 1
        held = min(max(1, round(share * units)), units - 1)
        # Evenly spaced along the order, so that every class gives its share.
        return [_fold(f"holdout of {held}", (place + 1) * held // units > place * held // units)]

    def averaging(self, count: int, repeats: int, rng: np.random.Generator) -> list[Fold]:
        folds = [fold for repeat in range(repeats) for fold in self._dealt(count, repeat, rng)]
        # A lone row or group has to be both trained on and scored.
        return [fold if len(fold.train) else fold._replace(train=fold.test) for fold in folds]

    def _units(self) -> tuple[Ints, Ints]:
        """The first row of each unit that is dealt whole, and each row's unit."""
        rows = np.arange(len(self.strata))
        return rows, rows

    def _places(self, rng: np.random.Generator) -> Ints:
        """Each row's place in a shuffled deck of units that is sorted by stratum."""
        first_rows, unit_of = self._units()
        deck = rng.permutation(len(first_rows))
        deck = deck[np.argsort(self.strata[first_rows[deck]], kind="stable")]
        places = np.empty_like(deck)
        places[deck] = np.arange(len(deck))
        return places[unit_of]

    def _dealt(self, count: int, repeat: int, rng: np.random.Generator) -> list[Fold]:
        place = self._places(rng)
        count = min(count, int(place.max()) + 1)
        fold_of = place % count
        return [
            _fold(f"fold {at} of {count}, repeat {repeat}", fold_of == at) for at in range(count)
        ]


@dataclass(frozen=True, eq=False)
class ByGroup(Shuffled):
    """A group's rows stay together."""

    assumes = "independent groups"

    groups: Ints

    def _units(self) -> tuple[Ints, Ints]:
        return np.unique(self.groups, return_index=True, return_inverse=True)[1:]


@dataclass(frozen=True, eq=False)
class Forward(Splitter):
    """Spans of the later half of the rows, each scored by a fit on all the rows before it."""

    assumes = "time order"

    times: Floats
    """At least two distinct ones."""
    gap: float = field(default=0.0, kw_only=True)
    """A fit does without the rows that lie no further than this before its span."""

    def folds(self, count: int, repeats: int, seed: int) -> list[Fold]:
        return self._latest(_FORWARD_SHARE, count, seed)

    def holdout(self, share: float, seed: int) -> list[Fold]:
        return self._latest(share, 1, seed)

    def averaging(self, count: int, repeats: int, rng: np.random.Generator) -> list[Fold]:
        """The usual spans: shorter ones would have an unfair edge over other families'."""
        # Part of a table may be no longer than the gap.
        splitter = self if self.spans() else replace(self, gap=0.0)
        return splitter.folds(USUAL_FOLDS, 1, int(rng.integers(2**63)))

    def stopping_rows(self, folds: list[Fold], rows: Ints) -> list[tuple[int, Ints | slice]]:
        """A span's models are stopped by what is known when the next span starts."""
        stages: list[tuple[int, Ints | slice]] = []
        for count, fold in enumerate(folds, 1):
            later = self.times[self.times > self.times[fold.test].max()]
            is_known = self.known_at(later.min() if len(later) and count < len(folds) else np.inf)
            if len(places := np.flatnonzero(is_known[rows])):
                stages.append((count, places))
        return stages

    def known_at(self, time: float) -> Bools:
        """The rows whose targets have arrived before this time."""
        # Rounding in fractions of a day must not let in a row that lies just one gap back.
        slack = 4 * np.spacing(float(np.abs(self.times).max())) if self.gap else 0
        return self.times + self.gap + slack < time

    def spans(self, count: int = USUAL_FOLDS, share: float = _FORWARD_SHARE) -> list[Fold]:
        """The latest `share` of the rows, whatever their groups. One time is never split."""
        times, distinct = self.times, np.unique(self.times)
        places = len(times) * (1 - share * np.arange(count, 0, -1) / count)
        at = np.minimum(places.round().astype(int), len(times) - 1)
        starts = np.unique(np.maximum(np.sort(times)[at], distinct[1]))
        # A few times may hold most of the rows.
        lacking = max(min(count, FEWEST_SPANS) - len(starts), 0)
        starts = np.union1d(starts, np.setdiff1d(distinct[1:], starts)[::-1][:lacking])
        spans = (
            Fold(
                f"span {at} of {count}, in the last {share}",
                np.flatnonzero(self.known_at(start)),
                np.flatnonzero((times >= start) & (times < end)),
            )
            for at, (start, end) in enumerate(zip(starts, [*starts[1:], np.inf], strict=True))
        )
        return [span for span in spans if len(span.train)]

    def _latest(self, share: float, spans: int, seed: int) -> list[Fold]:
        if not (found := self.spans(spans, share)):
            raise RiskPathError("The gap leaves no earlier rows to fit on. Give a shorter one.")
        return found


@dataclass(frozen=True, eq=False)
class ForwardByGroup(Forward):
    """A fit also does without the groups that it is scored on."""

    groups: Ints

    def averaging(self, count: int, repeats: int, rng: np.random.Generator) -> list[Fold]:
        # Part of a table may hold a single group.
        splitter = self if np.ptp(self.groups) else Forward(self.times, gap=self.gap)
        return Forward.averaging(splitter, count, repeats, rng)

    def _latest(self, share: float, spans: int, seed: int) -> list[Fold]:
        whole = super()._latest(share, spans, seed)
        if not (folds := [part for span in whole for part in self._groups_apart(span, seed)]):
            raise RiskPathError(
                "No later row can be scored by a fit on earlier rows of other groups. "
                "Leave out the groups or the times."
            )
        return folds

    def _groups_apart(self, span: Fold, seed: int) -> list[Fold]:
        """Groups that last are scored a few at a time, which leaves most of the past to fit on."""
        groups, (key, past, later) = self.groups, span
        scored = stream(seed, "groups", key).permutation(np.unique(groups[later]))
        count = _GROUP_FOLDS if np.isin(groups[past], scored).mean() > 1 / _GROUP_FOLDS else 1
        folds = []
        for at in range(count):
            is_scored = np.isin(groups, scored[at::count])
            train, test = past[~is_scored[past]], later[is_scored[later]]
            if len(train) and len(test):
                folds.append(Fold(f"{key}, groups {at} of {count}", train, test))
        return folds


def _fold(key: str, is_test: Bools) -> Fold:
    return Fold(key, np.flatnonzero(~is_test), np.flatnonzero(is_test))
