"""The kinds of unit and the activations that networks are built from.

The kernels, the checks of settings and model files, and the exports all follow from these two
tables. To add an activation, add an entry to ACTIVATIONS. This module does not import Numba.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isfinite, pi
from typing import Any, Literal, Protocol

LayerKind = Literal["sum", "product"]


@dataclass(frozen=True)
class UnitKind:
    """How a unit combines its sources, before its activation."""

    # "sum" is bias + Σ weight · term. "product" is Π term^weight, and has no bias.
    combines_by: LayerKind
    # Whether the terms include products of several sources, besides the sources themselves.
    has_interactions: bool = False


UNIT_KINDS = {
    "sum": UnitKind("sum"),
    "product": UnitKind("product"),
    "sigma_pi": UnitKind("sum", has_interactions=True),
}


class Elementary(Protocol):
    """The functions that activations are written with, besides +, -, *, / and abs.

    The engine implements them on SIMD values, and formulas implement them on expressions.
    All of them give NaN for NaN.
    """

    def exp(self, x: Any) -> Any:
        """The exponential function."""

    def log(self, x: Any) -> Any:
        """The natural logarithm, which is NaN for a negative number."""

    def sqrt(self, x: Any) -> Any:
        """The square root, which is NaN for a negative number."""

    def sin(self, x: Any) -> Any:
        """The sine."""

    def cos(self, x: Any) -> Any:
        """The cosine."""

    def arcsin(self, x: Any) -> Any:
        """The inverse sine, which is NaN beyond ±1."""

    def arctan(self, x: Any) -> Any:
        """The inverse tangent."""

    def sinh(self, x: Any) -> Any:
        """The hyperbolic sine."""

    def cosh(self, x: Any) -> Any:
        """The hyperbolic cosine."""

    def tanh(self, x: Any) -> Any:
        """The hyperbolic tangent."""

    def sigmoid(self, x: Any) -> Any:
        """1 / (1 + exp(-x))."""

    def positive_part(self, x: Any) -> Any:
        """The larger of x and 0."""

    def step(self, x: Any) -> Any:
        """1 where x is positive, and 0 elsewhere."""

    def reciprocal_or_zero(self, x: Any) -> Any:
        """1 / x, and 0 at 0. It is for derivatives alone, which one row must not make infinite."""

    def multiply_add(self, x: Any, factor: Any, addend: Any) -> Any:
        """x · factor + addend, which is one instruction on most processors."""


@dataclass(frozen=True)
class Activation:
    """A function of one number. `value(f, x)` computes it with the Elementary functions `f`."""

    value: Callable[[Any, Any], Any]
    derivative: Callable[[Any, Any], Any] | None  # None if it is flat, and so has no gradient
    # What `derivative` is a function of. The output is better: the input need not be kept.
    derivative_takes: Literal["input", "output"] = "output"
    bounds: tuple[float, float] = (-inf, inf)

    @property
    def has_gradient(self) -> bool:
        """Whether gradient descent can train the weights before it."""
        return self.derivative is not None

    @property
    def is_bounded(self) -> bool:
        """Whether it levels off in both directions."""
        return all(map(isfinite, self.bounds))


ACTIVATIONS = {
    "linear": Activation(lambda f, x: x, lambda f, y: 1.0),
    "sigmoid": Activation(lambda f, x: f.sigmoid(x), lambda f, y: y - y * y, bounds=(0.0, 1.0)),
    "tanh": Activation(
        lambda f, x: f.tanh(x), lambda f, y: f.multiply_add(y, -y, 1), bounds=(-1.0, 1.0)
    ),
    "relu": Activation(lambda f, x: f.positive_part(x), lambda f, y: f.step(y), bounds=(0.0, inf)),
    "step": Activation(lambda f, x: f.step(x), None, bounds=(0.0, 1.0)),
    # The others are mainly for formulas.
    "abs": Activation(
        lambda f, x: abs(x), lambda f, x: f.step(x) - f.step(-x), "input", bounds=(0.0, inf)
    ),
    "reciprocal": Activation(lambda f, x: 1 / x, lambda f, y: -y * y),
    "sqrt": Activation(
        lambda f, x: f.sqrt(x), lambda f, y: 0.5 * f.reciprocal_or_zero(y), bounds=(0.0, inf)
    ),
    "exp": Activation(lambda f, x: f.exp(x), lambda f, y: y, bounds=(0.0, inf)),
    "log": Activation(lambda f, x: f.log(x), lambda f, x: f.reciprocal_or_zero(x), "input"),
    "sin": Activation(lambda f, x: f.sin(x), lambda f, x: f.cos(x), "input"),
    "cos": Activation(lambda f, x: f.cos(x), lambda f, x: -f.sin(x), "input"),
    "arcsin": Activation(
        lambda f, x: f.arcsin(x), lambda f, x: f.reciprocal_or_zero(f.sqrt(1 - x * x)), "input"
    ),
    "arctan": Activation(
        lambda f, x: f.arctan(x), lambda f, x: 1 / (1 + x * x), "input", (-pi / 2, pi / 2)
    ),
    "sinh": Activation(lambda f, x: f.sinh(x), lambda f, x: f.cosh(x), "input"),
    "cosh": Activation(lambda f, x: f.cosh(x), lambda f, x: f.sinh(x), "input", (1.0, inf)),
}


def finite_bounds(activation: object) -> tuple[float, float] | None:
    """The range of a layer's activation, or None if it is unbounded or a plug-in."""
    if isinstance(activation, str) and ACTIVATIONS[activation].is_bounded:
        return ACTIVATIONS[activation].bounds
    return None


def has_gradient(activation: object) -> bool:
    """Whether a layer's activation has a gradient. Plug-ins and `auto` count as having one."""
    if isinstance(activation, str) and activation != "auto":
        return ACTIVATIONS[activation].has_gradient
    return True
