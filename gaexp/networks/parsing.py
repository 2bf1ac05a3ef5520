"""From the text of a formula to an expression graph. Python parses the text, and never runs it."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gaexp.errors import UserError, suggest
from gaexp.networks.algebra import ELEMENTARY, ONE, ZERO, Linear, reciprocal
from gaexp.networks.expression import (
    FUNCTIONS,
    PI,
    Among,
    Input,
    Node,
    Product,
    Sum,
    call,
    exactly,
    in_order,
)
from gaexp.networks.spelling import label_test, printable, quoted
from gaexp.tables.description import Column
from gaexp.units import ACTIVATIONS

# Names are set aside before Python sees the text, so that `lambda` and µ can be names too.
_TOKEN = re.compile(
    r"""(?P<literal>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"""
    r"|(?:(?:np|numpy|math)\.)?(?P<name>`(?:``|[^`])*`|(?:\w|[^\0-\x7f\s−×·])+)"
    r"|(?P<sign>[\^−×·\s#])"
)
_SIGNS = {"^": "**", "−": "-", "×": "*", "·": "*", "#": "?"}  # a comment would hide the rest
_ALLOWED = "Use + - * / **, brackets, numbers, names and functions such as exp(x)."


@dataclass(frozen=True, eq=False)
class Unknown(Node):
    """A number that is to be fitted."""

    name: str


def negative(node: Node) -> Node:
    """-node."""
    return Product((exactly(-1), node))


def _activation(name: str, x: Node) -> Node:
    if name in FUNCTIONS:
        return call(name, x)
    return ACTIVATIONS[name].value(ELEMENTARY, Linear.of(x)).node


def _difference(left: Node, right: Node) -> Node:
    return Sum((left, negative(right)))


def _exceeds(left: Node, right: Node) -> Node:
    return call("heaviside", _difference(left, right), ZERO)


_UNARY: dict[str, Callable[..., Node]] = {
    **{name: partial(_activation, name) for name in ACTIVATIONS},
    **{name: partial(call, name) for name in ("tan", "arccos", "log10")},
    **{f"a{name}": partial(call, f"arc{name}") for name in ("sin", "cos", "tan")},
    "ln": partial(call, "log"),
    "log2": lambda x: Product((call("log", x), reciprocal(call("log", exactly(2))))),
}
_BINARY: dict[str, Callable[..., Node]] = {
    "pow": partial(call, "pow"),
    **dict.fromkeys(("max", "maximum"), partial(call, "maximum")),
    **dict.fromkeys(
        ("min", "minimum"), lambda a, b: negative(call("maximum", negative(a), negative(b)))
    ),
}
_OPERATORS: dict[type, Callable[[Node, Node], Node]] = {
    ast.Add: lambda a, b: Sum((a, b)),
    ast.Sub: _difference,
    ast.Mult: lambda a, b: Product((a, b)),
    ast.Div: lambda a, b: Product((a, reciprocal(b))),
    ast.Pow: partial(call, "pow"),
    ast.Gt: _exceeds,
    ast.Lt: lambda a, b: _exceeds(b, a),
    ast.GtE: lambda a, b: _difference(ONE, _exceeds(b, a)),
    ast.LtE: lambda a, b: _difference(ONE, _exceeds(a, b)),
}


class Syntax:
    """A formula's syntax, which can be read before its table is."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words: dict[str, str] = {}  # each name as it was typed, by its stand-in
        self.left: str | None = None  # the name before any `=`
        with warnings.catch_warnings(action="ignore"):
            try:
                statements = ast.parse(_TOKEN.sub(self._stand_in, text).strip()).body
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                raise self.fault(_explained(error)) from None
        match statements:
            case [ast.Expr(value=body)]:
                self.body = body
            case [ast.Assign(targets=[ast.Name(id=left)], value=body)]:
                self.body, self.left = body, self.words[left]
            case _:
                raise self.fault(f"is not one expression. {_ALLOWED}")

    def _stand_in(self, token: re.Match) -> str:
        if not (name := token["name"]):
            return token["literal"] or _SIGNS.get(token["sign"], " ")
        # \w lacks the vowel marks of scripts such as Thai, and an identifier cannot hold ² or ₁.
        if not (name.isidentifier() or re.fullmatch(r"\w+|`.*", name, re.DOTALL)):
            return name  # Python will say which of its signs is invalid
        self.words[key := f"n{len(self.words)}"] = name
        return f" {key} "

    @property
    def right(self) -> str:
        """The text after any `=`."""
        after = self.text.partition(self.left)[2].partition("=")[2] if self.left else self.text
        return after.strip()

    @property
    def names(self) -> list[str]:
        """The names on the right that are neither functions nor labels, as they were typed."""
        nodes = list(ast.walk(self.body))
        others = {node.func for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
                others.add(node.comparators[0])  # a label without its quotes
        keys = {node.id for node in nodes if isinstance(node, ast.Name) and node not in others}
        return list(dict.fromkeys(word for key, word in self.words.items() if key in keys))

    def fault(self, what: str) -> UserError:
        """An error that quotes the formula."""
        shown = printable(self.text if len(self.text) <= 200 else f"{self.text[:200]}...")
        return UserError(f'The formula "{shown}" {what}')


def _explained(error: Exception) -> str:
    cause = getattr(error, "msg", "it is too long or too deeply nested").partition(". ")[0]
    return (
        f"cannot be read: {cause.partition(' (detected')[0]}. Write every * out, as in 2*x, and "
        "put a name with spaces or signs in backticks, as in `flow rate`."
    )


def spells(word: str, name: str) -> bool:
    """Whether a name in a formula, as it was typed, stands for the column of this name."""
    return word in (quoted(name), f"`{name}`") or word == name != "pi"


def parse(texts: Sequence[str], inputs: Sequence[Column]) -> tuple[Node, ...]:
    """An expression for each text. A name that is no input is the same Unknown in all of them."""
    leaves: dict[str, Node] = {"pi": PI}
    roots = []
    for syntax in map(Syntax, texts):
        try:
            roots.append(_Reader(syntax, inputs, leaves).read(syntax.body))
        except (RecursionError, OverflowError):
            raise syntax.fault("is too long, or has too long a number. Shorten it.") from None
    return tuple(roots)


def unknowns(roots: Sequence[Node]) -> list[str]:
    """The names of the numbers to fit, in the order in which they first occur."""
    return [node.name for node in in_order(roots) if isinstance(node, Unknown)]


@dataclass(frozen=True)
class _Reader:
    syntax: Syntax
    inputs: Sequence[Column]
    leaves: dict[str, Node]

    def read(self, tree: ast.expr) -> Node:
        match tree:
            case ast.Constant(value=int() | float() as value) if np.isfinite(float(value)):
                return exactly(value)
            case ast.Name(id=key):
                word = self.syntax.words[key]
                if word not in self.leaves:
                    self.leaves[word] = self._leaf(word)
                return self.leaves[word]
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.read(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return negative(self.read(operand))
            case ast.Compare(left=ast.Name(id=key), ops=[ast.Eq()], comparators=[label]):
                return self._label_test(self.syntax.words[key], label)
            case ast.Compare(left=ast.Name(id=key), ops=[ast.NotEq()], comparators=[label]):
                return _difference(ONE, self._label_test(self.syntax.words[key], label))
            case (
                ast.BinOp(left=left, op=operator, right=right)
                | ast.Compare(left=left, ops=[operator], comparators=[right])
            ) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](self.read(left), self.read(right))
            case ast.Call(func=ast.Name(id=key), args=arguments, keywords=[]):
                return self._call(self.syntax.words[key], arguments)
            case ast.Call(keywords=[]):
                raise self.syntax.fault("lacks a * before a bracket. Write it out, as in 2*(x+1).")
        shown = re.sub(
            r"\bn\d+\b", lambda key: self.syntax.words.get(key[0], ""), ast.unparse(tree)
        )
        raise self.syntax.fault(f"cannot contain {shown[:80]}. {_ALLOWED}")

    def _column(self, word: str) -> int | None:
        return next((i for i, each in enumerate(self.inputs) if spells(word, each.name)), None)

    def _leaf(self, word: str) -> Node:
        column = self._column(word)
        if column is not None and (labels := self.inputs[column].labels):
            example = label_test(self.inputs[column].name, labels[0])
            raise self.syntax.fault(
                f"computes with {word}, which holds labels. Test for one, as in {example}."
            )
        if column is not None:
            return Input((), column)
        if word.startswith("`"):
            cure = suggest(word.strip("`"), (each.name for each in self.inputs))
            raise self.syntax.fault(f"names the column {word}, and there is no such input. {cure}")
        if word in FUNCTIONS:
            raise self.syntax.fault(f"has {word} without an argument. Write {word}(...).")
        return PI if word == "π" else Unknown((), word)

    def _label_test(self, word: str, label: ast.expr) -> Node:
        column = self._column(word)
        if column is None or not (labels := self.inputs[column].labels):
            names = [each.name for each in self.inputs if each.labels]
            cure = suggest(word, names) if names else "Declare it with problem.categories."
            raise self.syntax.fault(f"tests {word}, which is not an input with labels. {cure}")
        if isinstance(label, ast.Name):  # a shell may have taken its quotes
            text = self.syntax.words[label.id]
        else:
            text = str(label.value) if isinstance(label, ast.Constant) else ast.unparse(label)
        if text not in labels:
            raise self.syntax.fault(
                f"tests {word} for the label '{text}', which it never has. {suggest(text, labels)}"
            )
        return Among((), column, (labels.index(text),))

    def _call(self, name: str, arguments: list[ast.expr]) -> Node:
        functions = _UNARY | _BINARY
        if name not in functions:
            raise self.syntax.fault(
                f"calls {name}, which is not a function. To multiply, write {name}*(...). "
                f"{suggest(name, sorted(functions))}"
            )
        if len(arguments) != (wanted := 1 if name in _UNARY else 2):
            raise self.syntax.fault(
                f"gives {name} the wrong number of arguments. It takes {wanted}."
            )
        return functions[name](*map(self.read, arguments))
