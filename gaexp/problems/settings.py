"""The keys of each option of the `problem` group."""

from typing import Annotated, Literal

from pydantic import Field

from gaexp import limits
from gaexp.settings import Count, Fraction, Plain, Plugin, PositiveCount, Section

Columns = str | int | list[str | int] | None


class Parity(Plain):
    """The keys of problem=parity."""

    bits: Annotated[int, Field(ge=1, le=20)]


class ContinuousXor(Plain):
    """The keys of problem=continuous_xor."""

    rows: Annotated[int, Field(ge=2, le=limits.ROWS // 10)]


class Splits(Plain):
    """How many rows are held out, and the seed that chooses them."""

    test_fraction: Fraction
    validation_fraction: Fraction
    split_seed: Count
    # Configs stored by earlier releases lack these two.
    folds: Annotated[int, Field(ge=2, le=1000)] | None = None
    fold: PositiveCount | None = None


class Public(Splits):
    """One of the data sets that scikit-learn ships."""

    name: Literal["iris", "wine", "breast_cancer", "diabetes"]


class Csv(Splits):
    """A user's table. conf/problem/csv.yaml explains the keys."""

    path: str | None
    target: Columns
    inputs: Columns
    task: Literal["auto", "regression", "classes"]
    test_path: str | None
    # Configs stored by earlier releases lack these three.
    group: Columns = None
    order: str | int | None = None
    weight: str | int | None = None
    categories: Columns
    separator: str | None
    decimal: str | None
    header: Count | None
    sheet: str | int | None
    encoding: str
    missing: str | float | list[str | float] | None


PROBLEMS: dict[str, type[Section]] = {
    "cmos": Plain,
    "xor": Plain,
    "spirals": Plain,
    "parity": Parity,
    "continuous_xor": ContinuousXor,
    "public": Public,
    "csv": Csv,
    "own": Plugin,
}
