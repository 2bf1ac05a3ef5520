"""A formula's parts, evaluated for many sets of its numbers at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaexp.networks.calculation import evaluate
from gaexp.networks.expression import Call, Input, Node, Product, Sum, in_order
from gaexp.networks.parsing import Unknown

PERIODIC = ("sin", "cos", "tan")


class Expression:
    """A formula in which each fitted number is an input, in a column after those of the table."""

    def __init__(self, root: Node, names: Sequence[str], columns: int) -> None:
        new: dict[Node, Node] = {}
        self.numbers: dict[Node, frozenset[int]] = {}  # the indices of those in each node
        self.varying: set[Node] = set()  # the nodes that depend on the row
        for old in in_order([root]):
            parts = tuple(_joined(old, [new[part] for part in old.parts]))
            if isinstance(old, Unknown):
                new[old] = node = Input((), columns + names.index(old.name))
                self.numbers[node] = frozenset([names.index(old.name)])
                continue
            new[old] = made = replace(old, parts=parts)
            self.numbers[made] = frozenset().union(*(self.numbers[part] for part in parts))
            if hasattr(old, "column") or not self.varying.isdisjoint(parts):
                self.varying.add(made)
        self.root, self.size = new[root], len(names)
        # The arguments of periodic functions that have a number to fit.
        self.angles = [
            node.parts[0]
            for node in in_order([self.root])
            if isinstance(node, Call) and node.function in PERIODIC and self.numbers[node]
        ]

    def values(self, node: Node, x: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Sets × rows: the node for each set of numbers, on the same rows or on each set's own."""
        shape = len(numbers), x.shape[-2]
        sides = (np.broadcast_to(side, (*shape, side.shape[-1])) for side in (x, numbers[:, None]))
        cells = np.concatenate(list(sides), axis=2)
        return evaluate([node], cells.reshape(-1, cells.shape[2])).reshape(shape)


def _joined(node: Node, parts: list[Node]) -> list[Node]:
    """The parts of a sum of sums, or of a product of products, as one list."""
    joins = isinstance(node, Sum | Product)
    return [
        each
        for part in parts
        for each in (part.parts if joins and type(part) is type(node) else [part])
    ]
