"""Copied rows, which let a model be scored on rows that it has memorised."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Bools, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.notes import Note
from riskpath._core.text import percent
from riskpath._model.encoding.fingerprints import row_hashes

_MANY = 0.15
_FEWEST_ROWS = 6
# A row is no accident if independent columns would repeat it less often than this.
_CHANCE = 0.02
# A row that makes up more of the table than this is a common case, not a slip.
_COMMON = 0.05
_FEWEST_SETS = 10
# A sign of natural copies, over the distinct rows that repeat; and the share that do not repeat.
_TELLING_SHARE = 0.05
_LONE_WITH_TWINS, _LONE_WITH_TAIL = 0.5, 0.8
# An oversampled class: its share of copies, its distinct rows that repeat, and how much more often.
_MANY_IN_A_CLASS = 0.25
_FEWEST_COPIED = 3
_TIMES_AS_OFTEN = 3


@dataclass(frozen=True)
class Copies:
    originals: Ints
    """For each row, the first row that it is a copy of, or itself."""
    share: float
    """Of the rows, those with a copy outside their own group."""
    class_share: float = 0.0
    """The same within a class that looks oversampled, or 0."""
    are_natural: bool = False
    """Whether different cases seem to have given equal rows, as new cases then will."""

    @property
    def are_many(self) -> bool:
        return self._are_widespread or self.class_share > 0

    @property
    def _are_widespread(self) -> bool:
        return self.share >= _MANY and self.share * len(self.originals) >= _FEWEST_ROWS

    def notes(self) -> list[Note]:
        finding = (
            f"{percent(self.share)} of the training rows have an exact copy among the others."
            if self._are_widespread
            else f"{percent(self.class_share)} of the training rows of one class have an exact "
            "copy among the others, as if that class had been oversampled."
        )
        message = (
            f"{finding} If new rows will not repeat old ones like this, a score on held-out rows "
            "flatters the model: remove the copies, or mark them with --group (groups=)."
        )
        return [Note("duplicates", message)] if self.are_many else []

    def fold_groups(self, groups: Ints | None) -> Ints | None:
        """The groups, joined so that many accidental copies stay in one fold."""
        if not self.are_many or self.are_natural:
            return groups
        if groups is None:
            return self.originals
        from scipy.sparse import coo_array, csgraph

        size = int(groups.max()) + 1
        links = coo_array((np.ones(len(groups)), (groups, groups[self.originals])), (size, size))
        joined = csgraph.connected_components(links, directed=False)[1][groups]
        return joined if np.bincount(joined).max() <= len(groups) / 2 else groups


def find_copies(data: Dataset, hashes: Ints) -> Copies:
    """Rows of a few coarse columns repeat by nature, and do not count as copies."""
    rows = np.arange(data.rows)
    if np.diff(np.sort(hashes)).all():  # several times sooner known than where any copies are
        return Copies(rows, 0.0)
    _, firsts, sets, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    if len(sizes) < _FEWEST_SETS:
        return Copies(rows, 0.0)

    could_be_slips = (sizes > 1) & (sizes <= max(3, _COMMON * data.rows))
    is_copied = _beyond_chance(data, firsts, could_be_slips, np.zeros_like(sizes))
    in_copied_class = _of_classes_that_repeat(data, firsts, sizes)
    # So many copies would make their own values look common.
    is_copied |= _beyond_chance(data, firsts, in_copied_class & (sizes > 1), sizes - 1)
    originals = np.where(is_copied[sets], firsts[sets], rows)

    owners = rows if data.groups is None else data.groups
    crosses = np.zeros(data.rows, bool)
    crosses[originals[owners != owners[originals]]] = True
    has_copy = crosses[originals]
    class_share = _largest_class_share(data, has_copy, in_copied_class[sets])
    are_natural = not class_share and _repeat_by_nature(data, firsts, sizes)
    return Copies(originals, float(has_copy.mean()), class_share, are_natural)


def _repeat_by_nature(data: Dataset, firsts: Ints, sizes: Ints) -> bool:
    """Whether separate cases seem to coincide, by either of two signs.

    Rows that differ only in their target are no copies. And chance repeats a few rows twice and
    fewer still more often, where overlapping exports stop at twice. A table that was pasted twice
    or resampled may show both signs, but then fewer of its rows stand alone.
    """
    inputs = row_hashes(data.features[firsts], np.zeros(len(firsts)))
    twins, lone = len(firsts) - len(np.unique(inputs)), np.mean(sizes == 1)
    enough = max(_FEWEST_ROWS, _TELLING_SHARE * np.count_nonzero(sizes > 1))
    has_tail = np.count_nonzero(sizes > 2) >= enough and lone >= _LONE_WITH_TAIL
    return bool(has_tail or (twins >= enough and lone >= _LONE_WITH_TWINS))


def _beyond_chance(data: Dataset, firsts: Ints, is_asked: Bools, discounted: Ints) -> Bools:
    """Which of the distinct rows that are asked about independent columns would hardly repeat.

    Each one's values are taken to occur `discounted` times less often than they do.
    """
    asked = np.flatnonzero(is_asked)
    expected = np.full(len(asked), float(data.rows))
    for column in (*data.features.T, data.targets):
        if expected.max(initial=0) < _CHANCE:
            break
        ordered, values = np.sort(column), column[firsts[asked]]
        alike = np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values)
        expected *= np.maximum(alike - discounted[asked], 1) / data.rows
    return np.isin(np.arange(len(firsts)), asked[expected < _CHANCE])


def _of_classes_that_repeat(data: Dataset, firsts: Ints, sizes: Ints) -> Bools:
    """The distinct rows of classes that repeat far more than the most varied class does."""
    if not data.classes:
        return np.zeros(len(firsts), bool)
    classes = data.targets[firsts]
    distinct, repeated = np.bincount(classes), np.bincount(classes, sizes > 1)
    shares = repeated / np.maximum(distinct, 1)
    stands_out = shares > _TIMES_AS_OFTEN * shares[distinct.argmax()]
    return (stands_out & (repeated >= _FEWEST_COPIED))[classes]


def _largest_class_share(data: Dataset, has_copy: Bools, is_suspect: Bools) -> float:
    """The more the other rows have copies, the more a class needs to look oversampled."""
    if not is_suspect.any():
        return 0.0
    copied, sizes = np.bincount(data.targets, has_copy & is_suspect), np.bincount(data.targets)
    shares = copied / np.maximum(sizes, 1)
    elsewhere = (has_copy.sum() - copied) / (data.rows - sizes)
    is_many = shares >= _MANY_IN_A_CLASS + _TIMES_AS_OFTEN * elsewhere
    return float(shares[is_many & (copied >= _FEWEST_ROWS)].max(initial=0))
