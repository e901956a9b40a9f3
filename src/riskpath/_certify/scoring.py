"""Scored rows, and all that is needed to make sense of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from riskpath._core.errors import RiskPathError
from riskpath._core.metric import Answers, Metric, Terms


@dataclass(frozen=True, eq=False)
class ScoredRows:
    rows: Answers
    """Independent draws."""
    terms: Terms
    seed: int
    caps: Mapping[str, float] = field(default_factory=dict)
    """By metric, where it is not the usual one."""
    known: Answers | None = None
    """The rows from which the baseline takes its answer, if not these."""
    held_out: Answers | None = None
    """Training rows, as fits without them scored them."""
    every_row: Answers | None = None
    """Where groups differ in size: all their rows, of which `rows` holds one each."""
    rows_gathered: float = 1.0
    """How many rows had to be gathered for each one that is scored."""
    delta_share: float = 1.0
    """The share of δ that is left once the cap on the weights is paid for."""
    selected_on: Metric | None = None
    """The loss that one of our models was chosen by."""

    def ready(self, metric: Metric) -> Metric:
        name = metric.underlying.name
        cap = self.caps.get(name, metric.usual_cap) if metric.needs_cap else None
        if metric.needs_cap and cap is None:
            raise RiskPathError(
                "Certifying predicted numbers needs a cap: the most that one miss can count for, "
                "chosen before looking at these rows. If they are classes, set the loss to 'error'."
            )
        return metric.on(replace(self.terms, cap=cap))
