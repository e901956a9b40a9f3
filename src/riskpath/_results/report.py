"""All that the HTML report shows."""

from dataclasses import dataclass

from riskpath._results.certificate import Certificate
from riskpath._results.diagnostics import Effect
from riskpath._results.forecast import ForecastRecord
from riskpath._results.selection import SelectionRecord


@dataclass(frozen=True)
class Origin:
    """Where a selection came from."""

    command: str
    hashes: dict[str, str]
    file: str | None = None
    reading: tuple[tuple[str, str], ...] = ()
    """What was decided about the file or table: each matter, and the decision."""


@dataclass(frozen=True, kw_only=True)
class Report:
    selection: SelectionRecord
    certificate: Certificate | None
    has_refit: bool
    """Whether a second model was fitted on every row."""
    forecast: ForecastRecord | None
    origin: Origin
    versions: dict[str, str]
    effects: tuple[Effect, ...]
    tree_rules: str | None
    """The chosen tree, if it is small enough to read."""
