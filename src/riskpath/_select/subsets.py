"""Nested subsets of training rows, and the rows that each is scored on."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Ints
from riskpath._core.dataset import Dataset
from riskpath._core.randomness import stream

# Doublings below the second size, which is about half the rows.
_STEPS = (0, 0.5, 1, 2, 3)
_FEWEST_ROWS = 12
_FOLDS = 4
# Past this many rows, scoring half of them is enough.
_MANY_ROWS = 12_000


@dataclass(frozen=True, eq=False)
class SubsetFit:
    """One fit, and the folds that it is scored on."""

    train: Ints
    tests: list[Ints]


@dataclass(frozen=True, eq=False)
class _Deck:
    order: Ints
    ends: Ints
    """Where a subset, which is the first so many rows, may end."""

    def subset(self, share: float) -> Ints:
        return self.order[: self.ends[np.searchsorted(self.ends, share * len(self.order))]]


def trials_by_size(data: Dataset, seed: int) -> dict[int, list[SubsetFit]]:
    """The fits at each size, the largest first. Every size scores the same folds in one order.

    The largest needs a fit for each fold. At the others, one fit serves two folds.
    """
    folds = _folds(data, seed)
    largest = [SubsetFit(train, [test]) for train, test in folds]
    pairs = [folds[at : at + 2] for at in range(0, len(folds), 2)]
    decks = [
        _deck(data, np.intersect1d(pair[0][0], pair[-1][0]), stream(seed, "subsets", str(at)))
        for at, pair in enumerate(pairs)
    ]
    sizes = {_size(largest): largest}
    for step in _STEPS if all(len(deck.order) for deck in decks) else ():
        trials = [
            SubsetFit(deck.subset(2**-step), [test for _, test in pair])
            for deck, pair in zip(decks, pairs, strict=True)
        ]
        if all(_is_enough(data, trial.train) for trial in trials):
            sizes[_size(trials)] = trials
    return dict(sorted(sizes.items(), reverse=True))


def some_rows(data: Dataset, share: float, seed: int) -> Ints:
    return _deck(data, np.arange(data.rows), stream(seed, "some rows")).subset(share)


def _folds(data: Dataset, seed: int) -> list[tuple[Ints, Ints]]:
    """(train, test)"""
    splitter = data.splitter
    if splitter.is_forward:  # the same past for each, and a different part of the latest rows
        spans = splitter.holdout(1 / _FOLDS, seed)
        parts = _FOLDS if len(spans) == 1 else 2  # groups may have split them already
        folds = [
            (past, latest[at::parts])
            for _, past, latest in spans
            for at in range(min(parts, len(latest)))
        ]
    else:
        folds = [(fold.train, fold.test) for fold in splitter.folds(_FOLDS, 1, seed)]
    return folds[:2] if data.rows > _MANY_ROWS else folds


def _deck(data: Dataset, rows: Ints, rng: np.random.Generator) -> _Deck:
    """Subsets hold whole groups, or else each class in its share."""
    rows = rng.permutation(rows)
    places = np.arange(len(rows), dtype=float)
    if data.groups is not None:
        places = rng.permutation(int(data.groups.max()) + 1)[data.groups[rows]].astype(float)
    elif data.objective.classifies:
        codes = data.targets[rows]
        for code in range(data.classes):
            members = np.flatnonzero(codes == code)
            places[members] = (np.arange(len(members)) + rng.random()) / max(len(members), 1)
    order = np.argsort(places, kind="stable")
    return _Deck(rows[order], np.flatnonzero(np.diff(places[order], append=np.inf)) + 1)


def _size(trials: list[SubsetFit]) -> int:
    return round(float(np.mean([len(trial.train) for trial in trials])))


def _is_enough(data: Dataset, rows: Ints) -> bool:
    return len(rows) >= max(_FEWEST_ROWS, data.classes) and np.ptp(data.targets[rows]) > 0
