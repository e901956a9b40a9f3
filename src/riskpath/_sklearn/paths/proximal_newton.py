"""L1 logistic regression by newGLMNET (Yuan, Ho and Lin 2012), with LIBLINEAR's constants.

Each run minimises ‖w‖₁ + Σ cost · log loss. It visits the columns in LIBLINEAR's random order,
but descends on the Hessian, so that a pass does not read the rows.
"""

from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._numerics.jit import kernel
from riskpath._sklearn.paths.contract import UnfaithfulError
from riskpath._sklearn.paths.retracing import Problem, Runs, Solver

_MOST_PASSES, _MOST_HALVINGS, _MOST_IDLE_STEPS = 1000, 20, 10
_TINY = 1e-12
_DENSEST_SPARSE = 0.3
# Beyond these, forming the Hessian costs more than it saves.
_MOST_COLUMNS, _MOST_DENSE_COLUMNS = 1000, 200


class _Draws:
    """The Mersenne Twister's words. Every run reads them from the start."""

    def __init__(self, seed: int) -> None:
        self._twister, self._words = np.random.RandomState(seed), np.empty(0, np.uint32)

    def between(self, start: int, stop: int) -> Array:
        if stop > len(self._words):
            more = self._twister.randint(0, 1 << 32, 2 * stop - len(self._words), np.uint32)
            self._words = np.concatenate([self._words, more])
        return self._words[start:stop]


def _run(problem: Problem, costs: Floats) -> Runs:
    design, ((signs,), (tol,)) = _quickest_form(problem.design()), problem.duels()
    if design.shape[1] > 1 + (_MOST_COLUMNS if sparse.issparse(design) else _MOST_DENSE_COLUMNS):
        raise UnfaithfulError("there are too many columns for liblinear's path to gain")
    limits = _Draws(problem.seed(0)), tol, problem.fitted.max_iter
    ends = [_minimise(design, signs < 0, problem.costs(cost, signs), *limits) for cost in costs]
    points, converged = map(np.array, zip(*ends, strict=True))
    return Runs(problem.as_models(points[:, None]), converged)


def _quickest_form(design: Any) -> Any:
    filled = design.nnz if sparse.issparse(design) else np.count_nonzero(design)
    if filled < _DENSEST_SPARSE * design.shape[0] * design.shape[1]:
        return sparse.csr_array(design)
    return design.toarray("F") if sparse.issparse(design) else np.asfortranarray(design)


def _minimise(
    design: Any, is_negative: Bools, costs: Floats, draws: _Draws, tol: float, most_steps: int
) -> tuple[Floats, bool]:
    (rows, width), across, negative_costs = design.shape, design.T, costs * is_negative
    point, order, odds = np.zeros(width), np.arange(width), np.ones(rows)
    pull = across @ negative_costs
    worst, share, idle, drawn, first = np.inf, 1.0, 0, 0, None
    for _ in range(most_steps):
        chances = 1 / (1 + odds)
        gradient = pull - across @ (costs * chances)
        active, worst, total = _screen(order, point, gradient, worst / rows)
        first = total if first is None else first
        if total <= tol * first or idle >= _MOST_IDLE_STEPS:
            return point, True
        hessian = _hessian(design, costs * odds * chances * chances, order[:active])
        words = draws.between(drawn, drawn + (_MOST_PASSES + 1) * (active + 1))
        target = point.copy()
        passes, used, has_moved = _descend(
            hessian, gradient.copy(), target, order[:active], words, share * first, rows
        )
        drawn, idle = drawn + used, 0 if has_moved else idle + 1
        share /= 4 if passes == 1 else 1

        length, shifts = np.abs(point).sum(), design @ (target - point)
        hoped = gradient @ (target - point) + np.abs(target).sum() - length
        for _ in range(_MOST_HALVINGS):
            # By products of odds, as in LIBLINEAR, where an overflow shortens the step.
            factors = np.exp(shifts)
            reached = odds * factors
            change = costs @ np.log((1 + reached) / (factors + reached)) + negative_costs @ shifts
            if change + np.abs(target).sum() - length <= hoped / 100:
                break
            target, shifts, hoped = (point + target) / 2, shifts / 2, hoped / 2
        else:
            return np.full(width, np.nan), False
        point, odds = target, reached
    return point, False


def _hessian(design: Any, curvatures: Floats, active: Ints) -> Floats:
    """Only the active columns' entries need be right."""
    hessian = np.zeros((design.shape[1],) * 2)
    if sparse.issparse(design):
        _add_half_products(design.indptr, design.indices, design.data, curvatures, hessian)
        hessian += hessian.T
    else:
        scaled = design.T[active]
        scaled *= np.sqrt(curvatures)
        hessian[active[:, None], active] = scaled @ scaled.T
    hessian.flat[:: len(hessian) + 1] += _TINY
    return hessian


@kernel
def _add_half_products(
    starts: Ints, columns: Ints, cells: Floats, curvatures: Floats, half: Floats
) -> None:
    for row in range(len(curvatures)):
        start = np.uint64(starts[row])
        for one in range(start, np.uint64(starts[row + 1])):
            column, scaled = np.uint64(columns[one]), cells[one] * curvatures[row]
            half[column, column] += scaled * cells[one] / 2
            for other in range(start, one):
                half[column, np.uint64(columns[other])] += scaled * cells[other]


@kernel
def _violation(weight: float, slope: float) -> float:
    """How far one column is from optimal. Below zero, how firmly its weight rests at zero."""
    return abs(slope) - 1 if weight == 0 else abs(slope + (1 if weight > 0 else -1))


@kernel
def _screen(
    order: Ints, point: Floats, gradient: Floats, firmness: float
) -> tuple[int, float, float]:
    """Moves the columns at rest to the end. The others' number, worst violation and total."""
    at, active, worst, total = 0, len(order), 0.0, 0.0
    while at < active:
        violation = _violation(point[order[at]], gradient[order[at]])
        if violation < -firmness:
            active -= 1
            order[at], order[active] = order[active], order[at]
        else:
            at, worst, total = at + 1, max(worst, violation), total + max(violation, 0.0)
    return active, worst, total


@kernel
def _descend(
    hessian: Floats,
    slopes: Floats,
    point: Floats,
    order: Ints,
    words: Array,
    goal: float,
    rows: int,
) -> tuple[int, int, bool]:
    """Coordinate descent on the quadratic model: the passes, the words used, whether it moved."""
    active, firmness, used, has_moved = len(order), np.inf, 0, False
    for done in range(1, _MOST_PASSES + 1):
        used = _shuffle(order, active, words, used)
        at, worst, total = 0, 0.0, 0.0
        while at < active:
            column = order[at]
            weight, slope, bend = point[column], slopes[column], hessian[column, column]
            violation = _violation(weight, slope)
            if violation < -firmness:
                active -= 1
                order[at], order[active] = order[active], order[at]
                continue
            at += 1
            move = min(max(-weight, -(slope + 1) / bend), -(slope - 1) / bend)
            if abs(move) >= _TINY:
                move, has_moved = min(max(move, -10.0), 10.0), True
                worst, total = max(worst, violation), total + max(violation, 0.0)
                point[column] += move
                for other in range(len(slopes)):
                    slopes[other] += move * hessian[column, other]
        if total > goal:
            firmness = worst / rows
        elif active < len(order):
            active, firmness = len(order), np.inf
        else:
            return done, used, has_moved
    return _MOST_PASSES, used, has_moved


@kernel
def _shuffle(order: Ints, count: int, words: Array, used: int) -> int:
    """Fisher and Yates's shuffle, with Lemire's (2019) unbiased draws."""
    at = 0
    while at < count and used < len(words):
        product = np.int64(words[used]) * (count - at)
        used += 1
        low = product & 0xFFFFFFFF
        if low >= count or low >= (1 << 32) % (count - at):
            other = at + (product >> 32)
            order[at], order[other] = order[other], order[at]
            at += 1
    return used


L1_LOGISTIC = Solver("Liblinear", _run, "all")
