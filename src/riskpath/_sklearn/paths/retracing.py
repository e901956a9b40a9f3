"""Paths that take the very steps of LIBLINEAR or SAGA, only faster.

These solvers stop far enough from the optimum to move a score, so the optimum would not do. A
short real fit shows that the steps are still theirs. A run's shadow is the same run on stirred
rows: where the two part, rounding decides the fit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_random_state

from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._sklearn.paths.contract import OTHER_STEPS, UnfaithfulError, Weights, as_rows, or_ones
from riskpath._sklearn.paths.linear_classifiers import (
    Solved,
    class_weights,
    first_steps,
    model_of,
    size_of,
    warn_of_stopping,
)

# Errors in single cells average out over the rows, so this is well above the rounding unit.
_STIRRING = 1e-13
_MOST_DRIFT = 1e-9  # as a share of a model's scores
_MOST_SEED = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Problem:
    fitted: Any
    """One of scikit-learn's own fits, for its options."""
    random_state: Any
    rows: Any
    labels: Ints
    weights: Floats
    class_weights: Floats

    def seed(self, least: int) -> int:
        """What scikit-learn would draw for its solver."""
        return int(
            check_random_state(clone(self.random_state, safe=False)).randint(least, _MOST_SEED)
        )

    @cached_property
    def _order(self) -> Ints:
        """LIBLINEAR takes the rows that have weight, class by class."""
        kept = np.flatnonzero(self.weights)
        return kept[np.argsort(self.labels[kept], kind="stable")]

    def design(self) -> Any:
        """LIBLINEAR's rows. A last column stands for any intercept, penalised like the others."""
        rows = self.rows[self._order]
        if not self.fitted.fit_intercept:
            return rows
        last = np.full((len(self._order), 1), float(self.fitted.intercept_scaling))
        if sparse.issparse(rows):
            return sparse.hstack([rows, sparse.csr_array(last)], format="csr")
        return np.hstack([rows, last])

    def duels(self) -> tuple[Floats, Floats]:
        """Each class against the rest: (duels, rows) signs, and LIBLINEAR's tolerances."""
        labels, classes = self.labels[self._order], len(self.class_weights)
        is_own = labels == np.arange(int(classes == 2), classes)[:, None]
        fewer = np.minimum(is_own.sum(axis=1), (~is_own).sum(axis=1))
        return np.where(is_own, 1.0, -1.0), self.fitted.tol * fewer / len(labels)

    def costs(self, cost: float, signs: Floats) -> Floats:
        """Each row's, in one duel. Among many classes, the rest have no class weight."""
        factors = self.class_weights[self.labels[self._order]]
        factors = factors if len(self.class_weights) == 2 else np.where(signs > 0, factors, 1.0)
        return self.weights[self._order] * (cost * factors)

    def as_models(self, points: Floats) -> Floats:
        """From the coefficients of `design`, along the last axis."""
        width, last = self.rows.shape[1], points[..., -1:]
        unit = self.fitted.intercept_scaling * self.fitted.fit_intercept
        return np.concatenate([points[..., :width], unit * last], axis=-1)


class Runs(NamedTuple):
    models: Floats
    """One for each cost; NaN where the run was given up."""
    converged: Bools


@dataclass(frozen=True)
class Solver:
    name: str
    run: Callable[[Problem, Floats], Runs]
    shadowed: Literal["none", "last", "all"]
    """Which runs need a shadow. None do if the solver rounds as scikit-learn's does; and if it
    takes no close decisions, a rigid run at the largest cost vouches for the rest."""


def retrace(
    solver: Solver,
    at_cost: Callable[[float], Any],
    X: Any,
    y: Array,
    weights: Weights,
    costs: list[float],
) -> Solved:
    """`at_cost` makes the unfitted estimator for one value of C."""
    middle = costs[len(costs) // 2]
    estimator = at_cost(middle)
    if estimator.random_state is None:
        estimator.set_params(random_state=check_random_state(None).randint(_MOST_SEED))
    fitted, rows = first_steps(estimator, X, y, weights), as_rows(X)
    labels, masses = np.searchsorted(fitted.classes_, y), or_ones(weights, len(y))
    factors = class_weights(fitted, y, weights)
    if not (np.bincount(labels, masses) * factors > 0).all():
        raise UnfaithfulError("a class has no weight")
    problem = Problem(fitted, estimator.random_state, rows, labels, masses, factors)
    with np.errstate(all="ignore"):  # a run that overflows ends as NaN, and is refitted
        (early,), _ = solver.run(problem, np.array([middle], float))
        allowed = 0 if solver.shadowed == "none" else _MOST_DRIFT
        if not _is_within(allowed, rows, early, model_of(fitted)):
            raise UnfaithfulError(OTHER_STEPS)

        fitted.set_params(max_iter=estimator.max_iter)
        models, converged = solver.run(problem, np.array(costs, float))
        shadows, is_steady = None, np.ones(len(costs), bool)
        if solver.shadowed != "none":
            shadows = _shadows(solver, problem, np.array(costs, float), models)
            pairs = zip(models, shadows, strict=True)
            is_steady = np.array([_is_within(_MOST_DRIFT, rows, *pair) for pair in pairs])
    warn_of_stopping(fitted, solver.name, is_steady & ~converged)
    return Solved(fitted, list(models), is_steady, shadows=shadows)


def _shadows(solver: Solver, problem: Problem, costs: Floats, models: Floats) -> Floats:
    stirred = replace(problem, rows=_stirred(problem.rows))
    if solver.shadowed == "last":
        (last,), _ = solver.run(stirred, costs[-1:])
        if _is_within(_MOST_DRIFT / 100, problem.rows, models[-1], last):
            return _stirred(models)
    return solver.run(stirred, costs).models


def _stirred(numbers: Any) -> Any:
    """Zeros stay zeros."""
    copy = numbers.copy()
    cells = copy.data if sparse.issparse(copy) else copy
    cells *= np.random.default_rng(0).uniform(1 - _STIRRING, 1 + _STIRRING, cells.shape)
    return copy


def _is_within(share: float, rows: Any, model: Floats, other: Floats) -> bool:
    return size_of(rows, model - other) <= share * size_of(rows, model) < np.inf
