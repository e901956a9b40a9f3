"""How well scores rank one class above the rest, for the metrics that ask."""

from collections.abc import Callable

import numpy as np

from riskpath._core.arrays import Array, Bools, Floats

# The loss and each row's influence on it, from scores, which rows are positive, and weights.
RankLoss = Callable[[Floats, Bools, Floats | None], tuple[float, Floats] | None]


def misranked(
    scores: Floats, is_positive: Bools, weights: Floats | None
) -> tuple[float, Floats] | None:
    """1 − AUC, with each row's influence on it (DeLong et al. 1988). None if a side is empty."""
    places, positives, negatives = _tie_groups(scores, is_positive, weights)
    if not positives.any() or not negatives.any():
        return None
    share = positives.sum() / (positives.sum() + negatives.sum())
    above = 1 - (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    below = (np.cumsum(positives) - positives / 2) / positives.sum()
    loss = float(above @ positives / positives.sum())
    influences = np.where(
        is_positive, (above[places] - loss) / share, (below[places] - loss) / (1 - share)
    )
    return loss, influences


def imprecision(
    scores: Floats, is_positive: Bools, weights: Floats | None
) -> tuple[float, Floats] | None:
    """1 − average precision, with each positive row's influence. None with no such row."""
    places, positives, negatives = _tie_groups(scores, is_positive, weights)
    if not positives.any():
        return None
    alarms, flagged = (np.cumsum(each[::-1])[::-1] for each in (negatives, positives + negatives))
    wrong = np.divide(alarms, flagged, out=np.zeros(len(alarms)), where=flagged > 0)
    loss = float(wrong @ positives / positives.sum())
    return loss, is_positive * (wrong[places] - loss) * flagged[0] / positives.sum()


def rank_losses(
    rank_loss: RankLoss, scores: Floats, truth: Array, weights: Floats | None, codes: list[int]
) -> Floats:
    """(..., rows) from (..., rows, classes): the mean over the classes that can be judged."""
    losses = np.full(scores.shape[:-1], 0.5)
    for level in np.ndindex(scores.shape[:-2]):
        each = (rank_loss(scores[level][:, code], truth == code, weights) for code in codes)
        if found := [loss + influences for loss, influences in filter(None, each)]:
            losses[level] = np.mean(found, axis=0)
    return losses


def _tie_groups(
    scores: Floats, is_positive: Bools, weights: Floats | None
) -> tuple[Array, Array, Array]:
    """Each row's place among the distinct scores, and both sides' weights at each of those."""
    places = np.unique(scores, return_inverse=True)[1]
    weights = np.ones(len(scores)) if weights is None else weights
    return (
        places,
        np.bincount(places, weights * is_positive),
        np.bincount(places, weights * ~is_positive),
    )
