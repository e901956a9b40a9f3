"""What a regression's predictions add up to, against the truth."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.weights import weighted

_TOLERATED_SHORTFALL = 0.1


@dataclass(frozen=True)
class Totals:
    """An estimate, from rows that the model was not fitted on. Weights count with a mean of 1."""

    predicted: float
    actual: float
    rows: int
    share: float | None
    """The predicted total over the actual one, if no actual value is negative."""

    @classmethod
    def _of(cls, predicted: Floats, actual: Floats, weights: Floats | None) -> "Totals | None":
        """Rows without a usable prediction are left out."""
        kept = (np.abs(predicted) < 1e150) & (True if weights is None else weights > 0)
        if not kept.any():
            return None
        weights = None if weights is None else weights[kept] / weights[kept].mean()
        said, seen = (float(weighted(each[kept], weights).sum()) for each in (predicted, actual))
        is_amount = actual.min() >= 0 and seen > 1e-100
        return cls(said, seen, int(kept.sum()), said / seen if is_amount else None)

    @property
    def falls_short(self) -> bool:
        return self.share is not None and self.share < 1 - _TOLERATED_SHORTFALL
