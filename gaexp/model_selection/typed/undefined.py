"""Finding a row in which a typed formula never has a value, and saying why it has none."""

import numpy as np

from gaexp.errors import UserError
from gaexp.model_selection.typed.descents import Descents
from gaexp.model_selection.typed.expressions import Expression
from gaexp.model_selection.typed.starts import draw_starts
from gaexp.networks.expression import Among, Call, Input, Node, Power, in_order
from gaexp.networks.spelling import quoted
from gaexp.problems.problem import Column

TRIES = 200  # sets of numbers


def refuse_undefined_row(descents: Descents) -> None:
    """Raise an error that names a row without a value, if one has none for any random numbers."""
    expression, x = descents.expression, descents.rows.x
    tries = draw_starts(expression, descents.rows, descents.bounds, TRIES, np.random.default_rng(0))
    for numbers in tries:
        x = x[~np.isfinite(expression.values(expression.root, x, numbers[None])[0])]
        if not len(x):
            return
    part = _failing_part(expression, expression.root, x[:1], tries)
    arguments = expression.values(part.parts[0] if part.parts else part, x[:1], tries)
    causes, row = (_cells(node, x[0], descents.inputs) for node in (part, expression.root))
    where = f"where {causes}" if causes else "in any row"
    sentences = [f"The formula has no value {where}, because {_cause(part, arguments)}."]
    if causes not in ("", row):
        sentences.append(f"In one such row, {row}.")
    sentences.append("Change the formula, or take such rows out of the table.")
    if len(np.unique(arguments)) > 1:  # otherwise the numbers make no difference
        sentences.append("If some values of its numbers would do, give them as network.bounds.")
    raise UserError(" ".join(sentences))


def _failing_part(expression: Expression, node: Node, row: np.ndarray, tries: np.ndarray) -> Node:
    """The innermost part of the node that has no value in this row, for any of the tries."""
    for part in node.parts:
        if not np.isfinite(expression.values(part, row, tries)).any():
            return _failing_part(expression, part, row, tries)
    return node


def _cells(node: Node, row: np.ndarray, inputs: tuple[Column, ...]) -> str:
    """The row's values of the inputs in this node, as in `x is 0 and kind is 'wild'`."""
    used = {each.column for each in in_order([node]) if isinstance(each, Input | Among)}
    return " and ".join(
        f"{quoted(column.name)} is {repr(column.labels[int(x)]) if column.labels else f'{x:.15g}'}"
        for index, (column, x) in enumerate(zip(inputs, row, strict=False))
        if index in used
    )


def _cause(part: Node, arguments: np.ndarray) -> str:
    """Why the part has no value, given the values that its first argument took."""
    match part:
        case Power() | Call(function="pow") if not arguments.any():
            return "it divides by 0"
        case Call(function="pow") if (arguments < 0).all():
            return "it raises a negative number to a power that is fitted or fractional"
        case Call(function="log" | "log10"):
            return "it takes the logarithm of a number that is not positive"
        case Call(function="sqrt"):
            return "it takes the root of a negative number"
        case Call(function="arcsin" | "arccos" as function):
            return f"it takes the {function} of a number outside -1 to 1"
    return "a part of it is too large or undefined"
