"""Counts and target means for categories, and the search for combinations that add to them."""

import itertools
from collections.abc import Iterable

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.weights import mean, weighted
from riskpath._model.predictors.enrichment import Lookup, cell_keys

_PARTS, _SMALL_CELL = 5, 100
_MOST_CLASSES = 6
# With no more cells than this, means only put the cells in order, as a tree's own split would.
_FEW_CELLS = 6
_WEAKEST_PRIOR, _STRONGEST_PRIOR = 2, 50
_MOST_COLUMNS, _MOST_ROWS = 16, 8000
_LEAST_EVIDENCE = 3.0


class TargetMeans:
    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        self.data, self.responses = data, _responses(data)
        self.masses = weighted(np.ones(data.rows), data.weights)
        self.is_forward, self.turns = data.splitter.is_forward, data.splitter.turns(rng)

    def lookup(self, columns: Iterable[int]) -> tuple[Lookup, Floats]:
        """Also its values for the training rows, none of which has read its own row or group.

        Otherwise a rare cell's mean would give its own rows' targets away. In time order, a row
        reads earlier rows only, as a new row will.
        """
        sources = np.array(list(columns), np.int64)
        keys, cells = np.unique(cell_keys(self.data.features, sources), return_inverse=True)
        totals = self._totals(cells)
        masses, sums = totals[0], totals[1:]
        prior = _prior_rows(masses, sums, float(np.square(self.responses).mean(axis=1).sum()))
        means, counts = sums / (masses + prior), np.bincount(cells)
        if len(keys) <= _FEW_CELLS:
            lookup = _recurring(sources, keys, means, counts)
            return lookup, lookup.read(self.data.features)
        are_small = len(keys) * _SMALL_CELL > len(cells)
        others = (
            self._earlier(cells) if are_small or self.is_forward else self._in_other_parts(cells)
        )
        if self.is_forward and (groups := self.data.groups) is not None:  # a group has many turns
            others -= self._earlier(np.unique(groups * len(keys) + cells, return_inverse=True)[1])
        crossed = others[1:] / (others[0] + prior)
        lookup = _recurring(sources, keys, np.vstack([means, np.log1p(counts)]), counts)
        # Without a row, a cell of two would not have been kept.
        own = np.vstack([crossed, np.log(counts)[cells]]) * (counts[cells] > 2)
        return lookup, own.astype(np.float16).astype(float)

    def combinations(self, singles: Floats, most: int) -> list[tuple[int, ...]]:
        """Pairs, and triples around the best pairs, that explain what `singles` leaves over.

        `singles` is (statistics, rows), of the columns one by one.
        """
        features, rows = self.data.features[:_MOST_ROWS], slice(_MOST_ROWS)
        codes = {
            column: np.unique(features[:, column], return_inverse=True)[1]
            for column in np.flatnonzero(self.data.categories).tolist()
        }
        responses = self.responses[:, rows]
        leading = sorted(codes, key=lambda column: -_evidence(codes[column], responses))
        leading, rest = leading[:_MOST_COLUMNS], _unexplained(singles[:, rows], responses)

        def best(candidates: Iterable[tuple[int, ...]], count: int) -> list[tuple[int, ...]]:
            found = [
                (_evidence(_joined([codes[c] for c in each]), rest), each) for each in candidates
            ]
            ranked = sorted(found, reverse=True)[:count]
            return [each for evidence, each in ranked if evidence > _LEAST_EVIDENCE]

        pairs = best(itertools.combinations(leading, 2), most - most // 3)
        around = (tuple(sorted({*pair, third})) for pair in pairs[:6] for third in leading)
        return pairs + best({each for each in around if len(each) == 3}, most // 3)

    def _totals(self, cells: Ints) -> Floats:
        """(1 + responses, cells): the weights, and then the weighted responses."""
        amounts = (self.masses, *(self.masses * self.responses))
        return np.array([np.bincount(cells, each) for each in amounts])

    def _in_other_parts(self, cells: Ints) -> Floats:
        """For each row, the totals of its cell without one fifth of the table."""
        own = cells * _PARTS + self.turns % _PARTS
        return self._totals(cells)[:, cells] - self._totals(own)[:, own]

    def _earlier(self, cells: Ints) -> Floats:
        """For each row, the totals of its cell before its turn (Prokhorenkova et al. 2018).

        They are noisier, but trees cannot work back from them and the count to the row's target.
        """
        visits, visit_of = np.unique(cells * len(cells) + self.turns, return_inverse=True)
        totals = self._totals(visit_of)
        before = np.cumsum(totals, axis=1) - totals
        return before[:, visit_of] - before[:, np.searchsorted(visits, cells * len(cells))]


def _recurring(columns: Ints, keys: Array, values: Floats, counts: Ints) -> Lookup:
    """Without the cells of one row, which would tell that row's categories and its target."""
    if not (kept := counts > 1).any():
        return Lookup(columns, np.zeros(1, np.uint32), np.zeros((len(values), 1), np.float16))
    return Lookup(columns, keys[kept], values[:, kept].astype(np.float16))


def _responses(data: Dataset) -> Floats:
    """(responses, rows), centred: the standardised value, or indicators of the common classes."""
    values = data.objective.encode(data.targets, data.weights).values
    commonest = values[np.argsort(-values.sum(axis=1), kind="stable")[:_MOST_CLASSES]]
    return np.clip(commonest - mean(commonest.T, data.weights)[:, None], -1e3, 1e3)


def _prior_rows(masses: Floats, sums: Floats, variance: float) -> float:
    """The variance within cells over that between them, by the method of moments."""
    total, explained = masses.sum(), (np.square(sums) / masses).sum()
    between = (explained - (len(masses) - 1) * variance) / max(total - masses @ masses / total, 1)
    if between * _STRONGEST_PRIOR <= variance:
        return _STRONGEST_PRIOR
    return max(variance / float(between), _WEAKEST_PRIOR)


def _unexplained(singles: Floats, responses: Floats) -> Floats:
    """What ridge regression leaves over."""
    design = singles - singles.mean(axis=1, keepdims=True)
    design /= design.std(axis=1, keepdims=True) + 1e-9
    products = design @ design.T + 10 * np.eye(len(design))
    return responses - np.linalg.solve(products, design @ responses.T).T @ design


def _joined(codes: list[Ints]) -> Ints:
    cells: Array = codes[0]
    for more in codes[1:]:
        cells = cells * (more.max() + 1) + more
        if cells.max() > 4 * len(cells):
            cells = np.unique(cells, return_inverse=True)[1]
    return cells


def _evidence(cells: Ints, responses: Floats) -> float:
    """By how many standard errors the responses in a cell agree more than chance would have it."""
    counts = np.bincount(cells)
    squares = np.bincount(cells, np.square(responses).sum(axis=0))
    products = sum(np.square(np.bincount(cells, each)) for each in responses) - squares
    says = 1 / (counts + 5)
    variance = 2 * np.square(squares * says) @ (1 - 1 / np.maximum(counts, 1)) / len(responses)
    return float(products @ says / np.sqrt(variance + 1e-300))
