"""A model as a Python module that builds SymPy expressions. Writing it needs no SymPy."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from gaexp.errors import UserError, command
from gaexp.exports.digits import digits_needed
from gaexp.exports.names import output_names, unused_name
from gaexp.exports.source import Source
from gaexp.exports.text import ATOM, POWER, PRODUCT, Printed, fraction_text, number_texts
from gaexp.networks.expression import Among, Input, Node, in_order
from gaexp.networks.form import constant_value
from gaexp.networks.model import Model
from gaexp.networks.spelling import quoted
from gaexp.tables.description import Column

# A function that is not listed here has NumPy's name. Min and Max are left unevaluated, since SymPy
# would try at length to order their arguments.
CALLS = {
    "abs": "sp.Abs({})",
    "arccos": "sp.acos({})",
    "arcsin": "sp.asin({})",
    "arctan": "sp.atan({})",
    "clip": "sp.Min(sp.Max({}, {}, evaluate=False), {}, evaluate=False)",
    "heaviside": "sp.Heaviside({}, {})",
    "less": "sp.Heaviside({1} - ({0}), 0)",
    "log10": "sp.log({}, 10)",
    "maximum": "sp.Max({}, {}, evaluate=False)",
}


class _SymPy(Source):
    """The user's names and labels enter only as identifiers or through repr(), never as code."""

    reserved = ("sp", "FORMULAS")

    def __init__(self, inputs: Sequence[Column], digits: int) -> None:
        super().__init__(inputs, digits)
        self.symbols = [column.name for column in inputs]
        self.indicators: dict[tuple[str, int], str] = {}

    def declare(self, roots: Sequence[Node]) -> None:
        """Add a line for the symbol of each numeric column, and of each label."""
        nodes = in_order(roots)
        for column in sorted({node.column for node in nodes if isinstance(node, Input)}):
            self.lines.append((self.variables[column], f"sp.Symbol({self.symbols[column]!r})"))
        tests = (node for node in nodes if isinstance(node, Among))
        for column, index in sorted({(node.column, i) for node in tests for i in node.labels}):
            variable, label = self.variables[column], self.inputs[column].labels[index]
            self.symbols.append(unused_name(f"{self.symbols[column]}={label}", self.symbols))
            name = f"{variable}_{label if self.is_legal(f'x{label}') else index}"
            self.indicators[variable, index] = self.define(name, f"sp.Symbol({self.symbols[-1]!r})")

    def is_legal(self, name: str) -> bool:
        return quoted(name) == name and not name.startswith("_")

    def constant(self, name: str) -> str:
        return f"sp.{name}"

    def number(self, text: str) -> Printed:
        return Printed(text.replace("inf", "sp.oo"))

    def among(self, name: str, labels: Sequence[str], chosen: Sequence[int]) -> str:
        indicators = [self.indicators[name, index] for index in chosen]
        return f"({' + '.join(indicators)})" if indicators[1:] else indicators[0]

    def call(self, function: str, parts: list[Printed]) -> str:
        if function in CALLS:
            return CALLS[function].format(*(part.text for part in parts))
        return super().call(function, parts)

    def power(self, base: Printed, exponent: float) -> Printed:
        text = fraction_text(exponent).removesuffix(".0")
        text = f"sp.Rational({text.replace('/', ', ')})" if "/" in text else text
        return Printed(f"{self.within(base, ATOM)}**{text}", POWER)

    def weighted_sum(self, weights: np.ndarray, parts: list[Printed]) -> Printed:
        # With a + between the terms, SymPy would sort the whole sum again at each of them.
        pairs = zip(map(self.number, number_texts(weights)), parts, strict=True)
        terms = (f"{weight.text} * {self.within(part, PRODUCT)}" for weight, part in pairs)
        return Printed(f"sp.Add({', '.join(terms)})")


def as_sympy(model: Model) -> str:
    """The source of a module whose FORMULAS are the model's, with the printed formula's digits."""
    outputs = model.formulas
    printer = _SymPy(model.inputs, digits_needed(model, outputs))
    printer.declare(outputs)
    texts = printer.write(outputs)
    entries = "".join(
        f"    {name!r}: {text if constant_value(output) is None else f'sp.S({text})'},\n"
        for name, output, text in zip(output_names(model), outputs, texts, strict=True)
    )
    sections = "import sympy as sp", printer.page(), f"FORMULAS = {{\n{entries}}}\n"
    return "\n\n".join(filter(None, sections))


def sympy_expressions(model: Model) -> dict[str, Any]:
    """The FORMULAS of that module."""
    if not find_spec("sympy"):
        install = command("install", "sympy", module="pip")
        raise UserError(f"SymPy is not installed. Install it: {install}")
    module: dict[str, Any] = {}
    exec(as_sympy(model), module)
    return module["FORMULAS"]
