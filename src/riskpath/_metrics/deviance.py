"""The losses for counts and amounts, which judge a miss by the size of the prediction."""

from typing import ClassVar

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.objectives import Objective, Poisson, Tweedie
from riskpath._metrics.means import MeanLoss

# A prediction of 0 costs nothing for a true 0, and otherwise a finite amount, if a very large one.
_LEAST_MEAN = 1e-100


class PoissonDeviance(MeanLoss):
    """2·(y·ln(y/m) − y + m), for the truth y and the prediction m."""

    name, task, reads, measure = "poisson", "regression", "values", "mean Poisson deviance"
    needs_cap = aims_at_mean = True
    fitted_by: ClassVar[Poisson] = Poisson()

    def losses(self, said: Array, truth: Array, weights: Floats | None = None) -> Floats:
        """Infinite where either value is negative."""
        losses = self.fitted_by.deviance(np.maximum(said, _LEAST_MEAN), np.maximum(truth, 0))
        return np.where((said >= 0) & (truth >= 0), np.maximum(losses, 0), np.inf)

    def objective(self, classes: int) -> Objective:
        return self.fitted_by

    @property
    def is_pooled(self) -> bool:
        return False

    def fixed_answer(self, targets: Array, weights: Floats | None = None) -> float:
        return float(np.average(targets, weights=weights))


class TweedieDeviance(PoissonDeviance):
    """4·(√y − √m)² / √m: the Tweedie deviance of power 1.5."""

    name, measure, fitted_by = "tweedie", "mean Tweedie deviance", Tweedie()
