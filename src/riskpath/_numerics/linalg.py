"""Linear algebra: the tridiagonal form without the GIL, and non-negative least squares."""

import ctypes
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from riskpath._core.arrays import Floats

_BLOCK = 64
# SciPy's own limit, of three, can run out on three nearly parallel columns.
_STEPS_A_COLUMN = 100


class Reflections(NamedTuple):
    """An orthogonal matrix Q, as LAPACK stores it."""

    vectors: Floats
    scales: Floats


def tridiagonalise(matrix: Floats) -> tuple[Reflections, Floats, Floats]:
    """Q, and T's diagonal and off-diagonal, where the matrix is Q·T·Qᵀ. It may be overwritten."""
    matrix, size = np.asfortranarray(matrix), len(matrix)
    diagonal, beside, scales = np.zeros((3, size), matrix.dtype)
    _call("sytrd", size, b"L", size, matrix, size, diagonal, beside, scales)
    return Reflections(matrix, scales), diagonal, beside[:-1]


def reflections_as_matrix(reflections: Reflections) -> Floats:
    matrix, size = reflections.vectors.copy(order="F"), len(reflections.vectors)
    _call("orgtr", size, b"L", size, matrix, size, reflections.scales)
    return matrix


def apply_reflections(reflections: Reflections, columns: Floats, *, transposed: bool) -> Floats:
    """Q·columns, or Qᵀ·columns."""
    vectors, scales = reflections
    out = np.array(columns, vectors.dtype, order="F")
    size, count = out.shape
    way = b"T" if transposed else b"N"
    _call("ormtr", count, b"L", b"L", way, size, count, vectors, size, scales, out, size)
    return out


def _call(name: str, work_columns: int, *arguments: Any) -> None:
    """Adds the workspace, its length and the status, with which all these routines end."""
    dtype = next(argument.dtype for argument in arguments if isinstance(argument, np.ndarray))
    work, status = np.empty(_BLOCK * (work_columns + 2 * _BLOCK), dtype), np.zeros(1, np.intc)
    held = [_as_array(argument) for argument in (*arguments, work, len(work), status)]
    routine = _routine(("s" if dtype == np.float32 else "d") + name, len(held))
    routine(*(array.ctypes.data for array in held))
    assert status[0] == 0, f"argument {-status[0]} of {name} is wrong"


def _as_array(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument
    return np.array([argument], "S2" if isinstance(argument, bytes) else np.intc)


@cache
def _routine(name: str, arguments: int) -> Any:
    """SciPy's Python wrappers hold the GIL; its Cython entry points, through ctypes, do not."""
    from numba.extending import get_cython_function_address

    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)


def least_nonnegative(curvature: Floats, linear: Floats) -> Floats:
    """The x ≥ 0 that minimises x·curvature·x / 2 − linear·x. `curvature` is positive definite."""
    from scipy import optimize

    factor = np.linalg.cholesky(curvature)
    wanted = np.linalg.solve(factor, linear)
    return optimize.nnls(factor.T, wanted, maxiter=_STEPS_A_COLUMN * len(linear))[0]
