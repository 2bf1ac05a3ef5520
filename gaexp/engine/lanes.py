"""Arithmetic on all lanes of a SIMD value at once, written as ordinary Python expressions.

A function of `Lanes` runs at compile time: each operation emits one vector instruction.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils


class Lanes:
    """A SIMD value in code that is being generated."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value
        self.single = value.type.element == ir.FloatType()
        self.width, self.mantissa_bits, self.exponent_bias = (
            (32, 23, 127) if self.single else (64, 52, 1023)
        )

    def like(self, other: "Lanes | float") -> "Lanes":
        """A number in every lane; Lanes are passed through."""
        if isinstance(other, Lanes):
            return other
        kind = self.value.type
        return Lanes(self.builder, ir.Constant(kind, [float(other)] * kind.count))

    def _emit(self, instruction: str, other: "Lanes | float") -> "Lanes":
        emit = getattr(self.builder, instruction)
        return Lanes(self.builder, emit(self.value, self.like(other).value))

    def _call(self, name: str, *others: "Lanes | float") -> "Lanes":
        kind = self.value.type
        arguments = [self.value, *(self.like(other).value for other in others)]
        function = cgutils.get_or_insert_function(
            self.builder.module,
            ir.FunctionType(kind, [kind] * len(arguments)),
            f"llvm.{name}.v{kind.count}f{self.width}",
        )
        return Lanes(self.builder, self.builder.call(function, arguments))

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fadd", other)

    def __sub__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fsub", other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fmul", other)

    def __truediv__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fdiv", other)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: float) -> "Lanes":
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> "Lanes":
        return self.like(other) / self

    def __neg__(self) -> "Lanes":
        return Lanes(self.builder, self.builder.fneg(self.value))

    def __abs__(self) -> "Lanes":
        return self._call("fabs")

    def sqrt(self) -> "Lanes":
        """The square root."""
        return self._call("sqrt")

    def times_plus(self, factor: "Lanes | float", addend: "Lanes | float") -> "Lanes":
        """self · factor + addend, fused where the processor can."""
        return self._call("fmuladd", factor, addend)

    def where(
        self, relation: str, bound: "Lanes | float", then: "Lanes | float", other: "Lanes | float"
    ) -> "Lanes":
        """`then` in lanes where `self relation bound` holds; `other` elsewhere, and for NaN."""
        holds = self.builder.fcmp_ordered(relation, self.value, self.like(bound).value)
        chosen = self.builder.select(holds, self.like(then).value, self.like(other).value)
        return Lanes(self.builder, chosen)

    def on_bits(self, instruction: str, operand: int) -> "Lanes":
        """Apply an integer instruction (shl, lshr, and_, or_) to each lane's bit pattern."""
        count = self.value.type.count
        whole: Any = ir.VectorType(ir.IntType(self.width), count)
        bits = getattr(self.builder, instruction)(
            self.builder.bitcast(self.value, whole), ir.Constant(whole, [operand] * count)
        )
        return Lanes(self.builder, self.builder.bitcast(bits, self.value.type))
