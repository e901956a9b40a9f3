"""The parts of a certificate: its claims, what became of a requirement, and the ROC band."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskpath._core.metric import Metric
from riskpath._core.text import amount, counted, percent, quoted
from riskpath._metrics.catalogue import metric_named
from riskpath._results.json_values import as_json


@dataclass(frozen=True)
class Claim:
    """On new rows, the metric lies from `lower` to `upper`. One end is that of its range."""

    metric: str
    where: str | None
    """The subgroup; None for all rows."""
    lower: float
    upper: float
    observed: float | None
    """An estimate, from the scored rows; None if none of them counts."""
    n: int
    """The scored rows that count, such as the positive ones for recall."""
    method: str
    """ "estimate" if the metric has no bound."""
    delta: float
    """Its share of the certificate's chance of failure."""
    cap: float | None = None
    """The most that one row counts for, where the metric has no limit of its own."""

    @property
    def _metric(self) -> Metric:
        metric = metric_named(self.metric)
        return replace(metric, terms=replace(metric.terms, cap=self.cap))

    @property
    def _bound(self) -> float:
        """The end that says something."""
        return self.lower if self._metric.more_is_better else self.upper

    @property
    def _bound_text(self) -> str:
        """Such as "at least 0.912"; empty for an estimate."""
        side = "least" if self._metric.more_is_better else "most"
        return (
            "" if self.method == "estimate" else f"at {side} {self._metric.bound_text(self._bound)}"
        )


@dataclass(frozen=True)
class Required:
    """A requirement, and what became of it."""

    metric: str
    level: float
    """The value that the metric was required to reach."""
    use: str
    """What the threshold is for: "threshold", "abstention", "set" or "interval"."""
    provable: float | None = None
    """Where it is not met, an estimate of the best level that these rows could prove."""
    more_rows: int | None = None
    """Where it is not met, an estimate of the further rows that would prove it."""
    of_class: str | None = None
    """The class of those rows, or for specificity the class that they must not be of."""
    is_in_model: bool = False
    """Whether the model applies the threshold. If not, its user must."""

    def __str__(self) -> str:
        metric = metric_named(self.metric)
        side = "least" if metric.more_is_better else "most"
        return f"{metric.measure} of at {side} {100 * self.level:.10g}%"

    def _shortfall(self) -> str:
        text = f"The requirement, {self}, cannot be proved."
        if self.provable is not None:
            text += f" These rows could prove about {percent(self.provable)} (an estimate)."
        if self.more_rows is None:
            return f"{text} More rows are unlikely to do it: it takes a better model."
        rows = counted(int(float(f"{self.more_rows:.2g}")), "more row")
        if self.of_class is not None:
            is_other = metric_named(self.metric).only_rows == "negative"
            rows += f" {'that are not' if is_other else 'of the class'} {quoted(self.of_class)}"
        return f"{text} It would take about {rows} (an estimate)."

    def _rule(self, threshold: float, positive: str | None) -> str:
        """How the model answers, so that the requirement holds."""
        if not self.is_in_model:  # in full, as rounding either way can break the claim
            return (
                "That holds only if you "
                + {
                    "threshold": f"answer {quoted(positive)} from a score of {threshold!r} up.",
                    "abstention": f"abstain where no class scores {threshold!r} or more.",
                    "set": f"take the best class, and all that score {threshold!r} or more.",
                    "interval": f"take each prediction ± {threshold!r}.",
                }[self.use]
            )
        shown = amount(threshold)
        return {
            "threshold": f"It answers {quoted(positive)} from a score of about {shown} up.",
            "abstention": f"It abstains where no class scores about {shown} or more.",
            "set": f"A set holds the best class, and all that score about {shown} or more.",
            "interval": "",
        }[self.use]


@dataclass(frozen=True)
class Roc:
    """Recall and specificity when rows are flagged from each threshold up.

    The lower bounds hold at every threshold at once, so one may be picked from the curve. They
    fail with a chance of `delta`, which is spent on top of the certificate's.
    """

    thresholds: tuple[float, ...]
    found: tuple[int, ...]
    """At each threshold, the number of positive rows that are flagged."""
    alarms: tuple[int, ...]
    """At each threshold, the number of negative rows that are flagged."""
    positives: int
    negatives: int
    delta: float

    @cached_property
    def recall_lower(self) -> tuple[float, ...]:
        """A lower bound on the recall at each threshold."""
        return self._lower(self.positives - np.array(self.found), self.positives)

    @cached_property
    def specificity_lower(self) -> tuple[float, ...]:
        """A lower bound on the specificity at each threshold."""
        return self._lower(np.array(self.alarms), self.negatives)

    def _lower(self, misses: np.ndarray, rows: int) -> tuple[float, ...]:
        from riskpath.bounds._ranks import band_upper

        return tuple((1 - band_upper(misses, rows, self.delta / 2)).tolist())

    def _to_dict(self) -> dict[str, Any]:
        bounds = {"recall_lower": self.recall_lower, "specificity_lower": self.specificity_lower}
        return as_json(self) | as_json(bounds)


def bounded_rows(groups: bool, weight_cap: float | None) -> str:
    """The rows that a bound is about, in words."""
    rows = "rows drawn one from each new group" if groups else "new rows like these"
    return rows if weight_cap is None else f"{rows}, counted by their weights"
