"""Kernel centres that are drawn from a model of the training rows, and are none of them."""

import numpy as np

from riskpath._model.predictors.kernel_basis import CentredBasis, KernelBasis, SyntheticBasis


def with_synthetic_centres(
    basis: CentredBasis, count: int, rng: np.random.Generator
) -> CentredBasis:
    """`basis` has the training rows as its centres."""
    points = basis.centres
    drawn = points.mean(axis=0) + points.std(axis=0) * rng.normal(size=(count, points.shape[1]))
    assert isinstance(basis, KernelBasis)
    return SyntheticBasis(basis.inputs, drawn, basis.name, basis.gamma, basis.degree, basis.offset)
