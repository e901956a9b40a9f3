"""Predicted against actual totals, in words."""

from riskpath._core.metric import Metric
from riskpath._core.notes import Note
from riskpath._core.text import amount, counted, quoted
from riskpath._results.certificate import CertificateRecord
from riskpath._results.selection import SelectionRecord
from riskpath._results.totals import Totals


def totals_sentence(
    certificate: CertificateRecord | None, record: SelectionRecord | None = None
) -> str:
    """Of the scored rows, or else of held-out training rows. Empty for classes."""
    scored, held = certificate and certificate.totals, record and record.totals
    if not (totals := scored or held):
        return ""
    rows = counted(totals.rows, "scored row" if scored else "held-out row")
    share = "" if totals.share is None else f"{totals.share:.0%} of "
    text = (
        f"On {rows}, the predictions add up to {amount(totals.predicted)}, "
        f"{share or 'against '}the actual {amount(totals.actual)} (an estimate)."
    )
    if record and low_total_notes(record.totals, record.metric, record.target):
        text += " Do not use this model for totals: select with --loss tweedie or poisson for that."
    return text


def low_total_notes(totals: Totals | None, loss: Metric, target: str) -> list[Note]:
    if totals is None or loss.aims_at_mean or not totals.falls_short:
        return []
    message = (
        f"The predictions add up to only {totals.share:.0%} of the total of {quoted(target)}, as "
        f"the loss '{loss.name}' aims at a typical row and not at the mean. If totals matter, use "
        "--loss tweedie for amounts or --loss poisson for counts (loss=)."
    )
    return [Note("low-total", message, target)]
