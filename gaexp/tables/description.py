"""What a model remembers of its table. This module is quick to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    """A column as the user knows it. With `labels`, its cells are indices into them."""

    name: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class TableFormat:
    """How the training table was read, so that new rows can be read in the same way."""

    decimal: str | None = None
    missing: tuple[str, ...] = ()
