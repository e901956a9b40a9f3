"""Which of two models is better, and by how much."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from riskpath._api.inputs import outputs_of, side_data_of
from riskpath._certify.given.answers import by_outputs
from riskpath._certify.given.comparing import compare_given
from riskpath._certify.given.request import Request
from riskpath._core.notes import warn_of
from riskpath._metrics.catalogue import COMPARABLE
from riskpath._report.comparison import Comparison
from riskpath._table.formats.frames import as_cells, require_one_order
from riskpath._table.log import Log


def compare(
    y: Any,
    first: Any,
    second: Any,
    *,
    loss: str = "auto",
    costs: Mapping[Any, float] | None = None,
    cap: float | None = None,
    positive: Any = None,
    weights: Any = None,
    by: Any = None,
    groups: Any = None,
    confidence: float = 0.95,
    independent: bool = False,
    random_state: int = 0,
) -> Comparison:
    """Bound the difference between two models, from the same rows that neither has ever seen.

    Args:
        y: The true classes or values.
        first: One model's predictions, or its scores as in `certify_predictions`.
        second: The other's.
        loss: The metric. "auto" is the error rate for classes, AUC for scores, and for numbers the
            absolute error, which needs a `cap`.
        costs: As for `certify`.
        cap: As for `certify`.
        positive: As for `certify`.
        weights: As for `certify`.
        by: A label for each row: repeat the comparison within each value.
        groups: As for `certify`.
        confidence: As for `certify`.
        independent: As for `certify`.
        random_state: As for `certify`.

    Returns:
        An interval, from `lower` to `upper`, for the first model's metric less the second's.

    Example:
        >>> rng = np.random.default_rng(0)
        >>> y = rng.integers(2, size=500)
        >>> first, second = y ^ (rng.random(500) < 0.1), y ^ (rng.random(500) < 0.3)
        >>> rp.compare(y, first, second).upper < 0
        True
    """
    request = Request.checked(
        loss=loss,
        costs=costs,
        cap=cap,
        positive=positive,
        confidence=confidence,
        independent=independent,
        random_state=random_state,
        offered=COMPARABLE,
    )
    require_one_order(y=y, first=first, second=second, groups=groups, weights=weights, by=by)
    log, truth = Log(), as_cells(y, "y")
    rows = len(truth.rows)
    said = [outputs_of(first, "first", rows), outputs_of(second, "second", rows)]
    sides = side_data_of(y, rows, groups=groups, weights=weights, by=by)
    sides = replace(sides, said=tuple(cells for each in said for cells in each.columns))
    one, other = by_outputs(truth, said, request, log)
    names = "the first model", "the second"
    comparison = compare_given(one, other, sides, request, names, log)
    warn_of(log.notes)
    return comparison
