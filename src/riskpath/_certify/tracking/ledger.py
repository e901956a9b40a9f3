"""The answers that were given and still wait for their labels."""

from dataclasses import dataclass, replace

import numpy as np

from riskpath._certify.repeats import unchecked
from riskpath._core.arrays import Bools, Floats, Ints

MOST_WAITING, _MOST_SETTLED = 1_000_000, 100_000
_BY_CHANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Ledger:
    """Answers in the order in which they were given. Equal keys are settled oldest first."""

    keys: Ints
    answers: Floats
    """(rows, numbers)"""
    backlogs: Ints
    """The most rows, of those counted since, that were waiting from one answer until the next."""
    settled: Ints
    """The keys of the latest rows that got their label, with a check on that label."""
    backlog: int = 0
    """The most rows, of those counted so far, that ever waited together."""

    @classmethod
    def empty(cls, numbers: int) -> "Ledger":
        none = np.empty(0, np.uint64)
        return cls(none, np.empty((0, numbers)), np.empty(0, np.int64), none)

    def answered(self, keys: Ints, answers: Floats, twins: float | None) -> "Ledger":
        """With these answers. A row that is asked about again keeps the latest, until its label.

        `twins` is the share of training rows that equal another, or None where the keys are IDs.
        """
        if twins is None:
            latest = np.sort(len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1])
            keys, answers = keys[latest], answers[latest]
        ledger, is_new = self, np.ones(len(keys), bool)
        if twins is None or self._recognises(keys, twins):
            places = self.places(keys)
            is_new = (places >= 0) | ~np.isin(unchecked(keys), unchecked(self.settled))
            ledger = self._without(places[places >= 0])
        ledger = ledger.extended(keys[is_new], answers[is_new])
        return ledger._without(np.arange(len(ledger.keys) - MOST_WAITING))

    def renamed(self, keys: Ints, names: Ints, twins: float) -> "Ledger":
        """With these rows under their IDs, if they were answered before those were known."""
        if not self._recognises(keys, twins):
            return self
        places, changed = self.places(keys), self.keys.copy()
        changed[places[places >= 0]] = names[places >= 0]
        return replace(self, keys=changed)

    def extended(self, keys: Ints, answers: Floats) -> "Ledger":
        return replace(
            self,
            keys=np.append(self.keys, keys),
            answers=np.vstack([self.answers, answers]),
            backlogs=np.append(self.backlogs, np.zeros(len(keys), np.int64)),
        )

    def places(self, keys: Ints) -> Ints:
        """Each row's entry, or −1. The k-th row with a key gets the k-th entry with it."""
        entries = np.flatnonzero(np.isin(self.keys, keys))
        entries = entries[np.argsort(self.keys[entries], kind="stable")]
        rows = np.argsort(keys, kind="stable")
        held, asked, places = self.keys[entries], keys[rows], np.full(len(keys), -1)
        at = np.searchsorted(held, asked) + np.arange(len(keys)) - np.searchsorted(asked, asked)
        is_found = at < np.searchsorted(held, asked, "right")
        places[rows[is_found]] = entries[at[is_found]]
        return places

    def labelled(self, places: Ints, counts: Bools) -> "Ledger":
        """Without these entries. Those that count were waiting at every later answer."""
        backlogs = self.backlogs + np.cumsum(np.bincount(places[counts], minlength=len(self.keys)))
        backlog = int(backlogs.max(initial=self.backlog))
        return replace(self, backlogs=backlogs, backlog=backlog)._without(places)

    def knowing(self, keys: Ints) -> "Ledger":
        return replace(self, settled=np.append(self.settled, np.sort(keys))[-_MOST_SETTLED:])

    def twins(self, least: float) -> float:
        """The chance that a new row equals a known one (Good and Turing). It grows with them."""
        counts = np.unique(self._known(), return_counts=True)[1]
        return max(least, float(counts[counts > 1].sum() / max(counts.sum(), 1)))

    def _known(self) -> Ints:
        return unchecked(np.append(self.keys, self.settled))

    def _recognises(self, keys: Ints, twins: float) -> bool:
        """Whether more keys are known than if each new row had an old one's by that chance."""
        distinct = np.unique(unchecked(keys))
        if not (known := np.count_nonzero(np.isin(distinct, self._known()))):
            return False
        from scipy import special

        twins = self.twins(max(twins, 1 - len(distinct) / len(keys)))
        return bool(special.bdtrc(known - 1, len(distinct), twins) < _BY_CHANCE)

    def _without(self, places: Ints) -> "Ledger":
        if not len(places):
            return self
        kept = np.delete(np.arange(len(self.keys)), places)
        # Later labels add as much to a removed entry's backlog as to that of the one before it.
        backlogs = np.maximum.reduceat(self.backlogs, kept) if len(kept) else kept
        return replace(self, keys=self.keys[kept], answers=self.answers[kept], backlogs=backlogs)
