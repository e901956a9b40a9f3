"""Mercer's condition on a sample: is the Gram matrix symmetric and positive semi-definite?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from riskpath._core.arrays import Array, Floats
from riskpath._core.errors import RiskPathError
from riskpath._core.text import printable
from riskpath._display.cards import card
from riskpath.kernels._functions import as_rows

KernelFunction: TypeAlias = Callable[[Array, Array], Any]

_MOST_POINTS = 5000
# Relative to the largest eigenvalue; loose enough for a kernel computed in float32.
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class MercerCheck:
    """Whether Mercer's condition `holds`. A failure is a proof; a pass covers these points."""

    holds: bool
    symmetric: bool
    least_eigenvalue: float
    rank: int
    """The dimensions that the points span, up to rounding: a feature space has at least these."""
    vector: Floats | None
    """A unit vector g with Σ gᵢgⱼK(xᵢ, xⱼ) < 0, if there is one."""

    def __bool__(self) -> bool:
        return self.holds

    def _repr_html_(self) -> str:
        return card(str(self))

    def __str__(self) -> str:
        if self.holds:
            return "Mercer's condition holds on these points"
        if not self.symmetric:
            return "Mercer's condition fails: K(x, z) differs from K(z, x)"
        return (
            "Mercer's condition fails: "
            f"the Gram matrix has the negative eigenvalue {self.least_eigenvalue:.3g}"
        )


def check_mercer(kernel: KernelFunction, points: ArrayLike) -> MercerCheck:
    """Test whether a function's Gram matrix is symmetric and positive semi-definite.

    Args:
        kernel: A function of two arrays of rows that returns their Gram matrix.
        points: A row for each of up to 5,000 points.

    Returns:
        The verdict, with the least eigenvalue.

    Example:
        >>> rp.kernels.check_mercer(rp.kernels.Sigmoid(), [0, 1, 2]).holds
        False
    """
    rows = as_rows(points)
    if len(rows) > _MOST_POINTS:
        raise RiskPathError(f"Give at most {_MOST_POINTS:,} points, not {len(rows):,}.")
    gram = checked_gram(kernel, rows, rows)
    eigenvalues, vectors = np.linalg.eigh((gram + gram.T) / 2)
    noise = _ROUNDING * float(np.abs(eigenvalues).max())
    symmetric = bool(np.abs(gram - gram.T).max() <= noise)
    is_negative = bool(eigenvalues[0] < -noise)
    return MercerCheck(
        holds=symmetric and not is_negative,
        symmetric=symmetric,
        least_eigenvalue=float(eigenvalues[0]),
        rank=int(np.count_nonzero(eigenvalues > max(1e-6 * noise, -2 * eigenvalues[0]))),
        vector=vectors[:, 0] if is_negative else None,
    )


def checked_gram(kernel: KernelFunction, left: Floats, right: Floats) -> Floats:
    """What anybody's kernel makes of these rows, in an array that we may overwrite."""
    contract = "kernel(A, B) must give a finite number for each row of A with each row of B"
    try:
        gram = np.array(kernel(left, right), dtype=np.float64, order="C")
    except Exception as error:
        raise RiskPathError(f"{contract}, but it raised: {printable(error)}") from error
    if gram.shape != (len(left), len(right)) or not np.isfinite(gram).all():
        raise RiskPathError(f"{contract}.")
    return gram
