"""Predictors that are made of other predictors: means, blends, stacks and changes of scale."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.links import Link, from_logs
from riskpath._core.path import Predictor
from riskpath._model.expression import Expression, beside, class_scores, total
from riskpath._model.parts import (
    Part,
    checked_outputs,
    require,
    require_array,
    require_part,
    require_predictor,
)

# A share of 0 only says that a class is rare nearby.
_FLOOR = 0.05
# No member may rule a class out by more log-odds than this.
_DEEPEST = -14.0
LARGEST_LOG = 700.0


@dataclass(frozen=True, eq=False)
class Mean(Part):
    """The mean of like predictors' raw outputs."""

    kind = "mean"

    members: tuple[Part, ...]

    @property
    def link(self) -> Link:
        return self._predictors[0].link

    @property
    def _predictors(self) -> tuple[Predictor, ...]:
        return cast(tuple[Predictor, ...], self.members)

    def raw(self, features: Floats) -> Floats:
        first, *rest = self._predictors
        return sum((each.raw(features) for each in rest), first.raw(features)) / len(self.members)

    def exported(self, features: Expression) -> Expression:
        return total(each.exported(features) for each in self.members) / len(self.members)

    def check(self, columns: int, classes: int) -> None:
        require(isinstance(self.members, tuple) and self.members, "the mean has no members")
        for member in self.members:
            require_predictor(member, columns, classes)
        require(all(each.link == self.link for each in self._predictors), "the links differ")


def logged(shares: Floats) -> Floats:
    return np.log(np.maximum(shares, 0) + _FLOOR)


@dataclass(frozen=True, eq=False)
class LoggedShares(Part):
    """A predictor of the classes' shares, read as logarithms so that it blends with log-odds."""

    kind = "logged-shares"

    inner: Part

    @property
    def link(self) -> Link:
        return "softmax"

    def raw(self, features: Floats) -> Floats:
        return logged(cast(Predictor, self.inner).raw(features))

    def exported(self, features: Expression) -> Expression:
        return (self.inner.exported(features).at_least(0) + _FLOOR).each("Log")

    def check(self, columns: int, classes: int) -> None:
        require_predictor(self.inner, columns, classes)
        require(cast(Predictor, self.inner).link == "shares", "the predictor gives no shares")


@dataclass(frozen=True, eq=False)
class BlendedPredictor(Part):
    """A weighted sum of several predictors' scores."""

    kind = "blend"

    members: tuple[Part, ...]
    weights: Floats
    offsets: Floats
    link: Link
    """Identity or softmax."""

    def raw(self, features: Floats) -> Floats:
        return self.summed(self.scores(features))

    def scores(self, features: Floats) -> list[Floats]:
        members = cast(tuple[Predictor, ...], self.members)
        return [blendable(member.raw(features), member.link) for member in members]

    def summed(self, scores: list[Floats]) -> Floats:
        out = np.tile(self.offsets, (len(scores[0]), 1))
        for each, weight in zip(scores, self.weights, strict=True):
            out += weight * each
        return out

    def exported(self, features: Expression) -> Expression:
        return self.exported_sum(self.exported_scores(features))

    def exported_scores(self, features: Expression) -> list[Expression]:
        return [_exported_blendable(member, features) for member in self.members]

    def exported_sum(self, scores: list[Expression]) -> Expression:
        first, *rest = (each * weight for each, weight in zip(scores, self.weights, strict=True))
        return total([first + self.offsets, *rest])

    def check(self, columns: int, classes: int) -> None:
        require(isinstance(self.members, tuple) and self.members, "the blend has no members")
        for member in self.members:
            require_predictor(member, columns, classes)
        require(self.link in ("identity", "softmax"), "the link does not suit a blend")
        require_array("weights", self.weights, np.float64, len(self.members))
        require_array("offsets", self.offsets, np.float64, checked_outputs(self.link, classes))


def blendable(raw: Floats, link: Link) -> Floats:
    """The value, or a score for each class."""
    if link in ("identity", "shares"):
        return raw
    if link == "logistic":
        raw = np.hstack([np.zeros_like(raw), raw])
    return np.maximum(raw - raw.max(axis=1, keepdims=True), _DEEPEST)


def _exported_blendable(member: Part, features: Expression) -> Expression:
    raw, link = member.exported(features).named(member.kind), cast(Predictor, member).link
    if link in ("identity", "shares"):
        return raw
    scores = class_scores(raw, link)
    return (scores - scores.max()).at_least(_DEEPEST)


@dataclass(frozen=True, eq=False)
class Stacked(Part):
    """A blend, and a second model that reads its members' scores beside the columns."""

    kind = "stacked"

    blend: BlendedPredictor
    second: Part
    """Reads the `opinions`, and then the columns."""
    weights: Floats
    """Of the blend, and of the second model."""
    offsets: Floats

    @property
    def link(self) -> Link:
        return self.blend.link

    def raw(self, features: Floats) -> Floats:
        second, scores = cast(Predictor, self.second), self.blend.scores(features)
        blended = self.blend.summed(scores)
        revised = second.raw(np.hstack([opinions([*scores, blended]), features]))
        both = np.array([blended, blendable(revised, second.link)])
        return np.tensordot(self.weights, both, 1) + self.offsets

    def exported(self, features: Expression) -> Expression:
        scores = self.blend.exported_scores(features)
        said = [*scores, blended := self.blend.exported_sum(scores)]
        if (outputs := blended.width) > 1:
            centred = (each - each.sum() / outputs for each in said)
            said = [each.take([1]) if outputs == 2 else each for each in centred]
        revised = _exported_blendable(self.second, beside([*said, features]))
        return blended * self.weights[0] + revised * self.weights[1] + self.offsets

    def check(self, columns: int, classes: int) -> None:
        require_part(self.blend, BlendedPredictor, columns, classes)
        width = (len(self.blend.members) + 1) * (classes if classes > 2 else 1)
        require_predictor(self.second, width + columns, classes)
        require_array("weights", self.weights, np.float64, 2)
        require_array("offsets", self.offsets, np.float64, len(self.blend.offsets))


def opinions(scores: list[Floats]) -> Floats:
    """Several models' scores side by side. Only the differences between classes mean anything."""
    if (outputs := scores[0].shape[1]) == 1:
        return np.hstack(scores)
    centred = (each - each.mean(axis=1, keepdims=True) for each in scores)
    return np.hstack([each[:, 1:] if outputs == 2 else each for each in centred])


@dataclass(frozen=True, eq=False)
class Unlogging(Part):
    """exp(output + offset) − shift, and never below 0."""

    kind = "unlogging"

    shift: int
    offset: float
    highest: float
    """Of the exponent: a straight line in logarithms soon runs wild."""

    def apply(self, logs: Floats) -> Floats:
        return from_logs(np.minimum(logs + self.offset, self.highest), self.shift)

    def exported(self, logs: Expression) -> Expression:
        values = (logs + self.offset).at_most(self.highest).each("Exp")
        return (values - 1).at_least(0) if self.shift else values

    def check(self, columns: int, classes: int) -> None:
        require(type(self.shift) is int and self.shift in (0, 1), "the shift is out of range")
        for value in (self.offset, self.highest):
            is_usable = isinstance(value, float) and -2 * LARGEST_LOG < value <= LARGEST_LOG
            require(is_usable, "a logarithm is out of range")


@dataclass(frozen=True, eq=False)
class Exponential(Part):
    """A predictor that was fitted on the target's logarithm, read in the target's own units."""

    kind = "exponential"

    inner: Part
    unlogging: Unlogging

    @property
    def link(self) -> Link:
        return "identity"

    def raw(self, features: Floats) -> Floats:
        return self.unlogging.apply(cast(Predictor, self.inner).raw(features))

    def exported(self, features: Expression) -> Expression:
        return self.unlogging.exported(self.inner.exported(features))

    def check(self, columns: int, classes: int) -> None:
        require(isinstance(self.unlogging, Unlogging), "a part has the wrong type")
        require(not classes, "a logarithm does not suit the task")
        require_predictor(self.inner, columns, classes)
        self.unlogging.check(columns, classes)


@dataclass(frozen=True, eq=False)
class Exposed(Part):
    """A predictor of a rate, times each row's exposure."""

    kind = "exposed"

    inner: Part
    """Fitted with every exposure set to 1."""
    column: int
    unit: float
    """The exposure that the rate is for."""

    @property
    def link(self) -> Link:
        return "identity"

    def raw(self, features: Floats) -> Floats:
        rates = cast(Predictor, self.inner).raw(at_unit_exposure(features, self.column))
        return rates * (features[:, [self.column]] / self.unit)

    def exported(self, features: Expression) -> Expression:
        exposure = features.take([self.column])
        rates = self.inner.exported(features.replaced([self.column], exposure.each("Fixed", 1)))
        return rates * ((exposure >= 0).choose(exposure, np.nan) / self.unit)

    def check(self, columns: int, classes: int) -> None:
        require(not classes, "an exposure does not suit the task")
        require(type(self.column) is int and 0 <= self.column < columns, "a column is out of range")
        require(isinstance(self.unit, float) and 0 < self.unit < np.inf, "the unit is out of range")
        require_predictor(self.inner, columns, classes)


def at_unit_exposure(features: Floats, column: int) -> Floats:
    return np.where(np.arange(features.shape[1]) == column, 1.0, features)
