"""What the notations share that write source code, in which no name can be put in backticks."""

from collections.abc import Collection, Sequence

from gaexp.exports.names import unused_name
from gaexp.exports.text import Printed, Text
from gaexp.tables.description import Column


class Source(Text):
    """A column's variable has the column's name if the language allows it, and else a number."""

    reserved: Collection[str] = ()

    def __init__(self, inputs: Sequence[Column], digits: int) -> None:
        super().__init__(inputs, digits, taken=list(self.reserved))
        self.variables = [
            column.name
            if self.is_legal(column.name) and column.name not in self.reserved
            else unused_name(f"x{number}", list(self.taken))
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

    def as_floats(self, factors: list[Printed]) -> list[Printed]:
        """The factors as they are, since no variable is a column of integers."""
        return factors
