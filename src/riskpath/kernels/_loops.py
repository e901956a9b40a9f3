"""Compiled loops that fill Gram matrices, in float32 or float64."""

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._numerics.jit import borrowing_kernel, for_steps, kernel

_CELLS_AT_ONCE = 1 << 16
# Smaller values would be lost in any sum, and their float32 products would be slow subnormals.
_LEAST_EXPONENT = -40.0
# Below this gamma·‖x‖², float32 products are within a few millionths.
_SHORT = 16.0
_STEPS_A_CELL = 5
_ABOVE = ~np.tri(64, dtype=bool)


def fill_gaussian(left: Floats, right: Floats, gamma: float, out: Floats) -> None:
    is_symmetric = left is right
    # Distances come from inner products, in which a large offset would cancel.
    origin = right.mean(axis=0)
    left, right = left - origin, right - origin
    scaled = right * (2 * gamma)
    left_squares, right_squares = gamma * np.vecdot(left, left), gamma * np.vecdot(right, right)
    if out.dtype == np.float32 and max(left_squares.max(initial=0), right_squares.max()) < _SHORT:
        left, scaled = left.astype(np.float32), scaled.astype(np.float32)
    step = max(64, _CELLS_AT_ONCE // len(right))
    for rows in (slice(start, start + step) for start in range(0, len(left), step)):
        products = left[rows] @ scaled[: rows.stop if is_symmetric else None].T
        fill = for_steps(_from_products, _STEPS_A_CELL * products.size)
        fill(products, left_squares[rows], right_squares, out[rows])
    if is_symmetric:
        _mirror(out)


def fill_laplace(left: Floats, right: Floats, gamma: float, out: Floats) -> None:
    padding = ((0, 0), (0, -left.shape[1] % 4))
    columns = np.pad(right, padding).T.copy()
    fill = for_steps(_from_coordinates, out.size * (_STEPS_A_CELL + len(columns) // 2))
    fill(np.pad(left, padding), columns, gamma, left is right, np.empty(len(right)), out)
    if left is right:
        _mirror(out)


def _mirror(out: Floats) -> None:
    """Copies the lower triangle to the upper, in strips that stay in the cache."""
    for start in range(0, len(out), len(_ABOVE)):
        strip = slice(start, start + len(_ABOVE))
        out[:start, strip] = out[strip, :start].T
        corner = out[strip, strip]
        np.copyto(corner, corner.T, where=_ABOVE[: len(corner), : len(corner)])


@kernel
def _exp_of_negative(exponent: float) -> float:
    """A Taylor series at exponent/256, squared eight times: unlike libm's exp, it vectorises."""
    x = exponent if exponent > _LEAST_EXPONENT else _LEAST_EXPONENT
    x = (x if x < 0 else 0.0) * (1 / 256)
    # In pairs of terms, which need not wait for each other.
    square = x * x
    low = (1 / 2 + x * (1 / 6)) + square * (1 / 24 + x * (1 / 120))
    high = (1 / 720 + x * (1 / 5040)) + square * (1 / 40320 + x * (1 / 362880))
    y = 1 + (x + square * (low + square * square * high))
    for _ in range(8):
        y *= y
    return y


@borrowing_kernel
def _from_products(products: Floats, left: Floats, right: Floats, out: Floats) -> None:
    for row in range(len(left)):
        own = left[row]
        for column in range(products.shape[1]):
            out[row, column] = _exp_of_negative(products[row, column] - own - right[column])


@borrowing_kernel
def _from_coordinates(
    left: Floats, right: Floats, gamma: float, lower_only: bool, distances: Floats, out: Floats
) -> None:
    """`right` has a row for each coordinate, and their number is a multiple of four."""
    for row in range(len(left)):
        count = row + 1 if lower_only else len(distances)
        for column in range(count):
            distances[column] = 0
        for at in range(0, len(right), 4):
            a, b, c, d = left[row, at], left[row, at + 1], left[row, at + 2], left[row, at + 3]
            first, second, third, fourth = right[at], right[at + 1], right[at + 2], right[at + 3]
            for column in range(count):
                distances[column] += (abs(a - first[column]) + abs(b - second[column])) + (
                    abs(c - third[column]) + abs(d - fourth[column])
                )
        for column in range(count):
            out[row, column] = _exp_of_negative(-gamma * distances[column])
