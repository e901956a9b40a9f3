"""A sparse row's products with eight vectors at once, for Numba kernels.

Each of the eight rounds exactly as a plain loop over the row's cells would. Arrays are contiguous:
`eight` is (8,), `table` is (columns, 8), and the row is `cells[start:stop]` in `columns`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ABREAST = 8

_VECTOR = ir.VectorType(ir.DoubleType(), ABREAST)
_SIGNATURE = types.none(
    types.float64[::1],
    types.float64[:, ::1],
    types.int32[::1],
    types.float64[::1],
    types.int64,
    types.int64,
)


def _gather(context: Any, builder: Any, signature: Any, values: Any) -> None:
    total = cgutils.alloca_once_value(builder, ir.Constant(_VECTOR, [0.0] * ABREAST))
    with _each_cell(context, builder, values) as (entry, cell):
        product = builder.fmul(builder.load(entry, align=8), cell)
        builder.store(builder.fadd(builder.load(total), product), total)
    builder.store(builder.load(total), _vectors(context, builder, values, 0), align=8)


def _scatter(context: Any, builder: Any, signature: Any, values: Any) -> None:
    eight = builder.load(_vectors(context, builder, values, 0), align=8)
    with _each_cell(context, builder, values) as (entry, cell):
        total = builder.fadd(builder.load(entry, align=8), builder.fmul(eight, cell))
        builder.store(total, entry, align=8)


@intrinsic  # type: ignore[untyped-decorator]
def gather(_: Any, eight: Any, table: Any, columns: Any, cells: Any, start: Any, stop: Any) -> Any:
    """eight = Σ cell × table[column]"""
    return _SIGNATURE, _gather


@intrinsic  # type: ignore[untyped-decorator]
def scatter(_: Any, eight: Any, table: Any, columns: Any, cells: Any, start: Any, stop: Any) -> Any:
    """table[column] += cell × eight"""
    return _SIGNATURE, _scatter


def _data(context: Any, builder: Any, values: Any, at: int) -> Any:
    return context.make_array(_SIGNATURE.args[at])(context, builder, values[at]).data


def _vectors(context: Any, builder: Any, values: Any, at: int) -> Any:
    return builder.bitcast(_data(context, builder, values, at), _VECTOR.as_pointer())


@contextmanager
def _each_cell(context: Any, builder: Any, values: Any) -> Iterator[tuple[Any, Any]]:
    """The body of a loop: the address of the column's entry in the table, and the cell 8 times."""
    table = _vectors(context, builder, values, 1)
    columns, cells = (_data(context, builder, values, at) for at in (2, 3))
    with cgutils.for_range(builder, values[5], start=values[4]) as loop:
        column, cell = (builder.load(builder.gep(each, [loop.index])) for each in (columns, cells))
        spread = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(ABREAST):
            spread = builder.insert_element(spread, cell, ir.IntType(32)(lane))
        yield builder.gep(table, [column]), spread
