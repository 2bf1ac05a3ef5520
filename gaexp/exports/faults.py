"""Finding the step of a formula that leaves a row without a value."""

from collections.abc import Iterator, Sequence

import numpy as np

from gaexp.networks.calculation import evaluate
from gaexp.networks.expression import Call, Input, Node, Power, Product, in_order
from gaexp.tables.description import Column

NO_VALUE = "the formula has no finite value there"
MOST_NAMES = 3


def faults(
    roots: Sequence[Node], x: np.ndarray, inputs: Sequence[Column]
) -> Iterator[tuple[np.ndarray, str]]:
    """Masks of rows in which a root is not finite, each with the reason.

    We follow the values that are not finite down from the roots, to a node whose parts all are.
    """
    nodes = in_order(roots)
    places = {node: place for place, node in enumerate(nodes)}
    matrix = evaluate(nodes, x).T
    values, is_lost = dict(zip(nodes, matrix, strict=True)), ~np.isfinite(matrix)
    is_suspect, tops = np.zeros_like(is_lost), [places[root] for root in roots]
    is_suspect[tops] = is_lost[tops]
    for node in reversed(nodes):
        rows = is_suspect[places[node]]
        if not (node.parts and rows.any()):
            continue
        # In each row the first part that has no value takes the blame, if there is one.
        parts = np.array([places[part] for part in node.parts])
        is_inherited = rows & is_lost[parts].any(axis=0)
        first_lost = parts[is_lost[parts].argmax(axis=0)]
        is_suspect[first_lost[is_inherited], np.flatnonzero(is_inherited)] = True
        if not (rows := rows & ~is_inherited).any():
            continue
        yield rows, f"{NO_VALUE}, because it overflows"
        for part, outside, action in _domain_errors(node, values):
            if isinstance(node, Power) and isinstance(part, Input):
                name = inputs[part.column].name
                yield rows & outside, f"'{name}' is negative, which it never was in training"
            else:
                yield rows & outside, f"{NO_VALUE}, because it {action}{_origin(part, inputs)}"


def faults_with_value(roots: Sequence[Node], x: np.ndarray, inputs: Sequence[Column]) -> list[str]:
    """What goes wrong in rows whose roots are finite all the same, as 1 / (1 + 1 / x) is at 0."""
    if not (nodes := list(filter(_may_have_pole, in_order(roots)))):
        return []
    needed = list({*roots, *nodes, *(part for node in nodes for part in node.parts)})
    values = dict(zip(needed, evaluate(needed, x).T, strict=True))
    has_value = np.isfinite([values[root] for root in roots]).all(axis=0)
    found = []
    for node in nodes:
        for part, outside, action in _domain_errors(node, values):
            if len(rows := np.flatnonzero(outside & has_value & ~np.isfinite(values[node]))):
                found.append(action + _example(part, x[rows[0]], inputs))
    return list(dict.fromkeys(found))


def _may_have_pole(node: Node) -> bool:
    if isinstance(node, Call):
        return node.function in ("log", "log10", "pow")
    return isinstance(node, Product) and node.divisors > 0


def _domain_errors(
    node: Node, values: dict[Node, np.ndarray]
) -> Iterator[tuple[Node, np.ndarray, str]]:
    """Each part that the node restricts, the rows that break the rule, and what they ask for."""
    match node:
        case Product():
            for part in node.split(node.parts)[1]:
                yield part, values[part] == 0, "divides by zero"
        case Power(parts=(part,)) if not node.exponent.value.is_integer():
            yield part, values[part] < 0, "takes a root of a negative number"
        case Call(function="sqrt", parts=(part,)):
            yield part, values[part] < 0, "takes a root of a negative number"
        case Call(function="pow", parts=(part, exponent)):
            is_root = values[exponent] % 1 != 0
            yield part, (values[part] < 0) & is_root, "takes a root of a negative number"
            yield part, values[part] == 0, "divides by zero"
        case Call(function="log" | "log10", parts=(part,)):
            yield part, values[part] <= 0, "takes the logarithm of a number that is not positive"
        case Call(function="arcsin" | "arccos", parts=(part,)):
            yield part, np.abs(values[part]) > 1, f"takes the {node.function} of a number beyond ±1"


def _origin(node: Node, inputs: Sequence[Column]) -> str:
    """The columns that the node is computed from, if they are few enough to be a hint."""
    names = ", ".join(f"'{inputs[column].name}'" for column in _few_columns(node))
    return f" (see {names})" if names else ""


def _example(node: Node, row: np.ndarray, inputs: Sequence[Column]) -> str:
    """The same columns, with their values in this row."""
    cells = [f"'{inputs[column].name}' is {row[column]:g}" for column in _few_columns(node)]
    return f" where {' and '.join(cells)}" if cells else ""


def _few_columns(node: Node) -> list[int]:
    columns = sorted({each.column for each in in_order([node]) if isinstance(each, Input)})
    return columns if len(columns) <= MOST_NAMES else []
