"""The kernels' choice among the functions of program.FUNCTIONS, generated from that table."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gaexp.engine import elementary
from gaexp.engine.lanes import Lanes
from gaexp.engine.program import FUNCTIONS
from gaexp.engine.tiles import REGISTERS, VECTORS, Tile
from gaexp.units import ACTIVATIONS, Activation

# units.Elementary on Lanes, with two more functions that product units need.
_ELEMENTARY = SimpleNamespace(
    exp=elementary.exp,
    log=elementary.natural_log,
    sqrt=Lanes.sqrt,
    sin=elementary.sin,
    cos=elementary.cos,
    arcsin=elementary.arcsin,
    arctan=elementary.arctan,
    sinh=elementary.sinh,
    cosh=elementary.cosh,
    tanh=elementary.tanh,
    sigmoid=elementary.sigmoid,
    positive_part=lambda x: x.where("<", 0, 0, x),
    step=lambda x: x.where(">", 0, 1, x.where("<=", 0, 0, x)),
    reciprocal_or_zero=lambda x: x.where("==", 0, 0, 1 / x),
    multiply_add=Lanes.times_plus,
    log_abs=elementary.log_abs,
    cos_pi=elementary.cos_pi,
)
# Most networks spend their time in these, so the compiled code is arranged in their favour.
_COMMON = [ACTIVATIONS[name] for name in ("exp", "tanh", "sigmoid")]


def _cases(context: Any, builder: Any, opcode: Any) -> Iterator[Activation]:
    """Emit a switch. While each function is yielded, the builder is inside its case."""
    unknown, end = builder.append_basic_block("unknown"), builder.append_basic_block("end")
    switch = builder.switch(opcode, unknown)
    for code, function in FUNCTIONS.items():
        case = builder.append_basic_block("case")
        switch.add_case(opcode.type(code), case)
        builder.position_at_end(case)
        yield function
        builder.branch(end)
    switch.set_weights([0, *(1000 if each in _COMMON else 1 for each in FUNCTIONS.values())])
    builder.position_at_end(unknown)
    context.call_conv.return_user_exc(builder, ValueError, ("The program has an unknown opcode.",))
    builder.position_at_end(end)


def _apply_function(
    typing: Any, opcode: Any, values: Any, target: Any, units: Any, source: Any
) -> Any:
    """Fill `units` slots from `target` on with the function of those from `source` on."""
    tile = Tile(values.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        opcode, array, target, units, source = arguments
        data = context.make_array(values)(context, builder, array).data
        number, whole = context.get_value_type(tile.dtype), units.type
        first_source, first_target, vectors = (
            builder.mul(each, whole(VECTORS)) for each in (source, target, units)
        )

        def apply(function: Activation, vector: Any, count: int) -> None:
            def pointer(first: Any) -> Any:
                place = builder.mul(builder.add(first, vector), whole(tile.lanes))
                kind = ir.VectorType(number, count * tile.lanes)
                return builder.bitcast(builder.gep(data, [place]), kind.as_pointer())

            x = Lanes(builder, builder.load(pointer(first_source), align=4))
            y = x.like(function.value(_ELEMENTARY, x))
            builder.store(y.value, pointer(first_target), align=4)

        for function in _cases(context, builder, opcode):
            # Several vectors at once hide the latency of a function's long chain of instructions.
            # The rarer functions need more registers for each.
            count = REGISTERS // (4 if function in _COMMON else 8)
            end = builder.sub(vectors, whole(count - 1))
            with cgutils.for_range_slice(builder, whole(0), end, whole(count)) as (vector, _):
                apply(function, vector, count)
            if count > VECTORS:
                with builder.if_then(builder.trunc(units, ir.IntType(1))):
                    apply(function, builder.sub(vectors, whole(VECTORS)), VECTORS)
        return context.get_dummy_value()

    return types.none(types.intp, values, types.intp, types.intp, types.intp), emit


def _add_derivative(typing: Any, opcode: Any, x: Any, y: Any, delta: Any, total: Any) -> Any:
    """total + delta · the function's derivative, at tiles of inputs x and of outputs y."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, y, delta, total = (Lanes(builder, each) for each in arguments[1:])
        result = cgutils.alloca_once_value(builder, total.value)
        for function in _cases(context, builder, arguments[0]):
            if function.derivative:
                at = {"input": x, "output": y}[function.derivative_takes]
                derivative = function.derivative(_ELEMENTARY, at)
                builder.store(delta.times_plus(derivative, total).value, result)
        return builder.load(result)

    return total(types.intp, x, y, delta, total), emit


apply_function: Any = intrinsic(_apply_function)
add_derivative: Any = intrinsic(_add_derivative)
