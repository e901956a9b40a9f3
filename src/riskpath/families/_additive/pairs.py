"""Finding the pairs of columns whose joint effect the single terms miss."""

from itertools import combinations

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath.families._additive.backfitting import Backfitting, FittedTerm
from riskpath.families._additive.cells import BinnedColumn, product_curves

_COLUMNS_SCREENED, _SHORTLIST = 30, 16
_COARSE_CELLS, _COARSE_CATEGORIES, _COARSE_RIDGE = 6, 12, 5.0
_MOST_CELLS_A_SIDE, _CURVES_PER_CELL = 32, 4


def add_pairs(fit: Backfitting, data: Dataset, most: int) -> None:
    """In two rounds, since a strong pair hides weaker ones. Monotone columns join no pair."""
    free = [term.axes[0].column for term in fit.terms if not term.direction]
    columns = sorted(free[:_COLUMNS_SCREENED])
    side = int(np.clip(1.5 * data.rows ** (1 / 3), 4, _MOST_CELLS_A_SIDE))
    coarse = {at: BinnedColumn.of(data, at, _COARSE_CELLS, _COARSE_CATEGORIES) for at in columns}
    fine = {at: BinnedColumn.of(data, at, side, _MOST_CELLS_A_SIDE) for at in columns}
    untaken = list(combinations(columns, 2))
    for quota in filter(None, (most // 2, most - most // 2)):
        untaken.sort(key=lambda pair: -_coarse_gain(fit, coarse[pair[0]], coarse[pair[1]]))
        shortlist = {
            pair: _pair_term(fine[pair[0]], fine[pair[1]], _CURVES_PER_CELL * side, len(fit.raw))
            for pair in untaken[:_SHORTLIST]
        }
        taken = _take_best(fit, shortlist, quota)
        if not taken:
            return
        untaken = [pair for pair in untaken if pair not in taken]
        fit.settle()


def _take_best(
    fit: Backfitting, shortlist: dict[tuple[int, int], FittedTerm], quota: int
) -> list[tuple[int, int]]:
    """Adds pairs while the evidence favours one. A rival is weighed again only if it leads."""
    for term in shortlist.values():
        fit.propose(term)
    taken: list[tuple[int, int]] = []
    is_current = set(shortlist)
    while shortlist and len(taken) < quota:
        pair = max(shortlist, key=lambda pair: shortlist[pair].evidence)
        if pair not in is_current:
            fit.propose(shortlist[pair])
            is_current.add(pair)
            continue
        if shortlist[pair].evidence <= 0:
            break
        fit.terms.append(term := shortlist.pop(pair))
        fit.update(term, 0.7)
        taken.append(pair)
        is_current = set()
    return taken


def _coarse_gain(fit: Backfitting, first: BinnedColumn, second: BinnedColumn) -> float:
    """How much more a coarse table of the two would gain than it would on noise."""
    cells, gain = first.cells * second.axis.size + second.cells, 0.0
    for gradients, curvatures in zip(fit.gradients, fit.curvatures, strict=True):
        slopes, bends = np.bincount(cells, gradients), np.bincount(cells, curvatures)
        gain += ((slopes**2 / fit.dispersion - bends) / (bends + _COARSE_RIDGE)).sum()
    return gain


def _pair_term(first: BinnedColumn, second: BinnedColumn, curves: int, outputs: int) -> FittedTerm:
    is_smooth = first.is_number or second.is_number
    return FittedTerm(
        (first, second), product_curves(first, second, curves) if is_smooth else None, outputs
    )
