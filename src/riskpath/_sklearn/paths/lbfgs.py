"""Many runs of L-BFGS side by side, so that one matrix product serves them all.

Each takes the steps of SciPy's L-BFGS-B without bounds, and stops where that would stop. SciPy
cannot do this itself, since it calls the objective for one run at a time. With 20 penalties on ten
tables of 4,000 rows, a run of SciPy's for each, on the same loss, took 2.6 times as long.
"""

import math
from collections.abc import Callable, Generator
from typing import NamedTuple, TypeAlias

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._numerics.jit import reordering_kernel

Objectives: TypeAlias = Callable[[list[int], Floats], tuple[Floats, Floats]]
"""Given some runs and a point for each, their values and gradients."""

_MEMORY = 10
_MOST_TRIALS = 50
_EPSILON = float(np.finfo(float).eps)
# The constants that L-BFGS-B gives its line search.
_DECREASE, _CURVATURE, _NARROW = 1e-3, 0.9, 0.1
_LONGEST = 1e10


class End(NamedTuple):
    point: Floats
    """NaN if a line search failed."""
    steps: int
    converged: bool


def minimise_together(
    objectives: Objectives, count: int, size: int, tolerance: float, most_steps: int
) -> list[End]:
    """Every run starts from zero."""
    runs = [_run(size, tolerance, most_steps) for _ in range(count)]
    asked = {index: next(run) for index, run in enumerate(runs)}
    ends = {}
    while asked:
        active = list(asked)
        values, gradients = objectives(active, np.array(list(asked.values())))
        for index, value, gradient in zip(active, values.tolist(), gradients, strict=True):
            try:
                asked[index] = runs[index].send((value, gradient))
            except StopIteration as end:
                ends[index] = end.value
                del asked[index]
    return [ends[index] for index in range(count)]


def _run(
    size: int, tolerance: float, most_steps: int
) -> Generator[Floats, tuple[float, Floats], End]:
    point: Floats = np.zeros(size)
    moves, turns, remembered = np.empty((_MEMORY, size)), np.empty((_MEMORY, size)), 0
    value, gradient = yield point
    for iteration in range(max(most_steps, 1)):
        if np.abs(gradient).max() <= tolerance:
            return End(point, iteration, True)
        direction = _direction(gradient, moves, turns, remembered)
        start = Trial(0.0, value, float(gradient @ direction))
        line = _search_line(start, 1.0 if iteration else (-start.slope) ** -0.5)
        step, trials = next(line), 0
        while step is not None:
            if (trials := trials + 1) > _MOST_TRIALS or not start.slope < 0:
                return End(np.full(size, np.nan), iteration, False)
            reached = point + step * direction
            value, new_gradient = yield reached
            trial = Trial(step, value, float(new_gradient @ direction))
            step = line.send(trial)
        if trial.slope - start.slope > -_EPSILON * start.slope:
            slot, remembered = remembered % _MEMORY, remembered + 1
            moves[slot], turns[slot] = reached - point, new_gradient - gradient
        point, gradient = reached, new_gradient
        if start.value - value <= 64 * _EPSILON * max(start.value, value, 1.0):
            return End(point, iteration + 1, True)
    return End(point, most_steps, False)


@reordering_kernel
def _direction(gradient: Floats, moves: Floats, turns: Floats, remembered: int) -> Floats:
    """The two-loop recursion (Nocedal 1980). `moves` and `turns` are rings."""
    direction, shares, curvatures = -gradient, np.empty(_MEMORY), np.empty(_MEMORY)
    oldest, scale = max(0, remembered - _MEMORY), 1.0
    for age in range(remembered - 1, oldest - 1, -1):
        slot = age % _MEMORY
        curvatures[slot] = _dot(moves[slot], turns[slot])
        shares[slot] = _dot(moves[slot], direction) / curvatures[slot]
        for at in range(len(direction)):
            direction[at] -= shares[slot] * turns[slot, at]
        if age == remembered - 1:
            scale = curvatures[slot] / _dot(turns[slot], turns[slot])
    for at in range(len(direction)):
        direction[at] *= scale
    for age in range(oldest, remembered):
        slot = age % _MEMORY
        share = shares[slot] - _dot(turns[slot], direction) / curvatures[slot]
        for at in range(len(direction)):
            direction[at] += share * moves[slot, at]
    return direction


@reordering_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


class Trial(NamedTuple):
    step: float
    value: float
    slope: float

    def tilted(self, slope: float) -> "Trial":
        return Trial(self.step, self.value - self.step * slope, self.slope - slope)


def _search_line(start: Trial, step: float) -> Generator[float | None, Trial, None]:
    """Moré and Thuente (1994). Yields steps, is sent how each fared, and accepts one by None."""
    wanted = _DECREASE * start.slope
    best = other = start
    is_bracketed, is_tilting = False, True
    low, high, widths = 0.0, 5 * step, (2 * _LONGEST, _LONGEST)

    def is_stuck() -> bool:
        return is_bracketed and (not low < step < high or high - low <= _NARROW * high)

    while True:
        trial = yield step
        is_lower = trial.value <= start.value + step * wanted
        if is_stuck() or (is_lower and abs(trial.slope) <= -_CURVATURE * start.slope):
            yield None
        is_tilting &= not (is_lower and trial.slope >= 0)
        tilt = wanted if is_tilting and trial.value <= best.value and not is_lower else 0.0
        near, far, here = (each.tilted(tilt) for each in (best, other, trial))
        step = _next_step(near, far if is_bracketed else None, here, low, high)
        if here.value > near.value:
            other, is_bracketed = trial, True
        elif here.slope * near.slope < 0:
            best, other, is_bracketed = trial, best, True
        else:
            best = trial
        if is_bracketed:
            low, high = sorted((best.step, other.step))
            if high - low >= 0.66 * widths[0]:
                step = (low + high) / 2
            widths = widths[1], high - low
        else:
            low, high = step + 1.1 * (step - best.step), step + 4 * (step - best.step)
        step = min(max(step, 0.0), _LONGEST)
        if is_stuck():
            step = best.step


def _next_step(best: Trial, other: Trial | None, trial: Trial, low: float, high: float) -> float:
    """The paper's four cases. `other` is the bracket's far end, once there is a bracket."""
    span = trial.step - best.step
    limit = high if span > 0 else low

    def reach(step: float) -> float:
        return abs(step - trial.step)

    if trial.value > best.value:
        cubic = _cubic(best, trial)[0]
        square = best.step + span / 2 * best.slope / (
            (best.value - trial.value) / span + best.slope
        )
        return cubic if abs(cubic - best.step) < abs(square - best.step) else (cubic + square) / 2
    if trial.slope * best.slope >= 0 and abs(trial.slope) >= abs(best.slope):
        return limit if other is None else _cubic(trial, other)[0]
    secant = trial.step - span * trial.slope / (trial.slope - best.slope)
    cubic, has_minimum = _cubic(trial, best)
    if trial.slope * best.slope < 0:
        return max(secant, cubic, key=reach)
    if not has_minimum or (cubic - trial.step) * span <= 0:
        cubic = limit
    if other is None:
        return min(max(max(secant, cubic, key=reach), low), high)
    furthest = trial.step + 0.66 * (other.step - trial.step)
    return (min if span > 0 else max)(furthest, min(secant, cubic, key=reach))


def _cubic(first: Trial, second: Trial) -> tuple[float, bool]:
    """Where the cubic through two trials has its minimum, and whether it has one."""
    span = second.step - first.step
    bend = 3 * (first.value - second.value) / span + first.slope + second.slope
    root = math.copysign(math.sqrt(max(bend * bend - first.slope * second.slope, 0.0)), span)
    share = (root - first.slope + bend) / (2 * root - first.slope + second.slope)
    return first.step + share * span, root != 0
