"""The kernels, parametrised as in scikit-learn, and Mercer's condition checked on a sample."""

import itertools
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from riskpath._core.arrays import Array, Floats
from riskpath._core.cards import card
from riskpath._core.errors import RiskPathError, require_positive, require_whole
from riskpath._core.text import printable
from riskpath.kernels._loops import GaussianGram, LaplaceGram

MOST_DEGREE = 50
_MOST_FEATURE_CELLS = 100_000_000

KernelFunction: TypeAlias = Callable[[Array, Array], Any]

_MOST_POINTS = 5000
# Relative to the largest eigenvalue; loose enough for a kernel computed in float32.
_ROUNDING = 1e-6


def as_rows(points: ArrayLike, *, keep_exact: bool = False) -> Array:
    """A matrix of finite floats, a flat list being one column. Fractions may stay as they are."""
    try:
        given = np.asarray(points)
        floats = given.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise RiskPathError("A kernel's points must be rows of numbers.") from error
    if floats.ndim not in (1, 2) or not floats.size or not np.isfinite(floats).all():
        raise RiskPathError("A kernel's points must be one or more rows of finite numbers.")
    return (given if keep_exact and given.dtype == object else floats).reshape(len(given), -1)


@dataclass(frozen=True)
class Kernel(ABC):
    """A kernel function, with what theory knows of its feature space."""

    _name: ClassVar[str]
    _keeps_fractions: ClassVar[bool] = False

    def __call__(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        """The kernel of each row of A with each row of B, which is A if left out."""
        left = as_rows(A, keep_exact=self._keeps_fractions)
        right = left if B is None else as_rows(B, keep_exact=self._keeps_fractions)
        if left.shape[1] != right.shape[1]:
            raise RiskPathError(f"A has {left.shape[1]} columns, but B has {right.shape[1]}.")
        return self._gram(left, right, np.result_type(left, right))

    def feature_dimension(self, inputs: int) -> float:
        """The dimension of the kernel's smallest feature space.

        Args:
            inputs: The length of a row.

        Returns:
            The dimension, which may be infinite.
        """
        return self._dimension(require_whole("inputs", inputs, least=1))

    def vc_dimension(self, inputs: int) -> float:
        """The VC dimension of sign(w·φ(x) + b), with no limit on w (Burges 1998).

        Args:
            inputs: The length of a row.

        Returns:
            The dimension, which may be infinite.
        """
        return self.feature_dimension(inputs) + 1

    @abstractmethod
    def _gram(self, left: Array, right: Array, dtype: DTypeLike) -> Array: ...

    def _against(self, right: Array) -> Callable[..., Array]:
        """`_gram` as a function of `left` and `dtype`, for which `right` is prepared once."""
        return partial(self._gram, right=right)

    def _dimension(self, inputs: int) -> float:
        return math.inf


@dataclass(frozen=True)
class Linear(Kernel):
    """The linear kernel, x·z.

    Example:
        >>> rp.kernels.Linear()([[1, 2]], [[3, 4]])
        array([[11.]])
    """

    _name = "linear"
    _keeps_fractions = True

    def _gram(self, left: Array, right: Array, dtype: DTypeLike) -> Array:
        return (left @ right.T).astype(dtype, copy=False)

    def _dimension(self, inputs: int) -> float:
        return inputs


@dataclass(frozen=True)
class Polynomial(Kernel):
    """The polynomial kernel, (gamma·x·z + offset)^degree.

    Args:
        degree: The power, from 1 to 50.
        gamma: The positive scale of the inner product.
        offset: A positive constant, or 0 for a homogeneous kernel.

    Example:
        >>> rp.kernels.Polynomial(degree=2)([[1, 2]], [[3, 4]])
        array([[144.]])
    """

    _name = "polynomial"
    _keeps_fractions = True

    degree: int = 3
    gamma: float = 1
    offset: float = 1

    def __post_init__(self) -> None:
        require_whole("degree", self.degree, least=1, most=MOST_DEGREE)
        require_positive("gamma", self.gamma)
        if self.offset != 0:
            require_positive("offset, unless it is 0,", self.offset)

    def vc_dimension(self, inputs: int) -> float:
        # With an offset the features span the constants, so the intercept adds nothing.
        return self.feature_dimension(inputs) + (self.offset == 0)

    def features(self, X: ArrayLike) -> Floats:
        """The feature map φ: weighted monomials, whose inner products are the kernel.

        Args:
            X: A row for each point.

        Returns:
            A row of `feature_dimension` features for each point.
        """
        rows = as_rows(X)
        width = self.feature_dimension(rows.shape[1])
        if width * max(len(rows), 100) > _MOST_FEATURE_CELLS:
            raise RiskPathError(f"That would be {width:,} features a row, too many to write out.")
        factors = list(rows.T * math.sqrt(self.gamma))
        if self.offset:
            factors.insert(0, np.full(len(rows), math.sqrt(self.offset)))
        columns = []
        for chosen in itertools.combinations_with_replacement(range(len(factors)), self.degree):
            repeats = math.prod(map(math.factorial, Counter(chosen).values()))
            orderings = math.factorial(self.degree) // repeats
            columns.append(math.sqrt(orderings) * math.prod(factors[at] for at in chosen))
        return np.column_stack(columns)

    def _gram(self, left: Array, right: Array, dtype: DTypeLike) -> Array:
        base = left @ right.T
        base *= self.gamma
        base += self.offset
        power = base.copy()
        with np.errstate(over="ignore"):
            for _ in range(self.degree - 1):  # many times quicker than pow()
                power *= base
            return power.astype(dtype, copy=False)

    def _dimension(self, inputs: int) -> float:
        return math.comb(inputs + self.degree - (self.offset == 0), self.degree)


@dataclass(frozen=True)
class _Radial(Kernel):
    _prepared: ClassVar[type[GaussianGram | LaplaceGram]]

    gamma: float = 1.0

    def __post_init__(self) -> None:
        require_positive("gamma", self.gamma)

    def _gram(self, left: Array, right: Array, dtype: DTypeLike) -> Array:
        return self._against(right)(left, dtype)

    def _against(self, right: Array) -> Callable[..., Array]:
        return self._prepared(right, float(self.gamma))


@dataclass(frozen=True)
class Gaussian(_Radial):
    """The Gaussian kernel, exp(−gamma·‖x − z‖₂²).

    Args:
        gamma: How quickly it falls with the distance.

    Example:
        >>> rp.kernels.Gaussian(gamma=0.5)([[0, 0]], [[1, 1]]).round(3)
        array([[0.368]])
    """

    _name = "gaussian"
    _prepared = GaussianGram


@dataclass(frozen=True)
class Laplace(_Radial):
    """The Laplace kernel, exp(−gamma·‖x − z‖₁).

    Args:
        gamma: How quickly it falls with the distance.

    Example:
        >>> rp.kernels.Laplace()([[0, 0]], [[1, 1]]).round(3)
        array([[0.135]])
    """

    _name = "laplace"
    _prepared = LaplaceGram


@dataclass(frozen=True)
class Sigmoid(Kernel):
    """tanh(gamma·x·z + offset), which breaks Mercer's condition and so has no feature space.

    Args:
        gamma: The positive scale of the inner product.
        offset: A constant of either sign.

    Example:
        >>> rp.kernels.Sigmoid(offset=0)([[1, 0]], [[1, 1]]).round(3)
        array([[0.762]])
    """

    _name = "sigmoid"

    gamma: float = 1.0
    offset: float = 1.0

    def __post_init__(self) -> None:
        require_positive("gamma", self.gamma)
        if not isinstance(self.offset, Real) or not math.isfinite(self.offset):
            raise RiskPathError(f"offset must be a number, not {self.offset!r}.")

    def _gram(self, left: Array, right: Array, dtype: DTypeLike) -> Array:
        return np.tanh(self.gamma * (left @ right.T) + self.offset).astype(dtype, copy=False)

    def _dimension(self, inputs: int) -> float:
        raise RiskPathError("The sigmoid kernel breaks Mercer's condition: it has no features.")


MERCER_KERNELS: dict[str, type[Kernel]] = {
    kernel._name: kernel for kernel in (Linear, Polynomial, Gaussian, Laplace)
}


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
