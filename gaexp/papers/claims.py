"""A paper's claim, and the rules that turn runs into a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from gaexp.reports.page import Table
from gaexp.reports.statistics import difference
from gaexp.reports.wording import number

SMALL_EFFECT = 0.56  # Vargha & Delaney's bound for A12


class Grade(Enum):
    """How far the runs bear a claim out."""

    HOLDS = "holds"
    PARTLY = "partly"
    FAILS = "does not hold"


@dataclass(frozen=True)
class Claim:
    """What a paper says, its figures and ours, and the rule that gives the grade."""

    says: str
    theirs: str
    ours: str
    rule: str
    grade: Grade


def of_all(cases: Iterable[object]) -> Grade:
    """A claim holds if every case meets its condition, and partly if some do."""
    met = list(map(bool, cases))
    return Grade.HOLDS if all(met) else Grade.PARTLY if any(met) else Grade.FAILS


def graded(holds: object, partly: object) -> Grade:
    """The grade for a claim with one condition for holding, and one for holding partly."""
    return Grade.HOLDS if holds else Grade.PARTLY if partly else Grade.FAILS


def near(ratio: float, low: float, high: float) -> Grade:
    """A ratio holds within a factor of 2 of the paper's range, and partly if it is above 1."""
    return graded(low / 2 <= ratio <= 2 * high, ratio > 1)


def lower(says: str, theirs: str, what: str, first: np.ndarray, second: np.ndarray) -> Claim:
    """A claim that the first values are the lower."""
    test = difference(first, second)
    ours = (
        f"{what} {number(np.median(first))} against {number(np.median(second))} "
        f"(A12 {test.a12:.2f}, p {test.p:.2g})"
    )
    return Claim(says, theirs, ours, "test", graded(test.favours_first, test.a12 >= SMALL_EFFECT))


RULES = (
    "The column “Rule” says how each claim is graded. By “test”, it holds if a two-sided "
    "Mann-Whitney test agrees at 5%, uncorrected, and partly if only the effect size does, with "
    f"A12 at least {SMALL_EFFECT}. By “ratio”, it holds within a factor of 2 of the paper's range, "
    "and partly if only its direction is right. By “each”, it holds if every case meets the "
    "condition, and partly if some do. Our numbers are medians over seeds, unless they say "
    "otherwise."
)


def table(claims: Sequence[Claim], caption: str) -> Table:
    """A row for each claim."""
    rows = [[c.says, c.theirs, c.ours, c.rule, c.grade.value] for c in claims]
    return Table(caption, ["Claim", "Theirs", "Ours", "Rule", "Verdict"], rows, text_columns=5)
