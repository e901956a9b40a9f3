"""Sample weights, and the cap that a bound needs on them."""

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.errors import RiskPathError
from riskpath._core.text import quoted
from riskpath._model.encoding.target import numbers_of, read_answers
from riskpath._table.cell_table import Cells, shown_cells
from riskpath._table.log import Log

_FEWEST_ASIDE, _MOST_ASIDE, _SHARE_ASIDE = 10, 1000, 0.1
_UNRAISED_SHARE = 0.9


def checked_weights(cells: Cells | None, log: Log) -> Floats | None:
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
    if not weights.any():
        raise RiskPathError(f"Every weight in {quoted(cells.name)} is 0.")
    return weights


def cap_from_first_rows(weights: Floats, classes: Ints | None) -> tuple[int, float, float]:
    """For rows in random order: how many to set aside, their largest weight, and a share of δ.

    Where the first rows' weights follow their classes, a rare class may yet weigh far more. So the
    rows set aside then reach to the first row of each heavier class (docs/proofs/means.md).
    """
    aside = int(np.clip(_SHARE_ASIDE * len(weights), _FEWEST_ASIDE, _MOST_ASIDE))
    cap, share = float(weights[:aside].max()), 1.0
    if classes is not None and _follow_classes(weights[:aside], classes[:aside]):
        share, raises = _UNRAISED_SHARE, 0
        for first in np.sort(np.unique(classes[:-1], return_index=True)[1]).tolist():
            if weights[first] > cap:
                aside, cap, raises = first + 1, float(weights[first]), raises + 1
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


def capped(weights: Floats, cap: float) -> Floats:
    """From 0 to 1."""
    return np.minimum(weights / cap, 1)
