"""Dropping the members of a blend whose part the others can play.

The others are weighted to imitate the whole blend. That reads no target, whereas dropping members
by their held-out loss would fit its noise.
"""

from dataclasses import replace

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.links import probabilities
from riskpath._core.metric import Metric
from riskpath._core.weights import mean, root_weighted
from riskpath._numerics.linalg import least_nonnegative
from riskpath._select.blending import Blended, estimated

# The imitation may stray by this share of the blend's loss, and of its answers' own variance.
_OF_THE_LOSS, _OF_THE_VARIANCE = 5e-4, 2e-3
_MOST_CELLS, _FEWEST_ROWS = 40_000, 2000


def thinned(blended: Blended, loss: Metric) -> Blended:
    """The blend with as few members as give all but the same answers, and at least two."""
    shares = np.array([member.share for member in blended.members])
    scales = blended.weights / shares
    if len(shares) <= 2 or (products := _gap_products(blended, scales)) is None:
        return blended
    while len(kept := np.flatnonzero(shares)) > 2:
        trials = [_imitation(products, kept[kept != dropped]) for dropped in kept]
        best = min(trials, key=lambda trial: trial @ products @ trial)
        if best @ products @ best > 1:
            break
        shares = best
    if len(kept) == len(shares):
        return blended
    weights, scores = (shares * scales)[kept], blended.scores[kept]
    held_out = replace(blended.held_out, raw=np.tensordot(weights, scores, 1) + blended.offsets)
    return replace(
        blended,
        members=[replace(blended.members[at], share=float(shares[at])) for at in kept.tolist()],
        scores=scores,
        weights=weights,
        held_out=held_out,
        estimate=estimated(held_out, loss),
    )


def _gap_products(blended: Blended, scales: Floats) -> Floats | None:
    """Mean products of the members' gaps from the blend, in units of what is allowed."""
    rows, outputs = blended.held_out.raw.shape
    some = np.arange(0, rows, -(-rows // max(_FEWEST_ROWS, _MOST_CELLS // outputs)))
    held, scores = blended.held_out.take(some), blended.scores[:, some]
    gaps = scores * scales[:, None, None] - (held.raw - blended.offsets)
    gaps = np.concatenate([gaps, [held.raw - mean(held.raw, held.weights)]])
    if held.link == "softmax":  # to second order, their squares are then the log loss they add
        probs = probabilities(held.raw, "softmax")
        gaps = np.sqrt(probs / 2) * (gaps - np.vecdot(probs, gaps)[..., None])
        losses = -np.log(probs[np.arange(len(some)), held.targets] + 1e-300)
    else:
        losses = np.square(held.raw[:, 0] - held.targets)
    flat = np.array([root_weighted(each, held.weights).ravel() for each in gaps])
    products = flat @ flat.T / (len(some) if held.weights is None else held.weights.sum())
    variance = products[-1, -1]
    allowed = min(_OF_THE_LOSS * float(mean(losses, held.weights)), _OF_THE_VARIANCE * variance)
    return products[:-1, :-1] / allowed if allowed > 1e-100 * products.max() else None


def _imitation(products: Floats, kept: Ints) -> Array:
    """The shares of these members, summing to 1, that come nearest to the blend."""
    among = products[np.ix_(kept, kept)]
    found = least_nonnegative(among + np.diag(1e-6 * (1 + among.diagonal())), np.ones(len(kept)))
    return np.bincount(kept, found / found.sum(), len(products))
