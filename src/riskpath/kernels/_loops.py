"""Compiled loops that fill Gram matrices, in float32 or float64."""

import numpy as np
from numpy.typing import DTypeLike

from riskpath._core.arrays import Floats, Ints
from riskpath._numerics.jit import borrowing_kernel, for_steps

_CELLS_AT_ONCE = 1 << 16
# Smaller values would be lost in any sum, and their float32 products would be slow subnormals.
_LEAST_EXPONENT = -40.0
# Below this gamma·‖x‖², float32 products are within a few millionths.
_SHORT = 16.0
_STEPS_A_CELL = 5
# So many points' coordinates stay in the cache.
_TILE = 256
_ABOVE = ~np.tri(64, dtype=bool)


class GaussianGram:
    """The Gaussian kernel of any points with these."""

    def __init__(self, right: Floats, gamma: float) -> None:
        # Distances come from inner products, in which a large offset would cancel.
        self.right, self.gamma, self.origin = right, gamma, right.mean(axis=0)
        centred = right - self.origin
        self.scaled, self.squares = centred * (2 * gamma), gamma * np.vecdot(centred, centred)

    def __call__(self, left: Floats, dtype: DTypeLike) -> Floats:
        out, is_symmetric = np.empty((len(left), len(self.right)), dtype), left is self.right
        left, scaled = left - self.origin, self.scaled
        squares = self.gamma * np.vecdot(left, left)
        if out.dtype == np.float32 and max(squares.max(initial=0), self.squares.max()) < _SHORT:
            left, scaled = left.astype(np.float32), scaled.astype(np.float32)
        step = max(64, _CELLS_AT_ONCE // len(scaled))
        for rows in (slice(start, start + step) for start in range(0, len(left), step)):
            products = left[rows] @ scaled[: rows.stop if is_symmetric else None].T
            fill = for_steps(_from_products, _STEPS_A_CELL * products.size)
            fill(products, squares[rows], self.squares, np.empty(len(scaled)), out[rows])
        if is_symmetric:
            _mirror(out)
        return out


class LaplaceGram:
    """The Laplace kernel of any points with these.

    |a − b| is |a| + |b| less twice their overlap: the smaller of the two, if their signs agree.
    So a coordinate of 0, as most indicators of categories are, costs nothing.
    """

    def __init__(self, right: Floats, gamma: float) -> None:
        self.right, self.gamma = right, gamma
        self.origin = np.clip(0, right.min(axis=0), right.max(axis=0))  # or an offset would cancel
        centred = np.pad(right - self.origin, ((0, -len(right) % _TILE), (0, 0)))
        self.lengths = np.abs(centred).sum(axis=1)
        sides = np.maximum(np.hstack([centred, -centred]), 0)
        self.sides = sides.reshape(-1, _TILE, sides.shape[1]).transpose(0, 2, 1).copy()

    def __call__(self, left: Floats, dtype: DTypeLike) -> Floats:
        out, is_symmetric = np.empty((len(left), len(self.right)), dtype), left is self.right
        left, width = np.subtract(left, self.origin, order="C"), left.shape[1]
        scratch = np.empty(width + 4, np.uint64), np.empty(width + 4), np.empty(_TILE)
        fill = for_steps(_from_coordinates, out.size * (_STEPS_A_CELL + width // 2))
        fill(left, self.sides, self.lengths, self.gamma, is_symmetric, *scratch, out)
        if is_symmetric:
            _mirror(out)
        return out


def _mirror(out: Floats) -> None:
    """Copies the lower triangle to the upper, in strips that stay in the cache."""
    for start in range(0, len(out), len(_ABOVE)):
        strip = slice(start, start + len(_ABOVE))
        out[:start, strip] = out[strip, :start].T
        corner = out[strip, strip]
        np.copyto(corner, corner.T, where=_ABOVE[: len(corner), : len(corner)])


@borrowing_kernel
def _exponentiate(exponents: Floats, count: int, out: Floats, row: int, start: int) -> None:
    """A Taylor series at exponent/256, squared eight times: unlike libm's exp, it vectorises.

    In two passes, and in pairs of terms, so that few operations wait for each other.
    """
    for at in range(count):
        x = exponents[at] if exponents[at] > _LEAST_EXPONENT else _LEAST_EXPONENT
        x = (x if x < 0 else 0.0) * (1 / 256)
        square = x * x
        low = (1 / 2 + x * (1 / 6)) + square * (1 / 24 + x * (1 / 120))
        high = (1 / 720 + x * (1 / 5040)) + square * (1 / 40320 + x * (1 / 362880))
        exponents[at] = 1 + (x + square * (low + square * square * high))
    for at in range(count):
        y = exponents[at]
        for _ in range(8):
            y *= y
        out[row, np.uint64(start + at)] = y


@borrowing_kernel
def _from_products(
    products: Floats, left: Floats, right: Floats, exponents: Floats, out: Floats
) -> None:
    for row in range(len(left)):
        own = left[row]
        for column in range(products.shape[1]):
            exponents[column] = products[row, column] - own - right[column]
        _exponentiate(exponents, products.shape[1], out, row, 0)


@borrowing_kernel
def _from_coordinates(
    left: Floats,
    sides: Floats,
    lengths: Floats,
    gamma: float,
    lower_only: bool,
    places: Ints,
    sizes: Floats,
    overlaps: Floats,
    out: Floats,
) -> None:
    """`sides` is (tiles, the coordinates' positive parts and then their negative ones, points)."""
    width = left.shape[1]
    for tile in range(len(sides)):
        start = tile * _TILE
        count = out.shape[1] - start if out.shape[1] - start < _TILE else _TILE
        for row in range(start if lower_only else 0, len(left)):
            used, length = 0, 0.0
            for at in range(width):
                value = left[row, at]
                places[np.uint64(used)], sizes[np.uint64(used)] = (
                    at + width * (value < 0),
                    abs(value),
                )
                used, length = used + (value != 0), length + abs(value)
            for at in range(used, used + 4):
                places[at], sizes[at] = 0, 0.0
            for column in range(count):
                overlaps[column] = 0
            for at in range(0, used, 4):
                a, b, c, d = sizes[at], sizes[at + 1], sizes[at + 2], sizes[at + 3]
                i, j, k, m = places[at], places[at + 1], places[at + 2], places[at + 3]
                for column in range(count):
                    w, x = sides[tile, i, column], sides[tile, j, column]
                    y, z = sides[tile, k, column], sides[tile, m, column]
                    overlaps[column] += ((w if w < a else a) + (x if x < b else b)) + (
                        (y if y < c else c) + (z if z < d else d)
                    )
            for column in range(count):
                distance = length + lengths[np.uint64(start + column)] - 2 * overlaps[column]
                overlaps[column] = -gamma * distance
            _exponentiate(overlaps, count, out, row, start)
