"""Recognising rows that a monitor was fed before, without dropping those that recur by nature.

A row that is detailed enough is known by its key. Coarser rows are known only as a whole batch, or
as a long run at the edge of one. docs/proofs/monitor.md says when a match is beyond chance.
"""

import math
from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Bools, Floats, Ints
from riskpath._core.errors import RiskPathError
from riskpath._model.encoding.fingerprints import Fingerprints, mixed

MOST_BATCHES, MOST_KEYS = 1000, 100_000
# The k-th latest batch may be matched by a chance of this over k².
_LEAST_SURPRISE = -math.log(1e-6)
_CHANCE_OVERLAP = 1e-5
_CHECK_BITS = np.uint64(8)
_EDGE_CHANGES = 32


@dataclass(frozen=True)
class BatchHash:
    """What is remembered of a whole batch. Each pair is (in its order, in any order)."""

    rows: int
    hashes: tuple[int, int]
    surprises: tuple[float, float]
    """Minus the logarithm of the chance that fresh rows have that hash."""


@dataclass(frozen=True)
class Memory:
    """What a monitor remembers of the rows that it was fed."""

    batches: tuple[BatchHash, ...] = ()
    """The latest first."""
    edges: tuple[tuple[int, int, int], ...] = ()
    """For the first and the last run of the latest batch: its rows, its hash, the batch's rows."""
    keys: tuple[bytes, bytes] = (b"", b"")
    """Of the latest rows, oldest first: by their features, and by their identifier."""


def row_keys(identity: Ints, check: Ints, secret: Ints) -> Ints:
    """56 bits that say which row it is, and 8 on which a true repeat must agree too."""
    names, checks = (mixed(mixed(each ^ secret[0]) + secret[1]) for each in (identity, check))
    return names << _CHECK_BITS | checks >> (np.uint64(64) - _CHECK_BITS)


def unchecked(keys: Ints) -> Ints:
    """The part of each key that says which row it is."""
    return keys >> _CHECK_BITS


def coincidence(features: Floats, trained: Fingerprints | None) -> float:
    """The chance that two rows are equal, from their columns or from the training rows."""
    sample, chance = features[:1000], 1.0
    for column in sample.T:
        counts = np.unique(column, return_counts=True)[1]
        chance *= int(counts @ counts) / len(sample) ** 2
    if trained is not None:
        pairs, rows = float(trained.counts @ (trained.counts - 1)) / 2, float(trained.counts.sum())
        chance = min(chance, (pairs + 3 * math.sqrt(pairs) + 3) / (rows * rows / 2))
    return max(chance, 1e-300)


def unpacked(keys: bytes) -> Ints:
    return np.frombuffer(keys, "<u8")


def extended(keys: bytes, new: Ints) -> bytes:
    """With the new keys, sorted so that their order tells nothing, and without the oldest."""
    return (keys + np.sort(new).astype("<u8").tobytes())[-8 * MOST_KEYS :]


def fresh_rows(memory: Memory, hashes: Ints, keys: Ints, chance: float) -> tuple[Bools, Memory]:
    """Which rows of a batch were not fed before, and the memory with them.

    `keys` is (2, rows), with 0 where a row has none. `chance` is their `coincidence`.
    """
    in_batches = _in_earlier_batches(hashes, memory.batches)
    is_fresh = ~in_batches
    for own, known, equal in reversed([*zip(keys, memory.keys, (chance, 1), strict=True)]):
        rows = np.flatnonzero(is_fresh & (own != 0))
        rows = rows[np.lexsort((hashes[rows], own[rows]))]
        is_fresh[rows[_overlap(own[rows], unpacked(known), equal)]] = False
    is_coarse = len(np.unique(hashes)) < 0.9 * len(hashes)
    if is_coarse and (is_fresh | in_batches).all():
        for step, edge in zip((1, -1), memory.edges, strict=False):
            is_fresh[::step][_from_edge(hashes[::step], *edge)] = False
    return is_fresh, _remembering(memory, hashes, keys, chance, is_fresh)


def fresh_names(memory: Memory, hashes: Ints, keys: Ints, chance: float) -> tuple[Bools, Memory]:
    """As `fresh_rows`, where the second keys are IDs, of which no two rows share one."""
    is_fresh = np.zeros(len(hashes), bool)
    is_fresh[np.unique(keys[1], return_index=True)[1]] = True
    is_fresh &= ~np.isin(unchecked(keys[1]), unchecked(unpacked(memory.keys[1])))
    if len(hashes) > MOST_KEYS or not memory.keys[1]:  # then some IDs are not remembered
        is_fresh &= fresh_rows(memory, hashes, keys, chance)[0]
    return is_fresh, _remembering(memory, hashes, keys, chance, is_fresh)


def _remembering(
    memory: Memory, hashes: Ints, keys: Ints, chance: float, is_fresh: Bools
) -> Memory:
    if not is_fresh.any():
        return memory
    batch = _batch_hash(hashes, chance)
    batches = (batch,) * (max(batch.surprises) >= _LEAST_SURPRISE) + memory.batches
    by_features, by_identifier = map(extended, memory.keys, (k[is_fresh & (k != 0)] for k in keys))
    return Memory(batches[:MOST_BATCHES], _edges(hashes), (by_features, by_identifier))


def _overlap(keys: Ints, remembered: Ints, chance: float) -> Bools:
    """Which of these sorted keys repeat remembered ones, if more match than chance explains."""
    from scipy import special

    none, names = np.zeros(len(keys), bool), unchecked(keys)
    if not np.isin(unchecked(remembered), names).any():
        return none
    known, ages, counts = np.unique(unchecked(remembered), return_index=True, return_counts=True)
    at = np.searchsorted(known, names).clip(max=len(known) - 1)
    before, here = np.where(known[at] == names, counts[at], 0), _occurrences(names, names)
    once = (before == 1) & (here == 1)
    if not once.any() or np.mean(remembered[ages[at[once]]] == keys[once]) < 0.9:
        return none
    # If the rows were dealt out at random, this share of the equal pairs would be split.
    split = 2 * len(keys) * len(remembered) / (len(keys) + len(remembered)) ** 2
    singles, pairs = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
    unsplit = pairs - len(np.unique(at[before == 2])) + np.sum((before == 0) & (here == 2)) // 2
    is_many = special.bdtrc(once.sum() - 1, once.sum() + unsplit, split) < _CHANCE_OVERLAP
    is_rare = chance * len(keys) * len(remembered) < 0.01 and pairs < 0.01 * singles
    if not (is_many or is_rare):
        return none
    if len(remembered) == MOST_KEYS and np.sum(ages[at[once]] < 1000) > 250:
        raise RiskPathError(
            f"These rows overlap earlier ones further back than the {MOST_KEYS:,} that a monitor "
            "remembers, so some would count twice. Leave out the oldest. None was counted."
        )
    copies = _occurrences(np.sort(remembered), keys)
    is_old = once | (np.arange(len(keys)) - np.searchsorted(keys, keys) < copies)
    if is_old.sum() > 0.99 * len(remembered):
        return is_old
    # Good and Turing: beside the rows that match nothing, so many fresh ones match by nature.
    natural = np.sum(before == 0) * (len(remembered) / singles - 1) - np.sum(before[~is_old] > 0)
    odds = is_old * np.where(before == 1, 2 * pairs / singles, before - 1) / here
    kept = np.rint(np.cumsum(odds) * max(natural, 0) / max(odds.sum(), 1e-300))
    return is_old & (np.diff(kept, prepend=0) == 0)


def _occurrences(ordered: Ints, keys: Ints) -> Ints:
    return np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys)


def _in_earlier_batches(hashes: Ints, earlier: tuple[BatchHash, ...]) -> Bools:
    """The rows of any earlier batch with which this one starts or ends."""
    found, sums = np.zeros(len(hashes), bool), np.cumsum(np.append(np.uint64(0), hashes))
    for age, batch in enumerate(earlier, 1):
        in_order, in_any_order = (s >= _LEAST_SURPRISE + 2 * math.log(age) for s in batch.surprises)
        for start in {0, len(hashes) - batch.rows} if batch.rows <= len(hashes) else ():
            rows = slice(start, start + batch.rows)
            if (int(sums[rows.stop]) - int(sums[start])) % 2**64 == batch.hashes[1]:
                found[rows] |= in_any_order or (
                    in_order and _ordered_hash(hashes[rows]) == batch.hashes[0]
                )
    return found


def _ordered_hash(hashes: Ints) -> int:
    return int(mixed(hashes + mixed(np.arange(1, len(hashes) + 1, dtype=np.uint64))).sum())


def _batch_hash(hashes: Ints, chance: float) -> BatchHash:
    """No distribution makes a sample likelier than the sample's own frequencies do."""
    rows, counts = len(hashes), np.unique(hashes, return_counts=True)[1]
    in_order = -float(counts @ np.log(counts / rows))
    orders = math.lgamma(rows + 1) - sum(map(math.lgamma, (counts[counts > 1] + 1).tolist()))
    # Detailed rows say more than their frequencies do. One is let off, as it may be a common one.
    in_order = max(in_order, -(len(counts) - 1) * math.log(chance))
    # Sorted rows fall into the same order whenever their counts agree.
    is_sorted = int(np.sum(hashes[1:] != hashes[:-1])) + 1 == len(counts) < rows
    surprises = round(in_order - orders * is_sorted, 2), round(in_order - orders, 2)
    return BatchHash(rows, (_ordered_hash(hashes), int(hashes.sum())), surprises)


def _edges(hashes: Ints) -> tuple[tuple[int, int, int], ...]:
    changes = np.flatnonzero(hashes[1:] != hashes[:-1]).tolist()
    if len(changes) < _EDGE_CHANGES:
        return ()
    runs = hashes[: changes[_EDGE_CHANGES - 1] + 2], hashes[changes[-_EDGE_CHANGES] :][::-1]
    return tuple((len(run), int(run @ _powers(len(run))), len(hashes)) for run in runs)


def _from_edge(hashes: Ints, rows: int, edge_hash: int, batch_rows: int) -> slice:
    """The earlier batch's rows, if its edge occurs exactly once here (by Rabin and Karp's hash)."""
    powers = _powers(len(hashes))
    sums = np.cumsum(np.append(np.uint64(0), hashes * powers))
    windows = sums[rows:] - sums[:-rows]
    starts = np.flatnonzero(windows == powers[: len(windows)] * np.uint64(edge_hash)).tolist()
    return slice(starts[0], starts[0] + batch_rows) if len(starts) == 1 else slice(0)


def _powers(count: int) -> Ints:
    return np.uint64(0x9E3779B97F4A7C15) ** np.arange(count, dtype=np.uint64)
