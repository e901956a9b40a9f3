"""Sample weights, and the cap that a bound needs on them."""

from dataclasses import replace

import numpy as np

from riskpath._certify.scoring import ScoredRows
from riskpath._core.arrays import Floats, Ints
from riskpath._core.errors import RiskPathError
from riskpath._core.metric import Answers
from riskpath._core.text import quoted
from riskpath._model.encoding.target import numbers_of, read_answers
from riskpath._table.cell_table import Cells, shown_cells
from riskpath._table.log import Log

_FEWEST_ASIDE, _MOST_ASIDE, _SHARE_ASIDE = 10, 1000, 0.1
_UNRAISED_SHARE = 0.9


def checked_weights(cells: Cells | None, log: Log, *, may_be_zero: bool = False) -> Floats | None:
    """Equal weights stay weights: to drop them, scored rows would have to choose the method."""
    if cells is None:
        return None
    column = read_answers(cells, "regression", log)
    weights = numbers_of(column)
    if (unusable := column.missing() | (weights < 0)).any():
        raise RiskPathError(
            f"Weights must be numbers from 0 up, but {quoted(cells.name)} has "
            f"{shown_cells(cells, unusable)}."
        )
    if not (may_be_zero or weights.any()):
        raise RiskPathError(f"Every weight in {quoted(cells.name)} is 0.")
    return weights


def cap_from_first_rows(weights: Floats, classes: Ints | None) -> tuple[int, float, float]:
    """For rows in random order: how many to set aside, their largest weight, and a share of δ.

    Where the first rows' weights follow their classes, a rare class may yet weigh far more. So the
    rows set aside then reach to the first row of each class that is heavier than the lightest
    (docs/proofs/means.md).
    """
    aside = int(np.clip(_SHARE_ASIDE * len(weights), _FEWEST_ASIDE, _MOST_ASIDE))
    cap, share = float(weights[:aside].max()), 1.0
    if classes is not None and _follow_classes(weights[:aside], classes[:aside]):
        share, raises = _UNRAISED_SHARE, 0
        least = (
            weights[:aside].min() if _are_class_weights(weights[:aside], classes[:aside]) else cap
        )
        for first in np.sort(np.unique(classes[:-1], return_index=True)[1]).tolist():
            if first >= aside and weights[first] > least:
                aside, cap, raises = first + 1, max(cap, float(weights[first])), raises + 1
                share = (1 - _UNRAISED_SHARE) / (raises * (raises + 1))
    if aside >= len(weights) or not cap:
        raise RiskPathError(
            f"The cap on the weights is fixed on {aside:,} rows that are set aside. That takes "
            "more rows, and some of those must weigh more than 0."
        )
    return aside, cap, share


def _follow_classes(weights: Floats, classes: Ints) -> bool:
    _, firsts, places = np.unique(classes, return_index=True, return_inverse=True)
    return bool((weights == weights[firsts][places]).all())


def _are_class_weights(weights: Floats, classes: Ints) -> bool:
    """Whether they follow the classes on enough rows to tell."""
    is_told = len(classes) >= 2 * len(np.unique(classes))
    return is_told and bool(weights.all()) and _follow_classes(weights, classes)


def capped_by_class(scoring: ScoredRows, known: Answers) -> ScoredRows:
    """Where the weights of `known`, unscored rows follow their classes, each has its own cap.

    Otherwise a bound on a light class would have to allow for a heavy row in it.
    """
    weights, count = known.weights, len(scoring.terms.classes)
    if not count or weights is None or not np.ptp(weights):
        return scoring
    if not _are_class_weights(weights, known.truth):
        return scoring
    caps = np.full(count, weights.min() / weights.max())
    caps[known.truth] = weights / weights.max()

    def within(rows: Answers) -> Answers:
        assert rows.weights is not None
        return replace(rows, weights=np.minimum(rows.weights, caps[rows.truth]))

    return replace(
        scoring,
        rows=within(scoring.rows),
        every_row=scoring.every_row and within(scoring.every_row),
        terms=replace(scoring.terms, class_weights=tuple(caps.tolist())),
    )


def class_caps(scoring: ScoredRows, cap: float | None) -> dict[str, float] | None:
    """In the user's units, by label."""
    if cap is None or not (shares := scoring.terms.class_weights):
        return None
    pairs = zip(scoring.terms.classes, shares, strict=True)
    return {str(label): float(f"{share * cap:.12g}") for label, share in pairs}


def capped(weights: Floats, cap: float) -> Floats:
    """From 0 to 1."""
    return np.minimum(weights / cap, 1)
