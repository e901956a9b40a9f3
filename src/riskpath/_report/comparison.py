"""The result of `compare`, and the sentences that state it."""

from dataclasses import dataclass
from typing import Any

from riskpath._core.text import confidence_percent, counted, listed, quoted
from riskpath._metrics.catalogue import metric_named
from riskpath._report import metrics
from riskpath._report.certificate import unscored, vouching
from riskpath._report.names import short_name
from riskpath._results.certificate import CertificateRecord
from riskpath._results.json_values import as_json

USE_NEW, _KEEP_OLD = "Use the new model.", "Keep the old model."
_UNDECIDED = "These rows cannot tell which model to use."


@dataclass(frozen=True)
class Difference:
    """A comparison within the subgroup `where`. The other attributes are as in `Comparison`."""

    where: str | None
    n: int
    better: str | None
    lower: float
    upper: float
    observed: float | None
    first: float | None
    second: float | None
    method: str


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A bound on the first model's metric less the second's, on new rows.

    Attributes:
        better: "first" or "second" where that is proved. None does not mean that they are equal.
        lower: With probability `confidence`, the difference lies from here to `upper`.
        upper: The other end of that interval.
        observed: An estimate of the difference, from the scored rows.
        first: An estimate of the first model's metric.
        second: An estimate of the second model's metric.
        uncapped: With a cap on losses or weights, both estimates without it; None if infinite.
        names: What the sentences call the two models.
        loss: The name of the metric that is compared.
        cap: The most that one row's loss counts for, if it has no limit of its own.
        classes: The classes that the metric is a mean over, if it is such a mean.
        positive: The class that F1 is about.
        confidence: The probability with which the interval holds.
        method: How the interval was proved, such as "sign test".
        n: The number of scored rows; with groups, one from each.
        groups: Whether the bound is about a random row of a new group.
        weight_cap: With sample weights, the most that one row weighs.
        class_weights: Where the weights follow the class, the most that a row of each weighs.
        left_out: Rows that were not scored, as copies or as a model's training rows.
        doubts: Signs that the rows are not independent, which the user overruled.
        assumptions: What must be true for the bound to hold.
        by: The column that names the subgroups.
        subgroups: The comparison within each. All hold together with the one on all rows.

    Example:
        >>> truth = np.arange(100) % 2
        >>> comparison = rp.compare(truth, truth, np.where(np.arange(100) < 40, 0, truth))
        >>> comparison.better, comparison.observed
        ('first', -0.2)
    """

    better: str | None
    lower: float
    upper: float
    observed: float | None
    first: float | None
    second: float | None
    uncapped: tuple[float | None, float | None] | None
    names: tuple[str, str]
    loss: str
    cap: float | None
    classes: tuple[str, ...]
    positive: str | None
    confidence: float
    method: str
    n: int
    groups: bool
    weight_cap: float | None
    class_weights: dict[str, float] | None = None
    left_out: int
    doubts: tuple[str, ...]
    assumptions: tuple[str, ...]
    by: str | None = None
    subgroups: tuple[Difference, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The comparison as JSON values."""
        return as_json(self) | {"kind": "bound"}

    def __str__(self) -> str:
        return f"{verdict(self)} {difference(self)} {_exceptions(self)}".rstrip()


def verdict(found: Comparison) -> str:
    if found.better is None:
        return "Neither model is proved better, which does not show that they are equally good."
    winner, loser = found.names if found.better == "first" else found.names[::-1]
    if limits := _limits(found):
        limits = f" in {_measure(found)}{limits}"
    sure = f"With {confidence_percent(found.confidence)} confidence"
    return f"{sure}, {winner} beats {loser}{limits}. {vouching(found.doubts)}".rstrip()


def advice(
    found: Comparison | None, new: CertificateRecord | None, old: CertificateRecord | None
) -> tuple[str, str]:
    """Whether to replace the old model, and why. A requirement counts before the loss does."""
    if found is None or new is None:
        return _UNDECIDED, "No sealed row was scored."
    why = str(found) if found.n else "The old model has seen all the sealed rows. Add new rows."
    if new.required and new.met != _meets(old, new):
        only = f"Only that one is proved to meet the requirement, {new.required}."
        return USE_NEW if new.met else _KEEP_OLD, f"{only} {why}"
    if old and old.met and not new.required:
        why += f" But only the old model is proved to have a {old.required}."
    return {"first": USE_NEW, "second": _KEEP_OLD, None: _UNDECIDED}[found.better], why


def _meets(old: CertificateRecord | None, new: CertificateRecord) -> bool:
    """Whether the old certificate proves what is required of the new model."""
    if old is None or not old.met or old.required is None or new.required is None:
        return False
    had, wanted, metric = old.required, new.required, metric_named(new.required.metric)
    return (
        had.metric == wanted.metric
        and metric.known(had.level) <= metric.known(wanted.level)
        and (old.positive == new.positive or not metric.uses_positive)
        and (not wanted.in_each or (had.in_each and old.by == new.by))
    )


def difference(found: Comparison) -> str:
    """The interval, with each end rounded outwards, and the estimates behind it."""
    text = metric_named(found.loss).text
    interval = (
        f"On {metrics.population(found.groups, found.weight_cap)}, the {_measure(found)} of "
        f"{found.names[0]} less that of {found.names[1]} lies {_span(found, found)}"
        f"{_limits(found)} (a {confidence_percent(found.confidence)} bound)."
    )
    if found.first is None or found.second is None:
        return f"{interval} The scored rows are too few to estimate it."
    scores = f"{text(found.first)} and {text(found.second)}"
    if found.uncapped:
        first, second = ("infinity" if each is None else text(each) for each in found.uncapped)
        scores += f", or with no cap {first} and {second}"
    scores = f"On {counted(found.n, 'row')} they scored {scores} (estimates)."
    return f"{interval} {scores} {unscored(found.left_out)}".rstrip()


def subgroup_table(found: Comparison) -> list[list[str]]:
    text = metric_named(found.loss).text
    rows = [["Subgroup", "Rows", "First", "Second", "Difference (bound)", "Better"]]
    for each in found.subgroups:
        scores = ["none" if score is None else text(score) for score in (each.first, each.second)]
        name = f"'{short_name(each.where)}'"
        rows.append([name, f"{each.n:,}", *scores, _span(found, each), each.better or "not proved"])
    return rows


def subgroup_footnote(found: Comparison) -> str:
    return (
        f"The estimated {_measure(found)} of {found.names[0]} and of {found.names[1]}, by "
        f"{quoted(found.by)}. The bounds hold together with the one on all rows{_limits(found)}. "
        f"{_exceptions(found)}"
    ).rstrip()


def _exceptions(found: Comparison) -> str:
    """The subgroups in which a model is proved better that is not so on all rows."""
    return " ".join(
        f"For {listed(where)} in {quoted(found.by)}, {name} is proved better."
        for side, name in zip(("first", "second"), found.names, strict=True)
        if side != found.better
        and (where := [each.where for each in found.subgroups if each.better == side])
    )


def _span(found: Comparison, interval: Comparison | Difference) -> str:
    text = metric_named(found.loss).text
    lower = text(-interval.lower, up=True)
    lower = lower[1:] if lower.startswith("-") else f"-{lower}"
    return f"from {lower} to {text(interval.upper, up=True)}"


def _measure(found: Comparison) -> str:
    return metrics.full_measure(metric_named(found.loss), found.positive)


def _limits(found: Comparison) -> str:
    metric = metric_named(found.loss)
    return metrics.limits(
        metric,
        cap=found.cap,
        weight_cap=found.weight_cap,
        by_class=found.class_weights,
        classes=found.classes,
    )
