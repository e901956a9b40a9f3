"""Rules whose score is a proved bound on the level's error rate, or on its capped miss."""

import math
from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.capacity import GrowthBound, Margin, Misses
from riskpath._core.dataset import Dataset
from riskpath._core.metric import Metric
from riskpath._core.rule import Evidence, Probe, Rule, Scores, first_least
from riskpath._core.text import round_up
from riskpath.bounds._margin import pac_bayes_upper
from riskpath.bounds._uniform import hypergeometric_upper, kl_upper, log_sauer
from riskpath.bounds._vc import capped_upper

_GHOSTS_PER_ROW = 4
_CAP_QUANTILE = 0.9
# A smaller δ is near underflow, where it may have been rounded up, or is zero: it proves nothing.
_LEAST_DELTA = 1e-300


@dataclass(frozen=True, kw_only=True)
class SRM(Rule):
    """Structural risk minimisation: the least VC bound, δ being shared among all levels.

    The bound is hypergeometric tail inversion (Leboeuf et al. 2021) on a proved growth function.
    For SVMs and linear models of bounded norm it is a PAC-Bayes bound from the margins. For
    regression it bounds the mean absolute error up to a cap, through the pseudo-dimension.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(400, 2))
        >>> rp.select(X, X[:, 0] > 0, families="tree", rule=rp.rules.SRM()).params
        {'leaves': 2}
    """

    name = "srm"
    _is_bound = _wants_proofs = True

    def _obstacle(self, offers: set[str], data: Dataset, loss: Metric) -> str | None:
        proved = {"growth", "margin", "misses"} & offers
        lack = None if proved else "it has no proved capacity for this task"
        return _bound_obstacle(data, loss) or lack

    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores:
        if (margin := evidence.capacity.margin) is not None:
            return _margin_scores(margin, evidence.delta)
        growth, rows = evidence.capacity.growth, evidence.data.rows
        if (misses := evidence.capacity.misses) is not None:
            return capped_scores(misses, rows, scoring_cap(evidence.data), evidence.delta)
        assert growth is not None
        ghosts, log_growth = _GHOSTS_PER_ROW * rows, _log_growth(growth, rows)
        delta = evidence.delta / len(evidence.levels)
        errors = evidence.train.sums
        upper = hypergeometric_upper(errors, rows, ghosts, log_growth, max(delta, _LEAST_DELTA))
        return _bounds(upper, delta)


@dataclass(frozen=True, kw_only=True)
class Occam(Rule):
    """The least Occam's-razor bound: a model that is short to write down cannot overfit much.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(400, 2))
        >>> rp.select(X, X[:, 0] > 0, families="tree", rule=rp.rules.Occam()).params
        {'leaves': 2}
    """

    name = "occam"
    _is_bound = True

    def _obstacle(self, offers: set[str], data: Dataset, loss: Metric) -> str | None:
        if loss.task == "regression":
            return "the rule bounds only the error rate of classification"
        lack = None if "code" in offers else "its models have no finite code"
        return _bound_obstacle(data, loss) or lack

    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores:
        code = evidence.capacity.code
        assert code is not None
        # Rows that the code points at prove nothing; all the errors are charged to the others.
        others = evidence.data.rows - code.rows
        scored = np.maximum(others, 1)
        budget = (code.bits * math.log(2) - math.log(max(evidence.delta, _LEAST_DELTA))) / scored
        upper = kl_upper(np.minimum(evidence.train.sums / scored, 1), budget)
        return _bounds(np.where(others >= 1, upper, 1.0), evidence.delta)


def scoring_cap(data: Dataset) -> float:
    """The cap on a miss that all paths share, so that they compare. The median seldom passes it."""
    spread = float(np.ptp(data.targets))
    cap = float(np.quantile(np.abs(data.targets - np.median(data.targets)), _CAP_QUANTILE))
    return round_up(cap if cap > 1e-9 * spread else spread)


def capped_scores(misses: Misses, rows: int, cap: float, delta: float) -> Scores:
    """One event covers every level and every cap, as each class's weight is in its growth."""
    upper = 2 * misses.rounding + capped_upper(
        misses.sizes,
        misses.beyond,
        cap,
        rows=rows,
        ghosts=_GHOSTS_PER_ROW * rows,
        log_growth=_log_growth(misses.growth, rows),
        limits=misses.limits,
        delta=max(delta, _LEAST_DELTA),
    )
    return _bounds(upper, delta, cap)


def _margin_scores(margin: Margin, delta: float) -> Scores:
    """One event covers every level, so they need not share δ."""
    share = delta * math.exp(-margin.choice_cost)
    usable = max(share, _LEAST_DELTA)
    return _bounds(pac_bayes_upper(margin.counts, margin.novelty, margin.rounding, usable), share)


def _log_growth(growth: GrowthBound, rows: int) -> Floats:
    """The log of the growth function, on the rows and their ghost sample."""
    points = (1 + _GHOSTS_PER_ROW) * rows
    named = growth.offset + growth.degree * math.log(points + 1)
    return named + log_sauer(points, growth.dimension)


def _bounds(upper: Floats, delta: float, most: float = 1.0) -> Scores:
    """`upper` was found with δ raised to _LEAST_DELTA. Where it proves nothing, it still picks."""
    proved = np.fmin(upper, most) if delta >= _LEAST_DELTA else np.full(len(upper), most)
    return Scores(proved, "bound", first_least(upper))


def _bound_obstacle(data: Dataset, loss: Metric) -> str | None:
    if loss.power is None:
        return "the rule bounds only the error rate, or the capped miss of a regression"
    if not data.independent:
        return "the rule's bound needs independent rows"
    return None
