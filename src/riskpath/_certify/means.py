"""A regression on the loss that it was selected on, against that loss's own best constant."""

import math
from dataclasses import replace
from typing import Any

from riskpath._certify.scoring import ScoredRows
from riskpath._core.metric import Metric, constant_answers
from riskpath._core.randomness import stream
from riskpath._results.certificate import SquaredClaim
from riskpath._results.totals import Totals

# Its square is still finite.
_LARGEST_MISS = 1e150


def regression_fields(loss: Metric, scoring: ScoredRows, delta: float) -> dict[str, Any]:
    """For the certificate whose bound is on `loss`. Each statement has a δ of its own."""
    rows, every = scoring.rows, scoring.every_row or scoring.rows
    if loss.task != "regression" or rows.predicted is None:
        return {}
    totals = Totals._of(every.outputs("values"), every.truth, every.full_weights)
    fields: dict[str, Any] = {"totals": totals}
    own = scoring.selected_on
    if own is not None and (own.power, loss.power) == (2, 1):
        cap = min(scoring.caps.get(own.name, loss.ceiling), _LARGEST_MISS)
        loss = own.on(replace(loss.terms, cap=cap**2))
        fields["squared"] = _squared_claim(loss, cap, scoring, delta)
    if scoring.known is not None:  # a constant from the scored rows would have seen them
        fixed = loss.statistic(constant_answers(loss, scoring.known, rows))
        upper = loss.statistic(rows).gap(fixed, delta, stream(scoring.seed, "constant"))[1]
        fields["beats_constant"] = bool(upper < 0)
    return fields


def _squared_claim(squared: Metric, cap: float, scoring: ScoredRows, delta: float) -> SquaredClaim:
    """The bound is on the mean square, and so its root is one on the RMSE."""
    rows, known = scoring.rows, scoring.known or scoring.rows
    statistic = squared.statistic(rows)
    upper, method = statistic.upper(delta, stream(scoring.seed, "squared"))
    return SquaredClaim(
        metric=squared.name,
        where=None,
        lower=0.0,
        upper=math.nextafter(math.sqrt(upper), math.inf),
        observed=math.sqrt(squared.ceiling if statistic.observed is None else statistic.observed),
        n=statistic.rows,
        method=method,
        delta=delta,
        cap=cap,
        baseline=math.sqrt(squared.baseline(known, rows)),
        baseline_answer=squared.best_constant(known),
    )
