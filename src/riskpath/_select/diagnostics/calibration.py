"""Whether a model's probabilities come true as often as they say."""

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.weights import whole_rows
from riskpath._results.diagnostics import Reliability

_MOST_CALIBRATION_BINS, _ROWS_A_CALIBRATION_BIN = 10, 30


def reliability(
    truth: Ints, probabilities: Floats, weights: Floats, positive: int | None
) -> Reliability | None:
    """`probabilities` is (rows, classes), and `weights` have a mean of 1."""
    usable = np.isfinite(probabilities).all(axis=1)
    if not usable.any():
        return None
    truth, probabilities, weights = truth[usable], probabilities[usable], weights[usable]
    of = 1 if positive is None and probabilities.shape[1] == 2 else positive
    stated = probabilities.max(axis=1) if of is None else probabilities[:, of]
    came_true = truth == (probabilities.argmax(axis=1) if of is None else of)

    group = _calibration_bins(stated)
    total, said, seen, squares = (
        np.bincount(group, weights * each) for each in (1, stated, came_true, weights)
    )
    observed, worth = seen / total, total**2 / squares
    # As if one more row had gone each way, so that a unanimous group is not taken for certain.
    softened = (observed * worth + 1) / (worth + 2)
    return Reliability(
        of=of,
        rows=tuple(whole_rows(total).tolist()),
        stated=tuple((said / total).tolist()),
        observed=tuple(observed.tolist()),
        standard_errors=tuple(np.sqrt(softened * (1 - softened) / worth).tolist()),
    )


def _calibration_bins(stated: Floats) -> Ints:
    """Each row's group. Equal probabilities stay together.

    Groups of equal size would all sit at 0 where a class is rare, so unsure rows count for more.
    """
    count = int(np.clip(len(stated) // _ROWS_A_CALIBRATION_BIN, 1, _MOST_CALIBRATION_BINS))
    rising = np.sort(stated)
    doubt = rising * (1 - rising)
    mass = np.cumsum(doubt + doubt.mean() / 2 + 1e-12)
    edges = rising[np.searchsorted(mass, mass[-1] * np.arange(1, count) / count)]
    return np.unique(np.searchsorted(edges, stated), return_inverse=True)[1]
