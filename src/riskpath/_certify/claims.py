"""From planned claims and scored rows to a certificate. Every way of certifying ends here."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskpath._certify.checking import RequestedCheck, calibration_band
from riskpath._certify.context import CertificateContext
from riskpath._certify.each_subgroup import settle_each, with_other_rows
from riskpath._certify.means import regression_fields
from riskpath._certify.plan import Plan, PlannedClaim
from riskpath._certify.rates import Rates
from riskpath._certify.requirement import Outcome, one_value, scaled
from riskpath._certify.scoring import ScoredRows
from riskpath._core.arrays import Ints
from riskpath._core.metric import Answers, Metric, Statistic, Terms
from riskpath._core.randomness import stream
from riskpath._core.rule import TrainingBound
from riskpath._core.text import counted
from riskpath._metrics.catalogue import metric_named
from riskpath._metrics.error import Cost
from riskpath._metrics.statistics import BoundedMean
from riskpath._model.encoding.target import MOST_CLASSES
from riskpath._model.operating_point import SubgroupSetting
from riskpath._report.certificate import Certificate
from riskpath._results.certificate import Claim, Recall, Roc
from riskpath._results.checks import Check
from riskpath.bounds._holdout import class_uppers

# Beyond it, a weighted sum of losses could overflow.
_LARGEST_LOSS = 1e150
_POINTS_A_CLASS = 25
_OTHER_ROWS = (
    "A row of none of the subgroups gets the loosest of their settings, and no guarantee of its "
    "own. The required metric's bound on all rows allows for such rows only if any was scored."
)


def certify_rows(
    plan: Plan,
    scoring: ScoredRows,
    context: CertificateContext,
    *,
    proved: TrainingBound | None = None,
) -> Certificate:
    """If the model was trained on these rows, the bound on its loss must be `proved` otherwise."""
    evidence = _Evidence.of(plan, scoring)
    rows, terms, outcome = evidence.rows, scoring.terms, evidence.outcome
    metrics = {claim.metric: scoring.ready(claim.metric) for claim in plan.claims}
    if proved:
        bounds = [_Bound(proved.upper, proved.method, plan.claims[0].delta)]
    else:
        bounds = [evidence.bound(claim, metrics[claim.metric]) for claim in plan.claims]
    loss, known = metrics[plan.claims[0].metric], scoring.known or rows
    observed, fixed = loss.statistic(rows).observed, loss.best_constant(known)
    costs = next((each.terms.costs for each in metrics.values() if isinstance(each, Cost)), None)
    setting = outcome.setting if outcome else None
    threshold = one_value(setting) if setting and setting.use == "threshold" else None

    apart, delta = evidence.paying(metric_named("error"), plan.separate_delta)
    recalls = () if proved else _recalls(apart, terms, delta, stream(scoring.seed, "recalls"))
    rng = stream(scoring.seed, "roc")
    roc = None if proved else _roc(rows, terms, plan.separate_delta, threshold, rng)
    about = unscored_classes(metrics.values(), rows)
    if threshold is not None and len(terms.classes) > 2:
        about += ("Below the threshold, the answer is the other class that scores highest.",)
    thresholds = None
    if isinstance(setting, SubgroupSetting):
        thresholds = dict(zip(plan.subgroups, setting.values.tolist(), strict=True))
        about += (_OTHER_ROWS,)
    claims = tuple(
        evidence.claim(claim, metrics[claim.metric], bound)
        for claim, bound in zip(plan.claims, bounds, strict=True)
    )
    checks = tuple(evidence.check(each, metrics[each.metric], claims) for each in plan.checks)
    band = calibration_band(rows, terms.positive, plan.separate_delta, stream(scoring.seed, "band"))
    return Certificate(
        upper=bounds[0].upper,
        loss=loss.name,
        cap=loss.terms.cap,
        method=bounds[0].method,
        n=len(rows),
        observed=loss.ceiling if observed is None else observed,
        errors=int(rows.missed.sum()) if terms.classes and rows.predicted is not None else None,
        over_cap=_over_cap(loss, rows),
        baseline=loss.baseline(known, rows),
        baseline_answer=str(terms.classes[int(fixed)]) if terms.classes else fixed,
        costs=tuple(costs.to_list()) if costs else None,
        recalls=recalls,
        recall_delta=plan.separate_delta if recalls else None,
        per_row=evidence.per_row(loss),
        claims=claims,
        uncapped=None if claims[0].uncapped is None else loss.known(claims[0].uncapped),
        positive=None if terms.positive is None else str(terms.classes[terms.positive]),
        required=scaled(outcome.record, scoring.rows_gathered) if outcome else None,
        met=setting is not None if outcome else None,
        threshold=one_value(setting),
        thresholds=thresholds,
        roc=roc,
        calibration_band=None if proved else band,
        checks=checks,
        per_exposure=rows.exposures is not None,
        **({} if proved else regression_fields(loss, scoring, plan.separate_delta)),
        **context.fields(about, rows, is_set=setting is not None),
    )


@dataclass(frozen=True)
class _Bound:
    """An upper bound on a metric's loss."""

    upper: float
    method: str
    delta: float
    level: float | None = None
    """What was required of the metric, if this bound meets that."""
    lower: float = 0.0


@dataclass(frozen=True, eq=False)
class _Evidence:
    """The scored rows, with the threshold that they set."""

    plan: Plan
    scoring: ScoredRows
    outcome: Outcome | None
    rows: Answers
    """As the model answers them once any requirement is settled."""

    @classmethod
    def of(cls, plan: Plan, scoring: ScoredRows) -> "_Evidence":
        rows = scoring.rows
        if plan.requirement is None:
            return cls(plan, scoring, None, rows)
        rng = stream(scoring.seed, "requirement")
        terms, delta = scoring.terms, plan.requirement_delta
        if plan.requirement.in_each:
            outcome = settle_each(plan.requirement, plan.subgroups, rows, terms, delta, rng)
        else:
            outcome = plan.requirement.settle(rows, terms, delta, scoring.held_out, rng)
        unset = replace(rows, covered=np.zeros(len(rows), bool))
        return cls(
            plan, scoring, outcome, outcome.setting.applied(rows) if outcome.setting else unset
        )

    def paying(self, metric: Metric, delta: float) -> tuple[Answers, float]:
        """The rows and the δ with which a bound holds for whatever setting these rows gave.

        Half of δ is for the model with no setting, and the rest is divided among the settings.
        """
        requirement, outcome = self.plan.requirement, self.outcome
        if requirement is None or outcome is None:
            return self.rows, delta
        if not requirement.touches(metric):
            return self.rows, delta * (
                outcome.digits_share if requirement.is_opposite(metric) else 1
            )
        others = np.delete(np.arange(len(self.rows)), list(outcome.rows))
        return self.rows.take(others), delta / 2 / outcome.choices

    def bound(self, claim: PlannedClaim, metric: Metric) -> _Bound:
        requirement, outcome = self.plan.requirement, self.outcome
        is_covered = requirement and (claim.subgroup is None or requirement.in_each)
        if (
            requirement
            and is_covered
            and metric == requirement.metric
            and outcome
            and outcome.setting
        ):
            delta, level = self.plan.requirement_delta, outcome.record.level
            if claim.subgroup is not None:  # it follows from the requirement, at no further cost
                delta = claim.delta
            elif requirement.in_each:
                rng = stream(self.scoring.seed, "other rows")
                upper = with_other_rows(metric, self.rows, outcome.loss_upper, claim.delta, rng)
                if upper is not None:
                    return _Bound(upper, "by subgroup", delta + claim.delta)
            return _Bound(outcome.loss_upper, outcome.method, delta, level)
        if self.rates is None or claim not in self.rates.claims:
            return self._direct(claim, metric, claim.delta)
        direct, derived = (
            self._direct(claim, metric, self.rates.direct_delta(claim)),
            self.rates.upper(claim),
        )
        if direct.upper <= derived:
            return direct
        return _Bound(derived, "rates by class", claim.delta)

    @cached_property
    def rates(self) -> Rates | None:
        scoring, outcome = self.scoring, self.outcome
        if outcome is None:
            return None
        return Rates.of(self.plan, outcome, self.rows, scoring.terms, scoring.seed)

    def _direct(self, claim: PlannedClaim, metric: Metric, delta: float) -> _Bound:
        statistic, delta, rng = self._statistic(replace(claim, delta=delta), metric)
        upper, method = statistic.upper(delta / (1 + metric.is_two_sided), rng)
        lower = statistic.lower(delta / 2, rng) if metric.is_two_sided else 0.0
        return _Bound(upper, method, claim.delta, lower=lower)

    def _statistic(
        self, claim: PlannedClaim, metric: Metric
    ) -> tuple[Statistic, float, np.random.Generator]:
        paid, delta = self.paying(metric, claim.delta)
        rng = stream(self.scoring.seed, "claim", metric.name, str(claim.subgroup))
        return metric.statistic(paid.within(claim.subgroup)), delta, rng

    def check(self, wanted: RequestedCheck, metric: Metric, claims: tuple[Claim, ...]) -> Check:
        """Each gets the whole δ, unless a requirement lets the rows decide which are true."""
        claim = next(each for each in claims if each.metric == metric.name)
        is_shared = self.plan.requirement is not None
        delta = claim.delta if is_shared else self.plan.separate_delta

        def end(is_lower: bool) -> float:
            bounds_loss = is_lower == metric.more_is_better
            if is_shared and (bounds_loss or metric.is_two_sided):
                return claim.lower if is_lower else claim.upper
            statistic, paid, rng = self._statistic(PlannedClaim(metric, None, delta), metric)
            loss = statistic.upper(paid, rng)[0] if bounds_loss else statistic.lower(paid, rng)
            return metric.known(loss)

        # With a requirement, a claim may rest on the others' shares of δ as well as on its own.
        gathered = len(self.rows) * self.scoring.rows_gathered
        return wanted.judged(metric, claim, end, self.plan.separate_delta, gathered)

    def claim(self, planned: PlannedClaim, metric: Metric, bound: _Bound) -> Claim:
        rows = self.rows.within(planned.subgroup)
        statistic = metric.statistic(rows)
        lower, upper = bound.lower, bound.upper
        if metric.more_is_better:
            lower, upper = 1 - bound.upper, 1.0
        if (level := bound.level) is not None:  # which rounding must not seem to miss
            lower, upper = (max(lower, level), 1.0) if metric.more_is_better else (0.0, level)
        return Claim(
            metric.name,
            None if planned.subgroup is None else self.plan.subgroups[planned.subgroup],
            lower,
            upper,
            None if statistic.observed is None else metric.known(statistic.observed),
            statistic.rows,
            bound.method,
            bound.delta,
            metric.terms.cap,
            averaged_labels(metric),
            *uncapped_estimate(metric, rows),
        )

    def per_row(self, metric: Metric) -> float | None:
        if (rows := self.scoring.every_row) is None:
            return None
        setting = self.outcome and self.outcome.setting
        return metric.statistic(setting.applied(rows) if setting else rows).observed


def settled(
    plan: Plan, scoring: ScoredRows, metric: Metric, delta: float
) -> tuple[Answers, Ints, float]:
    """The rows as answered with any setting, and the places and δ for one more claim on them."""
    evidence = _Evidence.of(plan, scoring)
    numbered = replace(evidence.rows, truth=np.arange(len(evidence.rows)))
    usable, delta = replace(evidence, rows=numbered).paying(metric, delta)
    return evidence.rows, usable.truth, delta


def averaged_labels(metric: Metric) -> tuple[str, ...]:
    return tuple(str(metric.terms.classes[code]) for code in metric.averaged_classes)


def unscored_classes(metrics: Iterable[Metric], rows: Answers) -> tuple[str, ...]:
    """A sentence for the assumptions, if a mean over classes includes some with no scored row."""
    averaged = {code for metric in metrics for code in metric.averaged_classes}
    if not averaged or not (absent := averaged - set(np.unique(rows.truth).tolist())):
        return ()
    lacking = counted(len(absent), "class", "classes")
    return (f"With no scored row, {lacking} counted as all wrong.",)


def uncapped_estimate(metric: Metric, rows: Answers) -> tuple[float | None, int]:
    """The metric with no cap on losses or weights, and the rows left out for an infinite loss.

    It is None where there is no cap, or no row to estimate it from.
    """
    if metric.terms.cap is not None and metric.underlying is not metric:
        found = [uncapped_estimate(metric.underlying, rows.within(at)) for at in _subgroups(rows)]
        means = [mean for mean, _ in found if mean is not None]
        return max(means) - min(means) if means[1:] else None, sum(count for _, count in found)
    if metric.terms.cap is None:
        if rows.weights is None:
            return None, 0
        observed = metric.statistic(replace(rows, weights=rows.full_weights)).observed
        return None if observed is None else metric.known(observed), 0
    losses = metric.losses(rows.outputs(metric.reads), rows.truth)
    is_finite = np.abs(losses) < _LARGEST_LOSS
    weights = None if rows.full_weights is None else rows.full_weights[is_finite]
    return BoundedMean(losses[is_finite], weights).observed, int(np.count_nonzero(~is_finite))


def _subgroups(rows: Answers) -> list[int]:
    assert rows.subgroups is not None
    return np.unique(rows.subgroups[rows.subgroups >= 0]).tolist()


def _over_cap(metric: Metric, rows: Answers) -> int | None:
    if metric.terms.cap is None:
        return None
    losses = metric.losses(rows.outputs(metric.reads), rows.truth)
    return int(np.count_nonzero(~(losses <= metric.ceiling)))


def _recalls(
    rows: Answers, terms: Terms, delta: float, rng: np.random.Generator
) -> tuple[Recall, ...]:
    """A bound on each class's recall. They have a δ of their own, as the ROC band has."""
    count = len(terms.classes)
    if not 0 < count <= MOST_CLASSES or rows.predicted is None:
        return ()
    if rows.weights is not None:
        if not terms.class_weights:
            return ()
        own = replace(rows, weights=rows.weights / np.take(terms.class_weights, rows.truth))
        rows = rows.take(own.thinned(rng))
    sizes = np.bincount(rows.truth, minlength=count)
    misses = np.bincount(rows.truth[rows.missed], minlength=count)
    columns = (terms.classes, sizes.tolist(), misses.tolist(), class_uppers(misses, sizes, delta))
    return tuple(
        Recall(str(label), size, size - missed, 1 - upper)
        for label, size, missed, upper in zip(*columns, strict=True)
    )


def _roc(
    rows: Answers, terms: Terms, delta: float, threshold: float | None, rng: np.random.Generator
) -> Roc | None:
    """The ROC band, at a spread of each side's scores, and at `threshold`."""
    if rows.scores is None or terms.positive is None:
        return None
    kept = terms.by_side(rows, terms.positive).thinned(rng)
    scores, is_positive = rows.scores[kept, terms.positive], rows.truth[kept] == terms.positive
    sides = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    if not all(map(len, sides)):
        return None
    # Closer together at the ends, where thresholds are usually wanted.
    shares = (1 - np.cos(np.linspace(0, np.pi, _POINTS_A_CLASS))) / 2
    points = [side[np.rint(shares * (len(side) - 1)).astype(int)] for side in sides]
    thresholds = np.unique(np.concatenate([*points, [] if threshold is None else [threshold]]))
    found, alarms = (tuple((len(side) - side.searchsorted(thresholds)).tolist()) for side in sides)
    return Roc(tuple(thresholds.tolist()), found, alarms, len(sides[0]), len(sides[1]), delta)
