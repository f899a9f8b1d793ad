"""Vector arithmetic on a few neighbouring floats, for kernels.

Numba vectorises only long loops. Ours are short (one lane a class) and run once for every stored
value, so they are written as LLVM vectors, which every processor supports or emulates.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _adder(lanes: int) -> Any:
    vector = ir.VectorType(ir.FloatType(), lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(array: int, offset: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            return builder.bitcast(builder.gep(data, [arguments[offset]]), vector.as_pointer())

        first_lane = builder.insert_element(vector(ir.Undefined), arguments[4], ir.IntType(32)(0))
        factor = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), lanes)(None))
        target = address(0, 1)
        product = builder.fmul(builder.load(address(2, 3), align=4), factor)
        builder.store(builder.fadd(builder.load(target, align=4), product), target, align=4)

    def add(_context: Any, target: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
        """`target.flat[at : at + lanes] += factor * source.flat[start : start + lanes]`, unchecked."""
        if any(array.dtype != types.float32 or array.layout != "C" for array in (target, source)):
            return None
        return types.void(target, types.int64, source, types.int64, types.float32), generate

    return intrinsic(add)


add_four = _adder(4)
add_eight = _adder(8)


AHEAD = 4  # rows; so far ahead, what is asked for arrives in time


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start loading the flat `array` at `place` into the cache. Past its end, that is harmless."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address, word = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, types.intp), generate
