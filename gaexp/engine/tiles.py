"""The Tile: a few SIMD registers that kernels treat as one number.

Spelling the vectors out, and not leaving them to the optimiser, keeps them in registers and
makes the speed the same for every network shape.
"""

import operator
from collections.abc import Callable
from functools import wraps
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from gaexp.engine.cache import NUMBA_CONFIG
from gaexp.engine.lanes import Lanes

_FEATURES = NUMBA_CONFIG.CPU_FEATURES
_AVX512 = "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES)
VECTOR_BYTES, REGISTERS = (64, 32) if _AVX512 else (32, 16)
VECTORS = 4  # in a tile
TILES_PER_SUM = 64  # float32 sums are moved to float64 this often


def vector_length(dtype: Any) -> int:
    """How many numbers of this type fill one SIMD register."""
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Tile(types.Type):
    """Numba's type for a tile."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Tile({dtype})")


@register_model(Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        number = manager.lookup(tile.dtype).get_value_type()
        super().__init__(manager, tile, ir.VectorType(number, tile.lanes * VECTORS))


def lanewise(function: Callable) -> Any:
    """Let kernels call a function of Lanes on tiles. Later arguments may be plain numbers."""

    def typer(first: Any, second: Any = None, third: Any = None, fourth: Any = None) -> Any:
        return first if isinstance(first, Tile) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        tile = signature.return_type
        operands = [
            value
            if isinstance(kind, Tile)
            else _fill(builder, context.cast(builder, value, kind, tile.dtype), tile)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return function(*(Lanes(builder, operand) for operand in operands)).value

    type_callable(function)(lambda context: typer)
    lower_builtin(function, Tile, types.VarArg(types.Any))(emit)
    return function


for _operator in (operator.add, operator.sub, operator.mul, operator.truediv):
    lanewise(_operator)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


def _fill(builder: Any, number: Any, tile: Tile) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, 1)(None), number, ir.IntType(32)(0))
    return _shuffle(builder, one, [0] * tile.lanes * VECTORS)


def _forbid_unrolling(builder: Any) -> None:
    """LLVM unrolls no loop that holds a call, and this one has no instructions.

    A tile is unrolled already. Doing it again slows both short loops and the compiler.
    """
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    builder.call(nothing, [], attrs=("nounwind",))


def _access(vectors: int, reads: bool) -> Callable:
    """Let kernels call `name(array, row[, column][, tile])` on a C-ordered matrix, unchecked.

    Without a column, a row must be exactly this many vectors long. That makes its address a
    shift where it would be a multiplication, which the inner loops have no room for.
    """

    def register(emit: Callable) -> Any:
        @wraps(emit)
        def name(*arguments: Any) -> Any:
            raise TypeError(f"{emit.__name__} exists only in compiled code")

        def typer(array: Any, row: Any, column: Any = None, tile: Any = None) -> Any:
            return Tile(array.dtype) if reads else types.none

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind, indices = signature.args[0], range(1, len(values) - (not reads))
            array, lanes = (
                context.make_array(kind)(context, builder, values[0]),
                Tile(kind.dtype).lanes,
            )
            at = [context.cast(builder, values[i], signature.args[i], types.intp) for i in indices]
            if len(at) == 1:
                first = builder.gep(array.data, [builder.mul(at[0], at[0].type(vectors * lanes))])
            else:
                first = cgutils.get_item_pointer(context, builder, kind, array, at)
            number = context.get_value_type(kind.dtype)

            def pointer(count: int) -> Any:
                return builder.bitcast(first, ir.VectorType(number, count).as_pointer())

            if reads:
                return emit(builder, pointer, lanes)
            emit(builder, pointer, lanes, values[-1])
            return context.get_dummy_value()

        type_callable(name)(lambda context: typer)
        lower_builtin(name, types.Array, types.VarArg(types.Any))(lower)
        return name

    return register


@_access(VECTORS, reads=True)
def load(builder: Any, pointer: Callable, lanes: int) -> Any:
    """Load a whole tile."""
    _forbid_unrolling(builder)
    return builder.load(pointer(lanes * VECTORS), align=4)


@_access(1, reads=True)
def repeat(builder: Any, pointer: Callable, lanes: int) -> Any:
    """Load one vector into each of the tile's registers."""
    return _shuffle(builder, builder.load(pointer(lanes), align=4), list(range(lanes)) * VECTORS)


@_access(1, reads=True)
def spread(builder: Any, pointer: Callable, lanes: int) -> Any:
    """Load a few numbers, each filling one of the tile's registers."""
    numbers = builder.load(pointer(VECTORS), align=4)
    return _shuffle(builder, numbers, [i for i in range(VECTORS) for _ in range(lanes)])


@_access(VECTORS, reads=False)
def store(builder: Any, pointer: Callable, lanes: int, tile: Any) -> None:
    """Store a whole tile."""
    _forbid_unrolling(builder)
    builder.store(tile, pointer(tile.type.count), align=4)


@_access(1, reads=False)
def store_vector(builder: Any, pointer: Callable, lanes: int, tile: Any) -> None:
    """Store the tile's first register."""
    builder.store(_shuffle(builder, tile, list(range(lanes))), pointer(lanes), align=4)


@_access(1, reads=False)
def add_folded(builder: Any, pointer: Callable, lanes: int, tile: Any) -> None:
    """Add all the tile's registers to one vector."""
    total = builder.load(pointer(lanes), align=4)
    for first in range(0, VECTORS * lanes, lanes):
        total = builder.fadd(total, _shuffle(builder, tile, list(range(first, first + lanes))))
    builder.store(total, pointer(lanes), align=4)


def _store_in_float64(typing: Any, array: Any, row: Any, column: Any, tile: Any) -> Any:
    """Store a tile down a column of a float64 matrix, one vector in each row from this one on."""
    lanes = vector_length(np.float64)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        matrix = context.make_array(array)(context, builder, values[0])
        _, first, at, whole = values
        wide = ir.VectorType(ir.DoubleType(), lanes)
        for i in range(whole.type.count // lanes):
            indices = [builder.add(first, first.type(i)), at]
            place = cgutils.get_item_pointer(context, builder, array, matrix, indices)
            vector = _shuffle(builder, whole, list(range(i * lanes, (i + 1) * lanes)))
            builder.store(builder.fpext(vector, wide), builder.bitcast(place, wide.as_pointer()), 8)
        return context.get_dummy_value()

    return types.none(array, types.intp, types.intp, tile), emit


store_in_float64: Any = intrinsic(_store_in_float64)


def _any_below(typing: Any, tile: Any, bound: Any) -> Any:
    """Whether any lane of the tile is below the bound."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        limit = _fill(builder, context.cast(builder, values[1], bound, tile.dtype), tile)
        bits = ir.IntType(tile.lanes * VECTORS)
        below = builder.bitcast(builder.fcmp_ordered("<", values[0], limit), bits)
        return builder.icmp_unsigned("!=", below, bits(0))

    return types.boolean(tile, bound), emit


any_below: Any = intrinsic(_any_below)


def vector_lanes(array: np.ndarray) -> int:
    """How many of this array's numbers fill a vector. Kernels know it when they are compiled."""
    return vector_length(array.dtype)


type_callable(vector_lanes)(lambda context: lambda array: types.intp)
lower_builtin(vector_lanes, types.Array)(
    lambda context, builder, signature, values: context.get_constant(
        types.intp, Tile(signature.args[0].dtype).lanes
    )
)
