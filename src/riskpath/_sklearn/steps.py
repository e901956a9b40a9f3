"""One fold's rows as a pipeline's last step gets them, with each earlier step fitted once."""

import copy
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any, Literal, TypeAlias

from sklearn.utils import _safe_indexing  # public, in spite of its name

from riskpath._core.arrays import Ints
from riskpath._sklearn.paths.contract import UnfaithfulError
from riskpath._sklearn.paths.reducers import REDUCERS, Reducer
from riskpath._sklearn.plan import Reduction, has_earlier_steps, identity
from riskpath._sklearn.weights import SampleWeights

Side: TypeAlias = Literal["train", "test"]


class Stage:
    """The rows after some fitted steps. Each fit gets a copy, since a step may overwrite it."""

    def __init__(
        self, steps: list[Any], training: Callable[[], Any], scored: Callable[[Side], Any]
    ) -> None:
        self.steps, self.training, self.scored = steps, training, scored

    def followed_by(self, steps: list[Any], output: Any) -> "Stage":
        """`output` is what these steps made of the training rows while they were fitted."""

        @cache
        def scored(side: Side) -> Any:
            X = self.scored(side)
            for _, step in steps:
                X = X if step is None or isinstance(step, str) else step.transform(X)
            return X

        training = partial(copy.deepcopy, output)
        return Stage(self.steps + steps, training, lambda side: copy.deepcopy(scored(side)))


def _raw_stage(X: Any, rows: dict[Side, Ints]) -> Stage:
    """GridSearchCV scores the very array that it fitted, and cosine distances can tell."""
    fitted: list[Any] = []

    def training() -> Any:
        fitted[:] = [_safe_indexing(X, rows["train"])]
        return fitted[0]

    def scored(side: Side) -> Any:
        return fitted.pop() if side == "train" and fitted else _safe_indexing(X, rows[side])

    return Stage([], training, scored)


class EarlierSteps:
    """For the candidates of one batch, whose earlier steps differ at most in one reducer's size."""

    def __init__(
        self,
        X: Any,
        y: Any,
        rows: dict[Side, Ints],
        weights: SampleWeights,
        reduction: Reduction | None,
    ) -> None:
        self._y = _safe_indexing(y, rows["train"])
        self._weights, self._reduction, self.start = weights, reduction, _raw_stage(X, rows)
        self._head: Stage | None = None
        self._reducer: Reducer | str | None = None
        self._latest: tuple[Hashable, Stage] | None = None
        self.has_narrowed = False
        self.reasons: list[str] = []
        """Why some sizes had fits of their own."""

    def stage(self, estimator: Any) -> Stage:
        if not has_earlier_steps(estimator):
            return self.start
        if self._reduction is None:
            return self._before(estimator, -1)
        at = self._reduction.position
        name, step = estimator.steps[at]
        size = getattr(step, REDUCERS[type(step)].parameter)
        if self._latest is None or self._latest[0] != identity({name: size}):
            stage = self._before(estimator, at)
            try:
                narrowed, output = self.reducer(estimator).narrowed(size)
            except UnfaithfulError as error:
                self.reasons.append(str(error))
            else:
                stage, self.has_narrowed = stage.followed_by([(name, narrowed)], output), True
            self._latest = identity({name: size}), self._fitted(stage, estimator, -1)
        return self._latest[1]

    def reducer(self, estimator: Any) -> Reducer:
        assert self._reduction is not None
        at = self._reduction.position
        if self._reducer is None:
            step, X = estimator.steps[at][1], self._before(estimator, at).training()
            try:
                self._reducer = REDUCERS[type(step)](step, X, self._y)
            except Exception as error:  # fits of their own then fail, or not
                self._reducer = str(error).partition("\n")[0]
        if isinstance(self._reducer, str):
            raise UnfaithfulError(self._reducer)
        return self._reducer

    def _before(self, estimator: Any, stop: int) -> Stage:
        self._head = self._head or self._fitted(self.start, estimator, stop)
        return self._head

    def _fitted(self, stage: Stage, estimator: Any, stop: int) -> Stage:
        """The steps from this stage on, up to `stop`."""
        if not estimator.steps[len(stage.steps) : stop]:
            return stage
        part = estimator[len(stage.steps) : stop]
        if all(step is None or step == "passthrough" for _, step in part.steps):
            return Stage(stage.steps + part.steps, stage.training, stage.scored)
        output = part.fit_transform(stage.training(), self._y, **self._weights.for_steps(part))
        return stage.followed_by(part.steps, output)
