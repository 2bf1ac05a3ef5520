"""The keys of each option of the `problem` group."""

from typing import Annotated, Literal

from pydantic import Field

from gaexp import limits
from gaexp.settings import Count, Fraction, Plain, Plugin, one_of

Columns = str | int | list[str | int] | None


class Parity(Plain):
    bits: Annotated[int, Field(ge=1, le=20)]


class ContinuousXor(Plain):
    rows: Annotated[int, Field(ge=2, le=limits.ROWS // 10)]


class Splits(Plain):
    test_fraction: Fraction
    validation_fraction: Fraction
    split_seed: Count


class Public(Splits):
    name: Literal["iris", "wine", "breast_cancer", "diabetes"]


class Csv(Splits):
    path: str | None
    target: Columns
    inputs: Columns
    task: Literal["auto", "regression", "classes"]
    test_path: str | None
    categories: Columns
    separator: str | None
    decimal: str | None
    header: Count | None
    sheet: str | int | None
    encoding: str
    missing: str | float | list[str | float] | None


PROBLEMS = one_of(
    cmos=Plain,
    xor=Plain,
    spirals=Plain,
    parity=Parity,
    continuous_xor=ContinuousXor,
    public=Public,
    csv=Csv,
    own=Plugin,
)
