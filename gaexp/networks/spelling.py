"""How columns, labels and fitted numbers are spelled in a formula, whether printed or typed."""

import keyword
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, count

from gaexp.networks.expression import FUNCTIONS

RESERVED = {
    *FUNCTIONS,
    *keyword.kwlist,
    "argmax",
    "array",
    "broadcast_arrays",
    "inf",
    "pi",
    "where",
}
LETTERS = "abcdfghkmnpqrs"  # without those that look like a digit or a famous constant


def quoted(name: str) -> str:
    """A column's name, in backticks if Python or a typed formula would refuse or misread it."""
    # Python would take µ and μ for one name, and a typed formula would take N·m for a product.
    is_plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name) and "·" not in name
    if is_plain and name not in RESERVED:
        return name
    return f"`{printable(name).replace('`', '``')}`"


def label_test(column: str, label: str) -> str:
    """The text that is 1 where the column has this label, and 0 elsewhere."""
    return f"({quoted(column)} == {label!r})"


def unused_names(taken: Iterable[str]) -> Iterator[str]:
    """Endless names for fitted numbers. None is one of `taken`, not even in another letter case."""
    folded = {name.casefold() for name in taken}
    names = chain(LETTERS, (f"{letter}{n}" for n in count(2) for letter in LETTERS))
    return (name for name in names if name not in folded)


def printable(text: str) -> str:
    """The text, with line breaks and control characters spelled out."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
