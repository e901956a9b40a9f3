"""SAGA (Defazio, Bach and Lacoste-Julien 2014), with scikit-learn's step and order of rows.

On dense rows every weight moves at every step, so the bookkeeping for sparse ones can go.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.arrays import Floats, Ints
from riskpath._numerics.jit import reordering_kernel
from riskpath._sklearn.paths.contract import UnfaithfulError
from riskpath._sklearn.paths.retracing import Problem, Runs, Solver


def l1_share(estimator: Any) -> Any:
    """Of a LogisticRegression's penalty. Before scikit-learn 1.8, `penalty` has the last word."""
    named = {"l1": 1, "l2": 0, None: None}
    return named.get(getattr(estimator, "penalty", "deprecated"), estimator.l1_ratio or 0)


def _run(problem: Problem, costs: Floats) -> Runs:
    fitted, classes = problem.fitted, len(problem.class_weights)
    if sparse.issparse(problem.rows) or fitted.coef_.dtype == np.float32:
        raise UnfaithfulError("saga has no path for sparse input or float32")
    rows, share = np.require(problem.rows, requirements=["C", "W"]), float(l1_share(fitted))
    weights = problem.weights * problem.class_weights[problem.labels]
    limits = bool(fitted.fit_intercept), problem.seed(1), float(fitted.tol), int(fitted.max_iter)
    smoothness = (np.vecdot(rows, rows).max() + fitted.fit_intercept) / 4
    models = np.zeros((len(costs), 1 if classes == 2 else classes, rows.shape[1] + 1))
    converged = []
    for model, penalty in zip(models, 1 / (len(rows) * costs), strict=True):
        ridge = penalty * (1 - share)
        step = 1 / (2 * (smoothness + ridge) + min(2 * len(rows) * ridge, smoothness + ridge))
        decay, threshold = 1 - step * ridge, step * penalty * share
        converged.append(
            _descend(rows, problem.labels, weights, step, decay, threshold, *limits, model)
        )
    return Runs(models, np.array(converged))


@reordering_kernel
def _descend(
    rows: Floats,
    labels: Ints,
    weights: Floats,
    step: float,
    decay: float,
    threshold: float,
    has_intercept: bool,
    state: int,
    tol: float,
    most_epochs: int,
    model: Floats,
) -> bool:
    """Moves `model` from zero, and says whether it settled."""
    (height, width), outputs = rows.shape, len(model)
    sums, before = np.zeros((outputs, width + 1)), np.zeros((outputs, width + 1))
    remembered, chances = np.zeros((height, outputs)), np.zeros(outputs)
    visits, seen = np.zeros(height), 0
    for _ in range(most_epochs):
        for _ in range(height):
            state ^= (state << 13) & 0xFFFFFFFF  # Marsaglia's xorshift
            state ^= state >> 17
            state ^= (state << 5) & 0xFFFFFFFF
            row = np.uint32(state & 0x7FFFFFFF) % np.uint32(height)
            seen += visits[row] == 0
            visits[row] += 1

            peak = 0.0 if outputs == 1 else -np.inf
            for output in range(outputs):
                score = model[output, width]
                for column in range(width):
                    score += rows[row, column] * model[output, column]
                chances[output], peak = score, max(peak, score)
            total = math.exp(-peak) if outputs == 1 else 0.0
            for output in range(outputs):
                chances[output] = math.exp(chances[output] - peak)
                total += chances[output]

            mean_step = step / seen
            for output in range(outputs):
                is_own = labels[row] == output + (outputs == 1)
                slope = weights[row] * (chances[output] / total - is_own)
                change, remembered[row, output] = slope - remembered[row, output], slope
                push = change * (step - mean_step)
                for column in range(width):
                    cell = rows[row, column]
                    summed = sums[output, column] = sums[output, column] + change * cell
                    moved = decay * model[output, column] - push * cell - mean_step * summed
                    model[output, column] = math.copysign(max(abs(moved) - threshold, 0.0), moved)
                if has_intercept:
                    sums[output, width] += change
                    model[output, width] -= push + mean_step * sums[output, width]

        largest = farthest = 0.0
        for output in range(outputs):
            for column in range(width):
                weight = model[output, column]
                largest = max(largest, abs(weight))
                farthest = max(farthest, abs(weight - before[output, column]))
                before[output, column] = weight
        if farthest <= tol * largest:
            return True
    return False


SAGA = Solver("saga", _run, "last")
