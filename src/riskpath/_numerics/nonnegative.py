"""The least of a quadratic, among vectors with no negative entry."""

import numpy as np

from riskpath._core.arrays import Floats

# SciPy's own limit, of three, can run out on three nearly parallel columns.
_STEPS_A_COLUMN = 100


def least_nonnegative(curvature: Floats, push: Floats) -> Floats:
    """Minimises x·curvature·x / 2 − push·x, where `curvature` is positive definite."""
    from scipy import optimize

    factor = np.linalg.cholesky(curvature)
    wanted = np.linalg.solve(factor, push)
    return optimize.nnls(factor.T, wanted, maxiter=_STEPS_A_COLUMN * len(push))[0]
