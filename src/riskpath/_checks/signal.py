"""A model that does no better than one fixed answer."""

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.notes import Note
from riskpath._core.weights import mean, weighted

# The best of many models gains up to about this many standard errors by luck alone.
_LUCK = 2.5


def beats_baseline(gains: Floats, units: Ints, weights: Floats | None = None) -> bool:
    """`gains` is the baseline's loss less the model's; rows of one unit count as one draw."""
    gains = gains / (np.abs(gains).max() or 1)
    deviations = np.bincount(units, weighted(gains - mean(gains, weights), weights))
    return bool(weighted(gains, weights).sum() > _LUCK * np.sqrt(deviations @ deviations))


def no_signal_note(measure: str, model: str, baseline: str, answer: str) -> Note:
    return Note(
        "no-signal",
        f"The model is not clearly better than always answering {answer}: its estimated {measure} "
        f"is {model}, against {baseline}, and luck in the search could explain that. The columns "
        "may say little about the target, or the rows may be too few.",
    )


def ranks_only_note(answer: str, auc: float) -> Note:
    return Note(
        "ranks-only",
        f"The error rate does not suit this table. The columns can rank its rows, with an "
        f"estimated AUC of {auc:.2f}, but {answer} is nearly always the likeliest answer.",
    )
