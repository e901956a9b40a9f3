"""A column that all but gives the target away."""

from collections.abc import Sequence

import numpy as np

from riskpath._checks.ranks import middle_ranks, row_orders
from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.notes import Note
from riskpath._core.text import quoted

_MOST_ROWS = 4000
_COLUMNS_AT_ONCE = 256
_FEWEST_ROWS = 20
_FEWEST_DISAGREEMENTS = 12
# The share of the target's variation that a leak leaves unexplained: at most the first figure,
# or the second where no other column comes near, as honest strong columns come in company.
_LIMITS = {"classes": (0.03, 0.22), "numbers": (0.01, 0.05)}
_WEAK = 0.45


def leak_notes(data: Dataset, rows: Ints, names: Sequence[str]) -> list[Note]:
    """`rows` are in random order, with no two from one group or set of copies."""
    if len(names) < 2 or len(rows) < _FEWEST_ROWS:
        return []
    sample = data.take(rows[:_MOST_ROWS])
    left = _unexplained(sample.features, sample.targets, sample.classes)
    always, if_alone = _LIMITS["classes" if data.classes else "numbers"]
    stands_out = np.partition(left, 1)[1] >= min(_WEAK, 4 * left.min())

    def is_leak(at: int) -> bool:
        is_recoding = len(np.unique(sample.features[:, at])) <= data.classes + 1
        return bool(left[at] <= always or (stands_out and left[at] == left.min()) or is_recoding)

    suspects = [at for at in np.argsort(left, kind="stable").tolist() if left[at] <= if_alone]
    return [
        Note(
            "leak",
            f"Column {quoted(names[at])} all but gives the target away: alone, it explains about "
            f"{1 - left[at]:.0%} of it. If it is not known when a prediction is needed, every "
            f"figure here is too good: leave it out (--drop {quoted(names[at])}).",
            names[at],
        )
        for at in filter(is_leak, suspects)
    ]


def _unexplained(features: Floats, targets: Array, classes: int) -> Floats:
    """For each column, how much its neighbouring rows' targets differ, next to any two rows'."""
    rows, columns = features.shape
    if classes:
        counts = np.bincount(targets)
        by_chance, unavoidable = rows - counts @ counts / rows, int(np.count_nonzero(counts)) - 1
        unavoidable -= 1  # one more is charged, so that a few rows prove little
        is_telling = by_chance - unavoidable > _FEWEST_DISAGREEMENTS
    else:
        targets = middle_ranks(targets[:, None])[:, 0]
        by_chance, unavoidable = 2 * rows * targets.var(), 0
        is_telling = rows - np.unique(targets, return_counts=True)[1].max() >= _FEWEST_DISAGREEMENTS
    if not is_telling:
        return np.ones(columns)
    totals = []
    for start in range(0, columns, _COLUMNS_AT_ONCE):
        order = row_orders(features[:, start : start + _COLUMNS_AT_ONCE])
        steps = np.diff(targets.take(order))
        totals.append(np.count_nonzero(steps, axis=1) if classes else np.vecdot(steps, steps))
    return (np.concatenate(totals) - unavoidable) / (by_chance - unavoidable)
