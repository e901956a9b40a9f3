"""One theorem, solved for the error, the sample size or the confidence."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, SupportsFloat

from riskpath._core.cards import card
from riskpath._core.errors import (
    MOST_ROWS,
    RiskPathError,
    require_between,
    require_positive,
    require_share,
    require_whole,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from riskpath.bounds._plot import LimitCurve

# Covers the rounding error of a formula, so that a bound errs upwards.
_SAFETY = 1 + 1e-13
_LEAST_DELTA = 1e-300
_ERROR_COUNTS_TRIED = 100


class OutOfReachError(RiskPathError):
    """The question makes sense, but this bound has no answer to it."""


@dataclass(frozen=True, kw_only=True)
class Bound:
    """A limit on the true error, for m independent rows with observed error rate ê.

    If it is `rigorous` and its `assumptions` are met, the chance of a sample on which it fails is
    at most δ. Otherwise it is a heuristic, and guarantees nothing. Every answer is rounded to the
    safe side. The functions of `riskpath.bounds` make these objects.
    """

    name: str
    formula: str
    source: str
    assumptions: str
    rigorous: bool = True
    ceiling: float = 1.0
    """The largest possible loss. A limit that reaches it is vacuous."""
    _limit: Callable[[int, float, float], SupportsFloat] = field(repr=False)  # of m, ê and δ
    _counts_errors: bool = field(default=False, repr=False)
    _needs_no_errors: bool = field(default=False, repr=False)
    _adds_to_observed: bool = field(default=True, repr=False)
    _rounds_itself: bool = field(default=False, repr=False)
    _has_delta: bool = field(default=True, repr=False)

    def error(
        self,
        rows: int,
        *,
        errors: int | None = None,
        error_rate: float | None = None,
        delta: float = 0.05,
    ) -> float:
        """The limit on the true error.

        Args:
            rows: m, the number of rows.
            errors: The errors made on them. By default there are none.
            error_rate: ê, their rate or the mean loss, in place of `errors`.
            delta: δ, the probability that the bound may fail.

        Returns:
            The limit, rounded up. It is not clipped to `ceiling`.
        """
        rows = require_whole("rows", rows, least=1, most=MOST_ROWS)
        rate = self._observed(rows, errors, error_rate)
        return self._value(rows, rate, require_share("delta", delta))

    def rows(self, target: float, *, error_rate: float = 0.0, delta: float = 0.05) -> int:
        """The sample size that brings the limit down to a target.

        Args:
            target: The limit that is wanted.
            error_rate: ê, the error rate or mean loss that will be observed.
            delta: δ, the probability that the bound may fail.

        Returns:
            The fewest rows that are enough.
        """
        target, delta = self._target(target), require_share("delta", delta)
        rate = self._rate(error_rate)
        if self._adds_to_observed and target <= rate:
            raise OutOfReachError(
                f"target ({target:g}) must be above error_rate ({rate:g}): "
                "no number of rows certifies less than is observed."
            )
        rows = fewest_rows(lambda m: self._value(m, rate, delta) <= target)
        if not self._counts_errors:
            return rows

        # Errors come whole: take the first count whose rows leave room for the rate.
        errors, tried = whole_errors(rate, rows), 0
        while True:
            rows = self._rows_allowing(errors, target, delta)
            if whole_errors(rate, rows) <= errors:
                return rows
            tried += 1
            stride = 2 ** max(0, tried - _ERROR_COUNTS_TRIED)
            errors = max(whole_errors(rate, rows), errors + stride)

    def delta(
        self,
        target: float,
        rows: int,
        *,
        errors: int | None = None,
        error_rate: float | None = None,
    ) -> float:
        """The δ at which the limit equals a target.

        Args:
            target: The limit that is wanted.
            rows: m, the number of rows.
            errors: The errors made on them. By default there are none.
            error_rate: ê, their rate or the mean loss, in place of `errors`.

        Returns:
            The least such δ, down to 1e-300; 1 if there is none.
        """
        target, rows = self._target(target), require_whole("rows", rows, least=1, most=MOST_ROWS)
        rate = self._observed(rows, errors, error_rate)
        if not self._has_delta:
            raise OutOfReachError(f"{self.name} has no δ, so it gives no confidence.")
        if self._value(rows, rate, _LEAST_DELTA) <= target:
            return _LEAST_DELTA
        low, high = math.log(_LEAST_DELTA), 0.0
        for _ in range(52):
            middle = (low + high) / 2
            if self._value(rows, rate, math.exp(middle)) <= target:
                high = middle
            else:
                low = middle
        return math.exp(high)

    def plot(
        self,
        *,
        beside: "Bound | Iterable[Bound]" = (),
        error_rate: float = 0.0,
        delta: float = 0.05,
        target: float | None = None,
        rows: Sequence[int] | None = None,
    ) -> "Figure":
        """Draw the limit against the number of rows.

        Args:
            beside: Other bounds to draw.
            error_rate: ê, the error rate or mean loss that is observed.
            delta: δ, the probability that each bound may fail.
            target: A limit to mark with a line.
            rows: The fewest and the most rows to show. By default the whole fall is in view.

        Returns:
            A Matplotlib figure.
        """
        from riskpath.bounds._plot import bounds_figure

        shown = [self, *(beside if isinstance(beside, Iterable) else [beside])]
        if not all(isinstance(each, Bound) for each in shown):
            raise RiskPathError("beside must be a list of bounds, such as [vapnik_additive(10)].")
        delta = require_share("delta", delta)
        return bounds_figure(
            [each._curve(error_rate, delta) for each in shown],
            delta,
            span=None if rows is None else _checked_span(rows),
            target=None if target is None else self._target(target),
        )

    def _curve(self, error_rate: float, delta: float) -> "LimitCurve":
        from riskpath.bounds._plot import LimitCurve

        rate = self._rate(error_rate)
        at = partial(self.error, error_rate=rate, delta=delta)
        return LimitCurve(self.name, self.rigorous, rate * self._adds_to_observed, self.ceiling, at)

    def _repr_html_(self) -> str:
        kind = "a bound" if self.rigorous else "a heuristic, and no bound"
        facts = {"Statement": self.formula, "Assumes": self.assumptions, "Source": self.source}
        return card(f"{self.name}: {kind}", facts)

    def _value(self, rows: int, rate: float, delta: float) -> float:
        value = float(self._limit(rows, rate, delta))
        return value if self._rounds_itself or value == self.ceiling else value * _SAFETY

    def _rows_allowing(self, errors: int, target: float, delta: float) -> int:
        return fewest_rows(lambda m: m > errors and self._value(m, errors / m, delta) <= target)

    def _target(self, target: float) -> float:
        if require_positive("target", target) >= self.ceiling:
            raise RiskPathError(
                f"target must be below {self.ceiling:g}, the largest loss, not {target!r}."
            )
        return float(target)

    def _rate(self, error_rate: float) -> float:
        rate = require_between("error_rate", error_rate, 0, self.ceiling)
        if rate > 0 and self._needs_no_errors:
            raise OutOfReachError(f"{self.name} holds only when no errors are observed.")
        return rate

    def _observed(self, rows: int, errors: int | None, error_rate: float | None) -> float:
        if errors is not None and error_rate is not None:
            raise RiskPathError("Give errors or error_rate, not both.")
        if errors is not None:
            return self._rate(require_whole("errors", errors, least=0, most=rows) / rows)
        rate = self._rate(0 if error_rate is None else error_rate)
        return whole_errors(rate, rows) / rows if self._counts_errors else rate


def _checked_span(rows: Sequence[int]) -> tuple[int, int]:
    ends = list(rows) if isinstance(rows, Iterable) else []
    if len(ends) != 2:
        raise RiskPathError("rows must be the fewest and the most to show, such as (100, 10**6).")
    low = require_whole("The fewest rows", ends[0], least=1, most=MOST_ROWS - 1)
    return low, require_whole("The most rows", ends[1], least=low + 1, most=MOST_ROWS)


def whole_errors(rate: float, rows: int) -> int:
    """rate × rows rounded up, unless only floating point lifts it above a whole number."""
    errors = math.ceil(rate * rows)
    return errors - 1 if errors > 0 and (errors - 1) / rows >= rate else errors


def fewest_rows(enough: Callable[[int], bool]) -> int:
    """A number of rows that is enough while one fewer is not."""
    low, high = 0, 1
    while not enough(high):
        if high == MOST_ROWS:
            raise OutOfReachError("It would take more than 10^15 rows.")
        low, high = high, min(4 * high, MOST_ROWS)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
