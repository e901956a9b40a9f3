"""A sequential test that watches batches of losses for ever, in constant memory."""

from dataclasses import dataclass, replace

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._numerics.jit import kernel
from riskpath.bounds._betting import unit_floats

_STAKES = 16
_BOLDEST = 0.8
# The most timid stake suits a rise of this share of the limit.
_SMALLEST_RISE = 1 / 16
# Half of the capital is spent within this many rows.
_HALF_SPENT = 2000.0
# Exceeds the rounding error of one row's arithmetic, so that wealth errs downwards.
_ROUNDING = 1e-13
# Wealth beyond this is thrown away, which only a δ too small ever to alarm will notice.
_RICHEST = 1e300


@dataclass(frozen=True)
class Watch:
    """The test of "every loss has an expected value of at most `limit`", after `rows` rows."""

    limit: float
    delta: float
    rows: int = 0
    wealth: tuple[float, ...] = (0.0,) * _STAKES
    """Of each stake's bets on whole batches, which alone raise the alarm."""
    row_wealth: tuple[float, ...] = (0.0,) * _STAKES
    """Of the same bets made row by row, which only say where in a batch the evidence lies."""
    has_alarm: bool = False

    def __post_init__(self) -> None:
        if not (0 < self.limit < 1 and 0 <= self.delta < 1 and self.rows >= 0):
            raise ValueError("A watch needs 0 < limit < 1, 0 ≤ delta < 1 and rows ≥ 0.")
        for wealth in (self.wealth, self.row_wealth):
            if len(wealth) != _STAKES or not all(0 <= each <= _RICHEST for each in wealth):
                raise ValueError(f"A watch's wealth is {_STAKES} finite numbers, none negative.")

    @property
    def unspent(self) -> float:
        """The capital u(t) = 1/(1 + t/2000) that is left after its t rows."""
        return _HALF_SPENT / (_HALF_SPENT + self.rows)


def advance(watch: Watch, losses: Floats) -> tuple[Watch, int | None]:
    """The state after a batch, and how many of its losses a row-by-row test needs for an alarm.

    A batch of n rows brings the capital u(t) − u(t + n), shared equally among 16 stakes f. Each
    stake's wealth is then multiplied by 1 − f + f·x/limit for every loss x, so their order does
    not matter. The alarm is raised when the wealth and the unspent capital add up to 1/δ. By
    Ville's inequality that has probability at most δ of ever happening, if each loss lies in
    [0, 1] and, in some order of the batch, its expected value given the earlier ones is at most
    the limit. After an alarm only the count of rows moves.
    """
    losses = unit_floats(losses)
    after = replace(watch, rows=watch.rows + len(losses))
    if watch.has_alarm or not len(losses):
        return after, None
    # Testing a higher limit is safe, and keeps the factors finite.
    limit = max(float(watch.limit), 1e-300)
    stakes = np.geomspace(limit * _SMALLEST_RISE, _BOLDEST, _STAKES)
    # u(t) − u(t + n), in a form that does not cancel.
    capital = after.unspent * len(losses) / (_HALF_SPENT + watch.rows)
    logs = np.log(np.add(watch.wealth, capital / _STAKES)) + _log_gains(losses / limit, stakes)
    wealth = np.exp(np.minimum(logs, np.log(_RICHEST / 2)))
    has_alarm = bool((wealth.sum() + after.unspent) * watch.delta >= 1 + _ROUNDING)
    row_wealth = np.array(watch.row_wealth, dtype=float)
    taken = _bet_by_row(row_wealth, stakes, losses, limit, float(watch.delta), float(watch.rows))
    kept = tuple((wealth if taken else row_wealth).tolist())
    after = replace(after, wealth=tuple(wealth.tolist()), row_wealth=kept, has_alarm=has_alarm)
    return after, taken or None


def _log_gains(ratios: Floats, stakes: Floats) -> Floats:
    """Σ ln(1 − f + f·ratio) for each stake f, rounded down. Any order gives the same bits."""
    values, counts = np.unique(ratios, return_counts=True)
    terms = (counts * np.log1p(stake * (values - 1)) for stake in stakes)
    return np.array([each.sum() - _ROUNDING * (len(ratios) + abs(each).sum()) for each in terms])


@kernel
def _bet_by_row(
    wealth: Floats, stakes: Floats, losses: Floats, limit: float, delta: float, earlier: float
) -> int:
    """Update `wealth` in place. Return how many losses it took to reach 1/δ, or 0."""
    for row in range(len(losses)):
        age = _HALF_SPENT + earlier + row
        total = _HALF_SPENT / (age + 1)
        capital = total / (age * _STAKES)
        ratio = losses[row] / limit
        for k in range(_STAKES):
            wealth[k] = min((wealth[k] + capital) * (1 - stakes[k] + stakes[k] * ratio), _RICHEST)
            total += wealth[k]
        if total * delta >= 1:
            return row + 1
    return 0
