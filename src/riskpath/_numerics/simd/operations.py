"""Operations on SIMD vectors, for use inside kernels.

These are plain LLVM vector operations, which compile to whatever registers the machine has. Each
element is computed alone, so results do not depend on their width.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from riskpath._numerics.simd import WIDTH

_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, WIDTH)
_WORD = ir.IntType(64)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("SimdVector")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_Vector)(_VectorModel)
_SIMD = _Vector()


def _operation(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Makes `emit(builder, *values)` callable in kernels. None stands for a float32 array."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpacked = [
                context.make_array(kind)(context, builder, value).data if wanted is None else value
                for wanted, kind, value in zip(arguments, signature.args, values, strict=True)
            ]
            return emit(builder, *unpacked) or context.get_dummy_value()

        def typed(*given: Any) -> Any:
            pairs = list(zip(arguments, given, strict=True))
            for wanted, kind in pairs:
                if wanted is None and (kind.dtype != types.float32 or kind.layout != "C"):
                    return None
            return result(*(wanted or kind for wanted, kind in pairs)), generate

        # Numba reads the number of arguments from the signature.
        by_count = {
            1: lambda _, a: typed(a),
            2: lambda _, a, b: typed(a, b),
            3: lambda _, a, b, c: typed(a, b, c),
        }
        return intrinsic(by_count[len(arguments)])

    return decorate


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@_operation(_SIMD, None, types.int64)
def load(builder: Any, array: Any, flat_index: Any) -> Any:
    return builder.load(_address(builder, array, flat_index), align=4)


@_operation(types.none, None, types.int64, _SIMD)
def store(builder: Any, array: Any, flat_index: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, array, flat_index), align=4)


@_operation(_SIMD, types.float32)
def splat(builder: Any, value: Any) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(_VECTOR(ir.Undefined), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, WIDTH)(None))


@_operation(_SIMD, _SIMD, _SIMD)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


@_operation(_SIMD, _SIMD, _SIMD)
def subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b)


@_operation(_SIMD, _SIMD, _SIMD)
def multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b)


@_operation(_SIMD, _SIMD, _SIMD)
def divide(builder: Any, a: Any, b: Any) -> Any:
    return builder.fdiv(a, b)


@_operation(_SIMD, _SIMD, _SIMD, _SIMD)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTOR, a, b, c)


@_operation(_SIMD, _SIMD, _SIMD)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_operation(_SIMD, _SIMD, _SIMD)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(types.float32, _SIMD)
def largest(builder: Any, vector: Any) -> Any:
    """No element may be NaN."""
    kind = ir.FunctionType(_FLOAT, [_VECTOR])
    name = f"llvm.vector.reduce.fmax.v{WIDTH}f32"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, [vector], fastmath=("nnan", "nsz"))


@_operation(types.int64, _SIMD, _SIMD)
def at_most(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each element where a ≤ b."""
    return builder.bitcast(builder.fcmp_ordered("<=", a, b), _WORD)


@_operation(types.int64, types.int64)
def count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(types.int64, types.int64)
def lowest_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.IntType(1)(0))
