"""What a kernel can do with lanes.

These are plain LLVM vector operations, which compile to whatever registers the machine has. Each
lane is computed alone, so results do not depend on that width. Numba's cache does not notice
edits here: after one, delete the __pycache__ folders.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from riskpath._numerics.lanes import LANES

_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)
_WORD = ir.IntType(64)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_Lanes)(_LanesModel)
_LANES = _Lanes()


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


@_operation(_LANES, None, types.int64)
def load(builder: Any, array: Any, flat_index: Any) -> Any:
    return builder.load(_address(builder, array, flat_index), align=4)


@_operation(types.none, None, types.int64, _LANES)
def store(builder: Any, array: Any, flat_index: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, array, flat_index), align=4)


@_operation(_LANES, types.float32)
def splat(builder: Any, value: Any) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(_VECTOR(ir.Undefined), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))


@_operation(_LANES, _LANES, _LANES)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


@_operation(_LANES, _LANES, _LANES)
def subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b)


@_operation(_LANES, _LANES, _LANES)
def multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b)


@_operation(_LANES, _LANES, _LANES)
def divide(builder: Any, a: Any, b: Any) -> Any:
    return builder.fdiv(a, b)


@_operation(_LANES, _LANES, _LANES, _LANES)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, a, b, c)


@_operation(_LANES, _LANES, _LANES)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_operation(_LANES, _LANES, _LANES)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(types.float32, _LANES)
def largest(builder: Any, lanes: Any) -> Any:
    """No lane may be NaN."""
    kind = ir.FunctionType(_FLOAT, [_VECTOR])
    name = f"llvm.vector.reduce.fmax.v{LANES}f32"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, [lanes], fastmath=("nnan", "nsz"))


@_operation(types.int64, _LANES, _LANES)
def at_most(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane where a ≤ b."""
    return builder.bitcast(builder.fcmp_ordered("<=", a, b), _WORD)


@_operation(types.int64, types.int64)
def count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(types.int64, types.int64)
def lowest_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.IntType(1)(0))
