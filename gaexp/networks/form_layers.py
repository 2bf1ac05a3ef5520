"""From a form to the network that computes it, in the user's units and from sum layers alone."""

from dataclasses import dataclass, replace
from math import log, pi, prod

import numpy as np

from gaexp.errors import UserError
from gaexp.networks.algebra import Linear
from gaexp.networks.expression import (
    Among,
    Call,
    Input,
    Node,
    Number,
    Power,
    Product,
    Sum,
    in_order,
)
from gaexp.networks.form import FittedNumber, Form, constant_value
from gaexp.networks.network import Layer, Network
from gaexp.networks.parsing import Unknown
from gaexp.networks.scaling import Scaling, learn_outputs, unscaled_features
from gaexp.problems.problem import Column, Problem

WEIGHT_RANGE = 16.0  # each number is scaled to a weight near 1, so this suits any form
HIGHEST_EXACT_POWER = 2**53  # each doubling of a whole power takes a layer


@dataclass(frozen=True, eq=False)
class _Term(Node):
    """The product of some of the network's nodes."""

    sources: tuple[int, ...]


def form_scaling(problem: Problem) -> Scaling:
    """Inputs as they are, and outputs on the scale that any other network gives them."""
    outputs = learn_outputs(problem.train.y, "linear", classes=False, scale=True)
    return Scaling(
        tuple(unscaled_features(problem.inputs, problem.train)),
        tuple(replace(each, offset=0.0) for each in outputs),
        may_guard=False,
    )


def form_network(form: Form, inputs: tuple[Column, ...], scaling: Scaling) -> Network:
    """The network whose free weights are the form's numbers, each divided by its scale."""
    builder, roots = _Builder(form, scaling), form.expressions(inputs)
    values: dict[Node, Linear] = {}
    for node in in_order(roots):
        values[node] = builder.value(node, [values[part] for part in node.parts])
    outputs = [values[root] / each.scale for root, each in zip(roots, scaling.outputs, strict=True)]
    builder.add_layer("linear", outputs, name="output")
    return Network(len(scaling.features), tuple(builder.layers), WEIGHT_RANGE, WEIGHT_RANGE, form)


def _node(index: int) -> Linear:
    return Linear.of(_Term((), (index,)))


class _Builder:
    """Holds each value as a weighted sum of terms, and adds a unit only where one is needed."""

    def __init__(self, form: Form, scaling: Scaling) -> None:
        self.features = {
            (each.column, each.label): _node(i) for i, each in enumerate(scaling.features)
        }
        first, free = len(scaling.features), np.full((len(form.numbers), 1), np.nan)
        self.layers = [Layer("numbers", "sum", (), "linear", free)] if form.numbers else []
        self.nodes = first + len(form.numbers)
        self.numbers = {
            each.name: self._bounded(_node(i), each) for i, each in enumerate(form.numbers, first)
        }

    def _bounded(self, weight: Linear, number: FittedNumber) -> Linear:
        """The number's value. Relu units take off whatever its weight has beyond a bound."""
        held, (lower, upper) = weight, (bound / number.scale for bound in number.bounds)
        if lower > -np.inf:
            held += self.unit("relu", lower - weight)
        if upper < np.inf:
            held -= self.unit("relu", weight - upper)
        return (held if held is weight else self.unit("linear", held)) * number.scale

    def add_layer(self, activation: str, sums: list[Linear], name: str = "") -> None:
        terms = [term for each in sums for term in each.terms if isinstance(term, _Term)]
        terms = list(dict.fromkeys(terms))
        weights = np.array(
            [[each.constant, *(each.terms.get(term, 0.0) for term in terms)] for each in sums]
        )
        if not np.isfinite(weights).all():
            raise UserError(
                "The formula has a part that is infinite or undefined whatever is fitted. "
                "Correct its constants."
            )
        sources = tuple(term.sources for term in terms)
        name = name or f"step{len(self.layers)}"
        self.layers.append(Layer(name, "sum", sources, activation, weights))
        self.nodes += len(sums)

    def unit(self, activation: str, net: Linear) -> Linear:
        self.add_layer(activation, [net])
        return _node(self.nodes - 1)

    def value(self, node: Node, parts: list[Linear]) -> Linear:
        if not any(part.terms for part in parts) and (value := constant_value(node)) is not None:
            return Linear(value)
        match node:
            case Unknown():
                return self.numbers[node.name]
            case Input():
                return self.features[node.column, None]
            case Among():  # a label that no training row has is no feature
                found = (self.features.get((node.column, each), Linear()) for each in node.labels)
                return sum(found, Linear())
            case Sum():
                return sum(parts, Linear())
            case Product():
                return self._product(*parts)
            case Power(exponent=Number(value=exponent)):
                return self._power(parts[0], Linear(exponent))
            case Call():
                return self._call(node.function, *parts)
        raise TypeError(f"Cannot build a {type(node).__name__}.")

    def _product(self, *factors: Linear) -> Linear:
        coefficients, sources = list[float](), list[int]()
        for factor in factors:
            if len(factor.terms) + bool(factor.constant) > 1:
                factor = self.unit("linear", factor)  # so that t - t0 keeps its digits
            coefficients += factor.terms.values() or [factor.constant]
            sources += (i for each in factor.terms if isinstance(each, _Term) for i in each.sources)
        term = Linear.of(_Term((), tuple(sources))) if sources else Linear(1.0)
        return term * prod(coefficients)

    def _power(self, base: Linear, exponent: Linear) -> Linear:
        """Whole powers and halves are exact, and whole ones take a base of either sign."""
        power = exponent.constant
        if exponent.terms or abs(power) > HIGHEST_EXACT_POWER or not (2 * power).is_integer():
            return self.unit("exp", self._product(exponent, self.unit("log", base)))
        if power < 0:
            return self._power(self.unit("reciprocal", base), -exponent)
        if not power.is_integer():
            return self._power(self.unit("sqrt", base), exponent * 2)
        if power < 2:
            return base if power else Linear(1.0)
        base = self.unit("linear", base)
        rest = self._power(self._product(base, base), Linear(power // 2))
        return self._product(rest, base) if power % 2 else rest

    def _call(self, function: str, x: Linear, y: Linear | None = None) -> Linear:
        match function:
            case "pow" if y is not None:
                return self._power(x, y)
            case "maximum" if y is not None:
                return y + self.unit("relu", x - y)
            case "heaviside":
                return self.unit("step", x)
            case "tan":
                return self._product(
                    self.unit("sin", x), self.unit("reciprocal", self.unit("cos", x))
                )
            case "arccos":
                return pi / 2 - self.unit("arcsin", x)
            case "log10":
                return self.unit("log", x) / log(10)
        return self.unit(function, x)
