"""Scores that run the wrong way, as credit scores do: noticing them, and turning results back."""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np

from riskpath._certify.given.outputs import Read
from riskpath._core.metric import Answers, Terms
from riskpath._core.text import quoted
from riskpath._metrics.ranking import misranked
from riskpath._report.certificate import Certificate
from riskpath._table.log import Log

_STANDARD_ERRORS = 3


def note_direction(read: Read, rows: Answers, terms: Terms, log: Log) -> None:
    """Warns if a lone column ranks the rows plainly worse than chance would."""
    if not read.is_lone or rows.scores is None or terms.positive is None:
        return
    is_positive = rows.truth == terms.positive
    if (found := misranked(rows.scores[:, terms.positive], is_positive, None)) is None:
        return
    positives = int(is_positive.sum())
    noise = np.sqrt((len(rows) + 1) / (12 * positives * (len(rows) - positives)))
    if found[0] < 0.5 + _STANDARD_ERRORS * noise:
        return
    name, is_turned = read.given.scores[0].name, read.given.is_turned
    remedy = (
        "Leave out --lower-is-positive (lower_is_positive=)."
        if is_turned
        else "If they are meant to, as credit scores are, turn them with --lower-is-positive "
        "(lower_is_positive=True, or negate them)."
    )
    message = (
        f"The scores in {quoted(name)} run the wrong way: rows of the class "
        f"{quoted(terms.classes[terms.positive])} score {'higher' if is_turned else 'lower'}, "
        f"for an AUC of about {1 - found[0]:.2f} (an estimate). {remedy}"
    )
    log.note("scores-reversed", message, name)


def turned_back(certificate: Certificate, origin: int) -> Certificate:
    """With its thresholds on the user's scale, where a score s was certified as `origin` − s."""

    def back(value: float) -> float:
        return float(origin - Decimal(repr(value)))

    def cut(value: float) -> float:
        # Floats near 1 are coarse, so rounding could put it back on the tie that it was moved off.
        near = back(value)
        return (
            math.nextafter(near, -math.inf) if origin - near < value - 1e-13 * abs(value) else near
        )

    if roc := certificate.roc:
        roc = replace(roc, thresholds=tuple(map(back, roc.thresholds)))
    certificate = replace(certificate, roc=roc, lower_is_positive=True)
    if certificate.required is None or certificate.required.use != "threshold":
        return certificate
    one, each = certificate.threshold, certificate.thresholds
    return replace(
        certificate,
        threshold=None if one is None else cut(one),
        thresholds=each and {name: cut(value) for name, value in each.items()},
    )
