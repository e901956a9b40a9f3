"""A certificate's claims, arranged for a table: each metric, and its subgroups under it."""

from dataclasses import dataclass

from riskpath._core.metric import Metric
from riskpath._core.text import confidence_percent, counted, percent, quoted
from riskpath._report.sentences.names import in_a_row
from riskpath._results.certificate import Certificate
from riskpath._results.claims import Claim


@dataclass(frozen=True)
class MetricClaims:
    overall: Claim
    subgroups: tuple[Claim, ...]
    hidden: int
    """Further subgroups, none with a weaker bound."""
    required: float | None
    """The level that was required of it on all rows."""

    @property
    def metric(self) -> Metric:
        return self.overall._metric

    @property
    def claims(self) -> tuple[Claim, ...]:
        return self.overall, *self.subgroups


def claims_by_metric(
    certificate: Certificate | None, most_subgroups: int | None = None
) -> list[MetricClaims]:
    """The required metric comes first. Empty where one sentence says it all."""
    if certificate is None:
        return []
    levels = {each.metric: each.level for each in [certificate.required] if each}
    found = []
    for overall in (claim for claim in certificate.claims if claim.where is None):
        if overall._metric.reads == "sets" and certificate.met is False:
            continue  # the model has no sets or intervals to speak of
        within = [c for c in certificate.claims if c.metric == overall.metric and c is not overall]
        shown = within
        if most_subgroups is not None and len(within) > most_subgroups:
            shown = sorted(within, key=_weakness, reverse=True)[:most_subgroups]
        hidden = len(within) - len(shown)
        found.append(MetricClaims(overall, tuple(shown), hidden, levels.get(overall.metric)))
    if sum(len(each.claims) for each in found) < 2:
        return []
    return sorted(found, key=lambda each: each.required is None)


def _weakness(claim: Claim) -> tuple[float, float]:
    """Losses, as `known` is its own inverse. Among equal bounds the estimate decides."""
    known = claim._metric.known
    return known(claim._bound), 0 if claim.observed is None else known(claim.observed)


def estimate_text(claim: Claim) -> str:
    return "no rows" if claim.observed is None else claim._metric.text(claim.observed)


def hidden_text(claims: MetricClaims) -> str:
    return f"and {claims.hidden:,} more, none weaker"


def claims_footnote(certificate: Certificate, table: list[MetricClaims]) -> str:
    sentences = [
        f"The bounds hold together with {confidence_percent(certificate.confidence)} confidence."
    ]
    if subgroups := len(table[0].subgroups) + table[0].hidden:
        column = "" if certificate.by is None else f" of {quoted(certificate.by)}"
        sentences.append(
            f"Each is repeated for {counted(subgroups, 'value')}{column}, where few rows give a "
            "weak bound."
        )
    about = [each.metric.measure for each in table if each.metric.uses_positive]
    if about and certificate.positive is not None:
        verb = "are" if len(about) > 1 else "is"
        sentences.append(f"The {in_a_row(about)} {verb} for {quoted(certificate.positive)}.")
    if certificate.met and any(each.required and each.subgroups for each in table):
        sentences.append("The requirement is about all rows, not each subgroup.")
    if certificate.met is False:
        sentences.append("The requirement was not applied, so they are about the usual answers.")
    for each in table:
        is_stated = each.overall.metric == certificate.loss  # in the certificate's own sentence
        if (cap := each.overall.cap) is not None and not is_stated:
            most = percent(cap) if each.metric.is_rate else f"{cap:,.12g}"
            sentences.append(f"The {each.metric.measure} counts no row as more than {most}.")
    return " ".join(sentences)
