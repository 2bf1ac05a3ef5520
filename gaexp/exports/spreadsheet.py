"""A model as a formula to paste beside its table in a spreadsheet, and to fill down."""

import re
import string
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from gaexp.errors import UserError
from gaexp.exports.digits import digits_needed
from gaexp.exports.domain import conditions, passing_faults
from gaexp.exports.formula import predictions
from gaexp.exports.text import ATOM, POWER, PRODUCT, Printed, Text, fraction_text
from gaexp.networks.expression import Call, Node, Product, Sum, WeightedSum, call, in_order
from gaexp.networks.model import Model
from gaexp.networks.spelling import printable
from gaexp.tables.description import TableFormat

# Excel's limits: on a formula's characters and nested brackets, on a string, and on the columns.
LONGEST, DEEPEST, LONGEST_STRING, MOST_COLUMNS = 8192, 64, 255, 16_384
LONGEST_PART = 100  # of a formula that is spread over several cells
# A function that is not listed here has NumPy's name, in capitals.
CALLS = {
    "arccos": "ACOS({})",
    "arcsin": "ASIN({})",
    "arctan": "ATAN({})",
    "clip": "MEDIAN({}, {}, {})",
    "heaviside": "IF({} > {}, 1, 0)",
    "isfinite": "ISNUMBER({})",
    "less": "({} < {})",
    "log": "LN({})",
    "maximum": "MAX({}, {})",
    "capped_exp": "EXP(MIN({}, 690))",
    "not_equal": "({} <> {})",
}


class _TooLarge(Exception):
    """A formula is beyond a spreadsheet's limits."""


class _Cells(Text):
    """Prints a formula with its shared and its long parts in cells of their own."""

    has_integers = False

    def __init__(self, model: Model, digits: int) -> None:
        super().__init__(model.inputs, digits)
        # The training table's own layout, so that the formula can be pasted beside it.
        names = [column.name for column in model.inputs]
        table = model.table_format
        if not (table and set(names) <= set(table.names)):
            table = TableFormat(names=tuple(names))
        self.row, self.first_free = table.first_row, table.first_column + len(table.names)
        self.cells = [self.cell(table.first_column + table.names.index(name)) for name in names]

    def cell(self, column: int) -> str:
        """The cell of the table's first row in the column with this number."""
        return f"{_letters(column)}{self.row}"

    def add_cell(self, name: str, value: str) -> str:
        """Give the value the next free column, and return its cell."""
        brackets = re.findall(r"[()]", re.sub(r'"[^"]*"', "", value))
        depth = max(accumulate(1 if each == "(" else -1 for each in brackets), default=0)
        column = self.first_free + len(self.lines)
        if len(value) >= LONGEST or depth > DEEPEST or column > MOST_COLUMNS:
            raise _TooLarge
        self.lines.append((name, value))
        return self.cell(column)

    def needs_line(self, text: str, uses: int, depth: int) -> bool:
        return uses > 1 or len(text) > LONGEST_PART

    def define(self, name: str, value: str) -> str:
        return self.add_cell(name, value)

    def write(self, roots: Sequence[Node]) -> list[str]:
        return super().write(_without_overflow(roots))

    def column_name(self, column: int) -> str:
        return self.cells[column]

    def name(self, name: str) -> str:
        return name

    def label(self, label: str) -> str:
        pieces = []
        for place, text in enumerate(re.split(r"([\x00-\x1f])", label)):
            if place % 2:
                pieces.append(f"CHAR({ord(text)})")
                continue
            for start in range(0, len(text), LONGEST_STRING // 2):  # its quotes are doubled
                quoted = text[start : start + LONGEST_STRING // 2].replace('"', '""')
                pieces.append(f'"{quoted}"')
        return " & ".join(pieces) or '""'

    def constant(self, name: str) -> str:
        return "PI()" if name == "pi" else name.upper()

    def number(self, text: str) -> Printed:
        return Printed(text.removesuffix(".0").replace("inf", "9.9e307").upper())

    def among(self, name: str, labels: Sequence[str], chosen: Sequence[int]) -> str:
        tests = []
        for index in chosen:
            # A spreadsheet turns each cell by itself into a number, such as 07 into 7.
            text, *converted = self.spellings([labels[index]], [0])
            spellings = [text, *(c for c in converted if c.isalpha() or c not in labels)]
            # An equals sign would ignore case, and take an empty cell for 0.
            tests += [f"EXACT({name}, {each})" for each in spellings]
        return f"OR({', '.join(tests)})" if tests[1:] else tests[0]

    def call(self, function: str, parts: list[Printed]) -> str:
        if function in CALLS:
            return CALLS[function].format(*(part.text for part in parts))
        return super().call(function, parts)

    def power(self, base: Printed, exponent: float) -> Printed:
        text = self.number(fraction_text(exponent)).text
        return Printed(f"{self.within(base, ATOM)}^{f'({text})' if '/' in text else text}", POWER)

    def raised(self, base: Printed, exponent: Printed) -> Printed:
        return Printed(f"{self.within(base, ATOM)}^{self.within(exponent, ATOM)}", POWER)

    def negated(self, size: Printed) -> Printed:
        # A spreadsheet reads -x^2 as (-x)^2.
        return Printed(f"-({size.text})", PRODUCT) if "^" in size.text else super().negated(size)

    def either(self, score: str, threshold: str, labels: list[str]) -> str:
        return f"IF({score} > {threshold}, {labels[1]}, {labels[0]})"

    def highest(self, scores: list[str], labels: list[str]) -> str:
        # The scores are in cells side by side.
        cells = f"{scores[0]}:{scores[-1]}"
        return f"CHOOSE(MATCH(MAX({cells}), {cells}, 0), {', '.join(labels)})"

    def if_finite(self, scores: list[str], label: str) -> str:
        return label  # an error in a score spreads to it


class _OneCell(_Cells):
    """Prints a formula whole, with each shared part written out wherever it is used."""

    def needs_line(self, text: str, uses: int, depth: int) -> bool:
        if len(text) > LONGEST:  # it could double with each layer
            raise _TooLarge
        return False

    def define(self, name: str, value: str) -> str:
        return value

    def highest(self, scores: list[str], labels: list[str]) -> str:
        text = labels[-1]
        for i in reversed(range(len(labels) - 1)):
            text = f"IF({scores[i]} >= MAX({', '.join(scores[i + 1 :])}), {labels[i]}, {text})"
        return text


def as_spreadsheet(model: Model) -> str:
    """Which column holds which input, and each target's formula with the cell that it goes in."""
    for notation in (_OneCell, _Cells):
        with suppress(_TooLarge):
            return _instructions(model, notation)
    raise UserError(
        "This model is too large for a spreadsheet's formulas. Choose a shorter candidate with "
        "--pick, or let `gaexp predict` fill in your table."
    )


def _instructions(model: Model, notation: type[_Cells]) -> str:
    outputs = model.formulas
    printer = notation(model, digits_needed(model, outputs))
    values = predictions(model, printer, printer.write(outputs))
    # A spreadsheet would take an empty cell for 0, and an unknown label for none of the known.
    is_readable = " * ".join(printer.write(conditions(model, ())))
    lines = [f"Paste the last line into {printer.cell(printer.first_free)}, and fill it down."]
    for index in model.used_columns:
        lines.append(_legend(printer.cells[index], "holds", model.inputs[index].name))
    for target, value in zip(model.targets, values, strict=True):
        checked = f"IF({is_readable}, {value}, NA())" if is_readable else value
        lines.append(_legend(printer.add_cell(target.name, checked), "gives", target.name))
    lines += [*_spelling_notes(model), *_error_notes(model, outputs)]
    # Pasting spreads what tabs separate over the cells to the right.
    return "\n".join([*lines, "\t".join(f"={value}" for _, value in printer.lines)])


def _spelling_notes(model: Model) -> Iterator[str]:
    for index in model.used_columns:
        column = model.inputs[index]
        if labels := [f"'{printable(column.labels[i])}'" for i in model.labels_seen(index)]:
            yield (
                f"Spell '{printable(column.name)}' exactly as one of {', '.join(labels)}. Other "
                "letter case or spacing gives #N/A, even if `gaexp predict` accepts it."
            )


def _error_notes(model: Model, outputs: Sequence[Node]) -> Iterator[str]:
    for fault in passing_faults(model, outputs):
        yield (
            f"Within the training range, the formula {printable(fault)}. The spreadsheet shows an "
            "error in such rows, though `gaexp predict` gives a value."
        )


def _without_overflow(roots: Sequence[Node]) -> list[Node]:
    """The expressions, with a cap on each exponential that is in a term of a divisor.

    In a spreadsheet an overflow is an error and not an infinity, so a sigmoid would not reach 0.
    """
    nodes, new = in_order(roots), dict[Node, Node]()
    products = (node for node in nodes if isinstance(node, Product))
    divisors = (each for node in products for each in node.split(node.parts)[1])
    terms = {
        term for each in divisors if isinstance(each, Sum | WeightedSum) for term in each.parts
    }
    scaled = [term for term in terms if isinstance(term, Product | WeightedSum)]
    terms.update(*(term.parts for term in scaled))
    for node in nodes:
        parts = tuple(map(new.__getitem__, node.parts))
        if node in terms and isinstance(node, Call) and node.function == "exp":
            new[node] = call("capped_exp", *parts)
        else:
            new[node] = replace(node, parts=parts) if parts else node
    return [new[root] for root in roots]


def _legend(cell: str, verb: str, name: str) -> str:
    return f"Column {cell.rstrip(string.digits)} {verb} '{printable(name)}'."


def _letters(column: int) -> str:
    """The name of the column with this number: A for 1, and AA for 27."""
    letters = ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = string.ascii_uppercase[last] + letters
    return letters
