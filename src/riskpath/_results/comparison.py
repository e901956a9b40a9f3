"""The result of `compare`."""

from dataclasses import dataclass, replace
from typing import Any

from riskpath._core.metric import Terms
from riskpath._core.text import confidence_percent, counted
from riskpath._metrics.catalogue import metric_named
from riskpath._results.claims import bounded_rows
from riskpath._results.json_values import as_json


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """With probability `confidence`, the first model's metric less the second's, on new rows, lies
    from `lower` to `upper`."""

    better: str | None
    """ "first" or "second" where that is proved. None does not mean that they are the same."""
    lower: float
    upper: float
    observed: float | None
    """An estimate of that difference, from the scored rows."""
    first: float | None
    second: float | None
    """Estimates of each model's metric."""
    names: tuple[str, str]
    loss: str
    """The name of the metric that is compared."""
    cap: float | None
    positive: str | None
    confidence: float
    method: str
    n: int
    """Rows scored; with groups, one from each."""
    groups: bool
    weight_cap: float | None
    assumptions: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The comparison as JSON values."""
        return as_json(self) | {"kind": "bound"}

    def __str__(self) -> str:
        return f"{self._verdict()} {self._interval()} {self._evidence()}"

    def _verdict(self) -> str:
        if self.better is None:
            return "Neither model is proved better, which does not show that they are equally good."
        winner, loser = self.names if self.better == "first" else self.names[::-1]
        return f"With {confidence_percent(self.confidence)} confidence, {winner} beats {loser}."

    def _interval(self) -> str:
        metric = metric_named(self.loss)
        # Each end is rounded outwards.
        lower = metric.text(-self.lower, up=True)
        lower = lower[1:] if lower.startswith("-") else f"-{lower}"
        rows = bounded_rows(self.groups, self.weight_cap)
        terms = Terms((self.positive or "",), positive=None if self.positive is None else 0)
        measure = replace(metric, terms=terms).full_measure
        capped = "" if self.cap is None else f", counting no row as more than {self.cap:,.12g}"
        return (
            f"On {rows}, the {measure} of {self.names[0]} less that of {self.names[1]} lies "
            f"from {lower} to {metric.text(self.upper, up=True)}{capped} (a "
            f"{confidence_percent(self.confidence)} bound)."
        )

    def _evidence(self) -> str:
        if self.first is None or self.second is None:
            return "The scored rows are too few to estimate it."
        first, second = map(metric_named(self.loss).text, (self.first, self.second))
        return f"On {counted(self.n, 'row')} they scored {first} and {second} (estimates)."
