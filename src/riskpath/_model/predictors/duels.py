"""Many classes, decided by a kernel machine for each pair of them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.links import Link
from riskpath._model.parts import Basis, Part, require, require_array, require_part, require_within
from riskpath._numerics.jit import for_steps, kernel


@dataclass(frozen=True, eq=False)
class DuelPredictor(Part):
    """A class scores the duels that it wins; their margins only break ties."""

    kind = "duels"

    basis: Basis
    """Its centres are sorted by class."""
    starts: Ints
    """Where each class's centres start, and where the last one's end."""
    weights: Floats
    """(classes, centres): how much a centre speaks for its own class against each other one."""
    intercepts: Floats
    """(classes, classes): the head start of one class against another."""

    @property
    def link(self) -> Link:
        return "softmax"

    def raw(self, features: Floats) -> Floats:
        weights, intercepts = self.weights[None], self.intercepts[None]
        out = np.empty((len(features), len(self.weights)))
        for rows, design in self.basis.blocks(features):
            out[rows] = duel_scores(design, self.starts, weights, intercepts)[0]
        return out

    def check(self, columns: int, classes: int) -> None:
        require_part(self.basis, Basis, columns, classes)
        require(classes > 2, "duels do not suit the task")
        require_array("starts", self.starts, np.int64, classes + 1)
        require_within("starts", self.starts, 0, self.basis.width + 1)
        require_array("weights", self.weights, np.float64, classes, self.basis.width)
        require_array("intercepts", self.intercepts, np.float64, classes, classes)


def duel_scores(design: Floats, starts: Ints, weights: Floats, intercepts: Floats) -> Floats:
    """(levels, rows, classes), for weights and intercepts that have a first axis of levels."""
    levels, classes, _ = weights.shape
    flat = weights.reshape(levels * classes, -1)
    support = np.empty((classes, len(flat), len(design)), design.dtype)
    for own, (start, end) in enumerate(pairwise(starts)):
        np.matmul(flat[:, start:end], design[:, start:end].T, out=support[own])
    wins, totals = np.zeros((2, levels, classes, len(design)))
    for_steps(_hold_duels, 2 * support.size)(support, intercepts, wins, totals)
    return ranked_by_duels(wins, totals).transpose(0, 2, 1)


def ranked_by_duels(wins: Floats, totals: Floats) -> Floats:
    """A class's score, from the duels that it wins and the total of its margins."""
    return wins + totals / (3 * (np.abs(totals) + 1))


@kernel
def _hold_duels(support: Floats, intercepts: Floats, wins: Floats, totals: Floats) -> None:
    levels, classes, rows = wins.shape
    for level in range(levels):
        for own in range(classes):
            won, total = wins[level, own], totals[level, own]
            for other in range(classes):
                ours = support[own, level * classes + other]
                theirs, lead = support[other, level * classes + own], intercepts[level, own, other]
                for row in range(rows):
                    margin = ours[row] - theirs[row] + lead
                    won[row] += margin > 0
                    total[row] += margin
