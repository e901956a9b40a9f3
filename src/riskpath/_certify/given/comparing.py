"""Two models on the same rows."""

from riskpath._certify.claims import averaged_labels, uncapped_estimate, unscored_classes
from riskpath._certify.context import CertificateContext
from riskpath._certify.given.answers import Given
from riskpath._certify.given.draws import SideData, independent_draws
from riskpath._certify.given.request import Request
from riskpath._certify.given.sampling import budget_for, sampled
from riskpath._certify.plan import Plan, PlannedClaim, plan_claims
from riskpath._certify.scoring import ScoredRows
from riskpath._core.errors import RiskPathError
from riskpath._core.metric import Metric
from riskpath._core.randomness import stream
from riskpath._metrics.catalogue import BOUNDED_INSTEAD, LOSSES
from riskpath._report.comparison import Comparison, Difference
from riskpath._table.log import Log


def compare_given(
    first: Given,
    second: Given,
    sides: SideData,
    request: Request,
    names: tuple[str, str],
    log: Log,
) -> Comparison:
    loss = first.loss
    if loss.name not in LOSSES or loss.name in BOUNDED_INSTEAD:
        comparable = "AUC" if loss.reads == "scores" else "F1, the balanced error or costs"
        raise RiskPathError(f"Two models cannot be compared on {loss.measure}. Try {comparable}.")
    draws = independent_draws([first, second], sides, request.seed, log, vouched=request.vouched)
    (scoring, context, subgroups), (others, _, _) = (
        sampled(given, draws, request, each) for given, each in ((first, log), (second, Log()))
    )
    budget = budget_for(first, [loss], request, scoring.delta_share)
    plan = plan_claims(loss, request.requested, first.terms, budget, subgroups=subgroups)
    return compared(plan, scoring, others, context, names)


def compared(
    plan: Plan,
    scoring: ScoredRows,
    others: ScoredRows,
    context: CertificateContext,
    names: tuple[str, str],
) -> Comparison:
    metric = scoring.ready(plan.claims[0].metric)
    overall, *within = (
        _difference(metric, scoring, others, claim, plan.subgroups) for claim in plan.claims
    )
    positive = scoring.terms.positive
    uncapped = None
    if metric.terms.cap is not None or context.weight_cap is not None:
        estimates = (uncapped_estimate(metric, each.rows) for each in (scoring, others))
        own, rival = (None if infinite else value for value, infinite in estimates)
        uncapped = own, rival
    return Comparison(
        better=overall.better,
        lower=overall.lower,
        upper=overall.upper,
        observed=overall.observed,
        first=overall.first,
        second=overall.second,
        uncapped=uncapped,
        names=names,
        classes=averaged_labels(metric),
        loss=metric.name,
        cap=metric.terms.cap,
        positive=None if positive is None else str(scoring.terms.classes[positive]),
        confidence=context.assurance.confidence,
        method=overall.method,
        n=len(scoring.rows),
        groups=context.grouped,
        weight_cap=context.weight_cap,
        class_weights=context.class_weights,
        left_out=context.left_out,
        doubts=context.doubts,
        assumptions=context.assumptions() + unscored_classes([metric], scoring.rows),
        by=context.by,
        subgroups=tuple(within),
    )


def _difference(
    metric: Metric,
    scoring: ScoredRows,
    others: ScoredRows,
    claim: PlannedClaim,
    subgroups: tuple[str, ...],
) -> Difference:
    where = None if claim.subgroup is None else subgroups[claim.subgroup]
    one, other = (metric.statistic(each.rows.within(claim.subgroup)) for each in (scoring, others))
    rng = stream(scoring.seed, "compare", *filter(None, [where]))
    lower, upper, method = one.gap(other, claim.delta, rng)
    better = "first" if upper < 0 else "second" if lower > 0 else None
    if metric.more_is_better:
        lower, upper = -upper, -lower
    first, second = (
        None if each.observed is None else metric.known(each.observed) for each in (one, other)
    )
    observed = None if first is None or second is None else first - second
    rows = len(scoring.rows.within(claim.subgroup))
    return Difference(
        where, rows, better, lower + 0.0, upper + 0.0, observed, first, second, method
    )
