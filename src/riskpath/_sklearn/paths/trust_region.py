"""Trust-region Newton runs (Lin, Weng and Keerthi 2008), eight to each pass over the rows.

Each minimises ‖w‖²/2 + Σ cost · loss(margin), with LIBLINEAR's constants. Conjugate gradients
magnify rounding until it moves a score, so every operation here rounds as LIBLINEAR's does:
the order of the sums and the choice of BLAS calls are not free.
"""

import math
from collections.abc import Generator
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg.blas import daxpy, ddot, dnrm2

from riskpath._core.arrays import Floats, Ints
from riskpath._numerics.jit import kernel
from riskpath._sklearn.paths.abreast import ABREAST, gather, scatter
from riskpath._sklearn.paths.contract import UnfaithfulError
from riskpath._sklearn.paths.retracing import Problem, Runs, Solver

_Rows: TypeAlias = tuple[Ints, Ints, Floats]
"""As in a CSR matrix: where each row starts, the columns and the cells."""


class _Request(NamedTuple):
    """For the Hessian's product with the vector, or else for the objective there."""

    vector: Floats
    curvatures: Floats | None = None


def _run(is_hinge: bool, problem: Problem, costs: Floats) -> Runs:
    design, (signs, tolerances) = sparse.csr_array(problem.design()), problem.duels()
    rows = design.indptr.astype(np.int64), design.indices.astype(np.int32), design.data
    # The largest costs take longest, so they go together.
    jobs = [(cost, duel) for cost in costs for duel in range(len(signs))][::-1]
    ends: list[tuple[Floats, bool]] = []
    for batch in (jobs[start : start + ABREAST] for start in range(0, len(jobs), ABREAST)):
        own_signs, own_costs = np.zeros((2, design.shape[0], ABREAST))
        for lane, (cost, duel) in enumerate(batch):
            own_signs[:, lane], own_costs[:, lane] = signs[duel], problem.costs(cost, signs[duel])
        runs = [
            _minimise(design.shape[1], tolerances[duel], problem.fitted.max_iter)
            for _, duel in batch
        ]
        ends += _side_by_side(runs, rows, own_signs, own_costs, is_hinge)
    points, converged = map(np.array, zip(*ends[::-1], strict=True))
    models = problem.as_models(points.reshape(len(costs), len(signs), -1))
    return Runs(models, np.asarray(converged.reshape(len(costs), -1).all(axis=1)))


def _side_by_side(
    runs: list[Generator[_Request, Any, Any]],
    rows: _Rows,
    signs: Floats,
    costs: Floats,
    is_hinge: bool,
) -> list[Any]:
    """Runs that want the objective wait until no other wants a product."""
    asked = {lane: next(run) for lane, run in enumerate(runs)}
    vectors, ends = np.zeros((len(asked[0].vector), ABREAST)), {}
    curvatures, bent = np.zeros_like(signs), None
    while asked:
        lanes = [lane for lane, request in asked.items() if request.curvatures is not None]
        for lane in lanes or asked:
            vectors[:, lane] = asked[lane].vector
        sums = np.zeros_like(vectors)
        if lanes:
            if bent is None:
                curvatures[:] = 0
                for lane in lanes:
                    curvatures[:, lane] = asked[lane].curvatures
                bent = np.flatnonzero(curvatures @ np.ones(ABREAST))
            _add_products(*rows, bent, curvatures, vectors, sums)
            images = np.ascontiguousarray((vectors + sums).T)
            replies: dict[int, Any] = {lane: images[lane] for lane in lanes}
        else:
            values, bent = np.cumsum(vectors * vectors, axis=0)[-1] / 2, None
            _add_losses(*rows, signs, costs, is_hinge, vectors, values, sums, curvatures)
            gradients = np.ascontiguousarray((vectors + sums).T)
            replies = {at: (values[at], gradients[at], curvatures[:, at].copy()) for at in asked}
        for lane, reply in replies.items():
            try:
                asked[lane] = runs[lane].send(reply)
            except StopIteration as end:
                ends[lane] = end.value
                del asked[lane]
    return [ends[lane] for lane in range(len(runs))]


def _minimise(
    width: int, tol: float, most_steps: int
) -> Generator[_Request, Any, tuple[Floats, bool]]:
    point, steps = np.zeros(width), 0
    value, gradient, curvatures = yield _Request(point)
    radius = dnrm2(gradient)
    goal = tol * radius
    while steps < most_steps and dnrm2(gradient) > goal:
        move, residual = yield from _truncated_newton(gradient, curvatures, radius)
        reached = yield _Request(point + move)
        slope, length = ddot(gradient, move), dnrm2(move)
        gained, hoped = value - reached[0], (ddot(move, residual) - slope) / 2
        if not math.isfinite(gained + hoped):
            raise UnfaithfulError("LIBLINEAR's objective overflows")
        radius = _next_radius(
            radius if steps else min(radius, length), length, slope, gained, hoped
        )
        if gained > 1e-4 * hoped:
            point, steps, (value, gradient, curvatures) = point + move, steps + 1, reached
        if max(abs(gained), abs(hoped)) <= 1e-12 * value or (gained == 0 and hoped <= 0):
            break
    return point, steps < most_steps


def _next_radius(radius: float, length: float, slope: float, gained: float, hoped: float) -> float:
    """The least point of a parabola along the move, within limits set by how the move fared."""
    bend = -gained - slope
    wanted = length * (4 if bend <= 0 else max(0.25, -slope / bend / 2))
    for share, least, most in [(1e-4, 0, 0.5), (0.25, 0.25, 0.5), (0.75, 0.25, 4)]:
        if gained < share * hoped:
            return min(max(wanted, least * radius), most * radius)
    return min(max(wanted, radius), 4 * radius)


def _truncated_newton(
    gradient: Floats, curvatures: Floats, radius: float
) -> Generator[_Request, Floats, tuple[Floats, Floats]]:
    """The move and its residual: conjugate gradients, until a tenth is left or the region ends."""
    move, residual, direction = np.zeros(len(gradient)), -gradient, -gradient
    goal, square = 0.1 * dnrm2(gradient), ddot(residual, residual)
    while dnrm2(residual) > goal:
        image = yield _Request(direction, curvatures)
        length = square / ddot(direction, image)
        daxpy(direction, move, a=length)
        if is_outside := dnrm2(move) > radius:
            daxpy(direction, move, a=-length)
            length = _to_edge(move, direction, radius)
            daxpy(direction, move, a=length)
        daxpy(image, residual, a=-length)
        if is_outside:
            break
        before, square = square, ddot(residual, residual)
        direction = direction * (square / before) + residual
    return move, residual


def _to_edge(move: Floats, direction: Floats, radius: float) -> float:
    along, square = ddot(move, direction), ddot(direction, direction)
    room = radius * radius - ddot(move, move)
    root = math.sqrt(along * along + square * room)
    return room / (along + root) if along >= 0 else (root - along) / square


@kernel
def _add_products(
    starts: Ints,
    columns: Ints,
    cells: Floats,
    rows: Ints,
    curvatures: Floats,
    vectors: Floats,
    sums: Floats,
) -> None:
    eight = np.empty(ABREAST)
    for row in rows:
        gather(eight, vectors, columns, cells, starts[row], starts[row + 1])
        for lane in range(ABREAST):
            eight[lane] *= curvatures[row, lane]
        scatter(eight, sums, columns, cells, starts[row], starts[row + 1])


@kernel
def _add_losses(
    starts: Ints,
    columns: Ints,
    cells: Floats,
    signs: Floats,
    costs: Floats,
    is_hinge: bool,
    points: Floats,
    values: Floats,
    gradients: Floats,
    curvatures: Floats,
) -> None:
    """The loss is the squared hinge or the log loss. Also sets each row's curvature."""
    eight = np.empty(ABREAST)
    for row in range(len(signs)):
        gather(eight, points, columns, cells, starts[row], starts[row + 1])
        for lane in range(ABREAST):
            cost, margin = costs[row, lane], signs[row, lane] * eight[lane]
            if is_hinge:
                short = max(1 - margin, 0.0)
                loss, slope, bend = cost * short * short, -2 * short, 2.0 * (margin < 1)
            else:
                odds = math.exp(-abs(margin))
                chance = 1 / (1 + (odds if margin >= 0 else math.exp(-margin)))
                loss = cost * (math.log(1 + odds) - min(margin, 0.0))
                slope, bend = chance - 1, chance * (1 - chance)
            values[lane] += loss
            eight[lane], curvatures[row, lane] = cost * slope * signs[row, lane], cost * bend
        scatter(eight, gradients, columns, cells, starts[row], starts[row + 1])


SQUARED_HINGE = Solver("Liblinear", partial(_run, True), "none")
L2_LOGISTIC = Solver("Liblinear", partial(_run, False), "none")
