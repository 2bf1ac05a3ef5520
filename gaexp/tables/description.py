"""What a model remembers of its table. This module is quick to import."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Column:
    """A column as the user knows it. With `labels`, its cells are indices into them."""

    name: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class TableFormat:
    """How the training table was read, so that new rows can be read in the same way."""

    decimal: str | None = None  # "." or ","; None if no cell was written with either
    missing: tuple[str, ...] = ()  # the user's own marks for a missing cell
    thousands: bool = False  # whether digits could be grouped, as after problem.decimal
    separator: str | None = None  # None for a workbook or a Parquet file
    encoding: str | None = None  # None for UTF-8
    header: int | None = None  # problem.header, if the user gave it
    names: tuple[str, ...] = ()  # of all the columns, used or not, in order
    # Where a spreadsheet shows the table's first cell below the header, counted from 1.
    first_row: int = 2
    first_column: int = 1

    @property
    def unusual_rules(self) -> dict[str, object]:
        """The rules that can give a new row other values than a plain table's model would read."""
        rules = {
            "decimal_comma": self.decimal == ",",
            "missing": sorted(self.missing),
            "thousands": self.thousands,
            "encoding": self.encoding,
            "no_header": self.header == 0,
        }
        return {name: rule for name, rule in rules.items() if rule}


@dataclass(frozen=True)
class Expected:
    """What a trained model knows about a file of new rows before it is read."""

    training: TableFormat = field(default_factory=TableFormat)
    names: tuple[str, ...] = ()  # of the columns that the model needs
    every_row: bool = False  # whether empty rows stay, so that predictions line up with the file
