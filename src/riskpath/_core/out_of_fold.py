"""The record of out-of-fold predictions, which is all that later steps know of a search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.links import Link, decide
from riskpath._core.weights import weighted


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Training rows, each with the raw outputs of a fit that did not see it."""

    rows: Ints
    """Where the folds were repeated, a row occurs once for each repeat."""
    raw: Floats
    """(rows, outputs), or (levels, rows, outputs) for a whole path."""
    link: Link
    targets: Array
    weights: Floats | None

    @classmethod
    def of(cls, data: Dataset, rows: Ints, raw: Floats, link: Link) -> "OutOfFold":
        return cls(rows, raw, link, data.targets[rows], data.weights_of(rows))

    @classmethod
    def joined(cls, folds: Sequence["OutOfFold"]) -> "OutOfFold":
        weights = None
        if any(fold.weights is not None for fold in folds):
            weights = np.concatenate([weighted(np.ones(len(f)), f.weights) for f in folds])
        return cls(
            np.concatenate([fold.rows for fold in folds]),
            np.concatenate([fold.raw for fold in folds], axis=-2),
            folds[0].link,
            np.concatenate([fold.targets for fold in folds]),
            weights,
        )

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, level: int) -> "OutOfFold":
        return replace(self, raw=self.raw[level])

    def take(self, places: Array) -> "OutOfFold":
        weights = None if self.weights is None else self.weights[places]
        rows, raw = self.rows[places], self.raw[..., places, :]
        return OutOfFold(rows, raw, self.link, self.targets[places], weights)

    def unlinked(self) -> "OutOfFold":
        """With values in place of a log link's outputs."""
        if self.link != "log":
            return self
        return replace(self, raw=decide(self.raw, self.link)[..., None], link="identity")

    def once(self) -> "OutOfFold":
        """Each row's first prediction, in order. A mean over repeats would flatter a single fit."""
        return self.take(np.unique(self.rows, return_index=True)[1])
