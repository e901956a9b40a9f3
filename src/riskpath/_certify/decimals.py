"""Moving a threshold off the score that gave it, onto a short decimal just below.

A threshold that equals a score is fragile: every row tied with it drops out once the inputs or the
threshold are rounded. docs/proofs/thresholds.md shows what the move costs the other claims.
"""

import numpy as np

from riskpath._core.arrays import Floats

# By the number of significant digits: the share of δ for the other claims at such a threshold.
_SHARES = {4: 0.85, 6: 0.1, 9: 0.03, 12: 0.01}
UNMOVED_SHARE = 0.01
_ROWS_PER_CROSSING = 500


def lowered(cuts: Floats, scores: Floats, *, may_cross: bool) -> tuple[Floats, Floats]:
    """Each cut as the shortest decimal below it that crosses few `scores`, and its share of δ.

    Few means hardly more than the longest decimal crosses. Without `may_cross` it means none, and a
    cut that has no room below it stays where it is.
    """
    scores, moved, shares = np.sort(scores), cuts, np.full(len(cuts), UNMOVED_SHARE)
    allowed = np.zeros(len(cuts), int)
    for digits, share in reversed(_SHARES.items()):
        decimals = decimal_below(cuts, digits)
        # A score just beneath the decimal would be as fragile as the tie was.
        crossed = scores.searchsorted(cuts) - scores.searchsorted(decimals - (cuts - decimals) / 4)
        if may_cross and digits == max(_SHARES):
            allowed = crossed + 1 + len(scores) // _ROWS_PER_CROSSING
        fits = crossed <= allowed
        moved, shares = np.where(fits, decimals, moved), np.where(fits, share, shares)
    return moved, shares


def decimal_below(values: Floats, digits: int) -> Floats:
    """Numbers of that many digits, each at least half of its last digit below its value.

    That digit is never 0, so that scores which were rounded to fewer digits cannot tie with it.
    """
    # Zero has no scale of its own, so it takes that of a probability.
    sizes = np.where(values == 0, 0.1, np.abs(values))
    powers = np.maximum(np.floor(np.log10(sizes)) - digits + 1, -300)
    # NumPy compares float32 scores in float32, where a smaller step would vanish.
    singles = values.clip(-1e38, 1e38).astype(np.float32)
    values = np.where(singles == values, np.nextafter(singles, np.float32(-np.inf)), values)
    steps = np.floor(values / 10**powers - 0.5)
    steps -= steps % 10 == 0
    # Dividing by an exact power of ten gives the float that prints as the decimal.
    return steps * 10 ** np.maximum(powers, 0) / 10 ** np.maximum(-powers, 0)
