"""What a simple model gives up, by a paired bound. docs/proofs/comparisons.md has the proof."""

from dataclasses import replace

from riskpath._certify.claims import averaged_labels
from riskpath._certify.scoring import ScoredRows
from riskpath._core.metric import Answers, Metric
from riskpath._core.randomness import stream
from riskpath._results.certificate import SHORTFALL, Claim


def shortfall_claim(loss: Metric, scoring: ScoredRows, best: Answers | None, delta: float) -> Claim:
    """An upper bound on the scored model's loss less the best model's, which fails at most at δ.

    `best` holds the best model's answers for the same rows, or None if the two are one model.
    Both were fixed without these rows, and neither applies a setting that the rows chose.
    """
    metric, rows = scoring.ready(loss), scoring.rows
    own = other = metric.statistic(rows)
    upper, method = 0.0, "same model"
    if best is not None:
        other = metric.statistic(replace(rows, predicted=best.predicted, scores=best.scores))
        # Each end of the interval takes half of its δ, and only one end is used.
        _, upper, method = own.gap(other, 2 * delta, stream(scoring.seed, SHORTFALL))
    observed = None
    if own.observed is not None and other.observed is not None:
        observed = own.observed - other.observed
    return Claim(
        SHORTFALL,
        None,
        -metric.ceiling,
        upper + 0.0,
        observed,
        own.rows,
        method,
        delta,
        metric.terms.cap,
        averaged_labels(metric),
    )
