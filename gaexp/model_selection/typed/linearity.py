"""Which numbers of a formula are linear, so that least squares can solve for them outright."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from gaexp.engine.least_squares import NO_OWNER
from gaexp.networks.expression import Node, Product, Sum, in_order
from gaexp.networks.parsing import Unknown

# For each linear number, the other numbers in what it multiplies. None stands for the rest.
_Terms = dict[str | None, set[str]]


def owners(root: Node, names: Sequence[str], eligible: Sequence[bool]) -> np.ndarray:
    """The engine's `Unknowns.owners`, with as many of the eligible numbers linear as can be."""
    linear: list[str] = []
    for name, is_eligible in zip(names, eligible, strict=True):
        if is_eligible and _terms(root, [*linear, name]) is not None:
            linear.append(name)
    terms = _terms(root, linear) or {}

    def owner(name: str) -> int:
        (first, *others) = [key for key, inside in terms.items() if name == key or name in inside]
        return NO_OWNER if others or first is None else names.index(first)

    return np.array(list(map(owner, names)))


def _terms(root: Node, linear: Collection[str]) -> _Terms | None:
    """The expression's terms, or None if it is not linear in all these numbers together."""
    found: dict[Node, _Terms] = {}
    for node in in_order([root]):
        parts = [found[part] for part in node.parts]
        carriers = [part for part in parts if part.keys() != {None}]
        if isinstance(node, Unknown):
            found[node] = {node.name: set()} if node.name in linear else {None: {node.name}}
        elif isinstance(node, Sum):
            found[node] = defaultdict(set)
            for key, inside in (item for part in parts for item in part.items()):
                found[node][key] |= inside
        elif len(carriers) > isinstance(node, Product):
            return None
        else:
            shared = {name for part in parts if part.keys() == {None} for name in part[None]}
            terms = carriers[0] if carriers else {None: set()}
            found[node] = {key: inside | shared for key, inside in terms.items()}
    return found[root]
