"""What a classifier's certificate shows besides its claims. Each of the two has a δ of its own."""

import numpy as np

from riskpath._core.metric import Answers, Terms
from riskpath._model.encoding.task import MOST_CLASSES
from riskpath._results.certificate import Recall, Roc
from riskpath.bounds._holdout import class_uppers

_POINTS_A_CLASS = 25


def recalls(rows: Answers, terms: Terms, delta: float) -> tuple[Recall, ...]:
    count = len(terms.classes)
    if not 0 < count <= MOST_CLASSES or rows.predicted is None or rows.weights is not None:
        return ()
    sizes = np.bincount(rows.truth, minlength=count)
    misses = np.bincount(rows.truth[rows.missed], minlength=count)
    columns = (terms.classes, sizes.tolist(), misses.tolist(), class_uppers(misses, sizes, delta))
    return tuple(
        Recall(str(label), size, size - missed, 1 - upper)
        for label, size, missed, upper in zip(*columns, strict=True)
    )


def roc(
    rows: Answers, terms: Terms, delta: float, threshold: float | None, rng: np.random.Generator
) -> Roc | None:
    """At a spread of each side's scores, and at `threshold`."""
    if rows.scores is None or terms.positive is None:
        return None
    kept = rows.thinned(rng)
    scores, is_positive = rows.scores[kept, terms.positive], rows.truth[kept] == terms.positive
    sides = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    if not all(map(len, sides)):
        return None
    # Closer together at the ends, where thresholds are usually wanted.
    shares = (1 - np.cos(np.linspace(0, np.pi, _POINTS_A_CLASS))) / 2
    points = [side[np.rint(shares * (len(side) - 1)).astype(int)] for side in sides]
    thresholds = np.unique(np.concatenate([*points, [] if threshold is None else [threshold]]))
    found, alarms = (tuple((len(side) - side.searchsorted(thresholds)).tolist()) for side in sides)
    return Roc(tuple(thresholds.tolist()), found, alarms, len(sides[0]), len(sides[1]), delta)
