"""The cavity outputs of logistic regression, binary or multinomial.

Obuchi and Kabashima (arXiv:1711.05420) give the method, and its mean-field form.
"""

import math

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.path import Cavity
from riskpath.families._cavity.pulls import Pulls
from riskpath.families._cavity.response import (
    LARGEST_EXACT,
    averaged_response,
    exact_flops,
    exact_response,
    single,
)

# An intercept is free. A prior of this variance, in log-odds, is as good and keeps H invertible.
_INTERCEPT_VARIANCE = 100
# Beyond this for each level, exact responses along a path would cost more than refitting it.
_MOST_FLOPS_ON_AXES = 3e8


class LogisticCavities:
    """For fits on the leading columns of one centred design."""

    def __init__(self, design: Floats, targets: Ints, *, is_on_axes: bool) -> None:
        """On its principal axes, a design has a mean-field response that costs next to nothing."""
        self.inputs = single(np.column_stack([np.ones(len(design)), design]))
        self.targets, self.is_on_axes = targets, is_on_axes

    def of_fit(self, raw: Floats, penalty: float, columns: int | None = None) -> Cavity:
        pulls, ridge = Pulls.of_classes(raw, self.targets), penalty * len(raw)
        self.inputs[:, 0] = math.sqrt(_INTERCEPT_VARIANCE * ridge)
        layers = [(pulls.directions, self.inputs[:, : None if columns is None else columns + 1])]
        if self._is_exact(*raw.shape):
            response = exact_response(layers, pulls.curvatures, ridge)
        else:
            response = averaged_response(layers, pulls.curvatures, ridge, turn=not self.is_on_axes)
        return Cavity(pulls.released(response.susceptibilities))

    def _is_exact(self, rows: int, outputs: int) -> bool:
        """The same for every level, so that they compare."""
        weights = outputs * self.inputs.shape[1]
        if self.is_on_axes:
            return exact_flops(rows, weights) <= _MOST_FLOPS_ON_AXES
        return min(rows, weights) <= LARGEST_EXACT
