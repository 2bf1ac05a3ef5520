"""What the notations for source code share: legal names, and long sums as dot products."""

from collections.abc import Collection, Sequence

import numpy as np

from gaexp.exports.names import unused_name
from gaexp.exports.text import Printed, Text, number_texts
from gaexp.tables.description import Column


class Source(Text):
    """A column's variable has the column's name if the language allows it, and else a number."""

    has_integers = False
    reserved: Collection[str] = ()

    def __init__(self, inputs: Sequence[Column], digits: int) -> None:
        super().__init__(inputs, digits, taken=list(self.reserved))
        self.variables = [
            column.name
            if self.is_legal(column.name) and column.name not in self.reserved
            else unused_name(f"x{number}", self.taken)
            for number, column in enumerate(inputs, 1)
        ]
        self.taken.update(self.variables)

    def is_legal(self, name: str) -> bool:
        """Whether a variable can have this name, unless it is reserved."""
        raise NotImplementedError

    def column_name(self, column: int) -> str:
        """The column's variable."""
        return self.variables[column]

    def name(self, name: str) -> str:
        """The name as it is, since only legal ones get here."""
        return name


class DotProducts(Text):
    """Prints a long sum as a dot product. Compilers are slow on it term by term, or give up."""

    def __init__(self, inputs: Sequence[Column], digits: int, taken: Sequence[str] = ()) -> None:
        super().__init__(inputs, digits, taken)
        self.weights: dict[str, str] = {}  # each long sum's, by name, as a list with commas
        self._arrays: dict[tuple[Printed, ...], str] = {}

    def weighted_sum(self, weights: np.ndarray, parts: list[Printed]) -> Printed:
        """The dot product with an array of the parts, which the units of a layer share."""
        if (terms := tuple(parts)) not in self._arrays:
            listed = ", ".join(part.text for part in parts)
            self._arrays[terms] = self.define_array(f"terms{len(self._arrays) + 1}", listed)
        name = self.claim(f"weights{len(self.weights) + 1}")
        self.weights[name] = ", ".join(number_texts(weights))
        return Printed(self.dot(name, self._arrays[terms], len(parts)))

    def define_array(self, name: str, listed: str) -> str:
        """Add a line for an array of the listed values, and return its name."""
        raise NotImplementedError

    def dot(self, weights: str, terms: str, length: int) -> str:
        """The dot product of the two arrays that have these names and this length."""
        raise NotImplementedError
