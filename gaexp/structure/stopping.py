"""How long a search goes on without progress. It depends on how much there may be to gain."""

from typing import NamedTuple

from gaexp.structure.genome import sums_in
from gaexp.structure.population import Individual

MOST_GENERATIONS = 160
NEARLY_A_LAW, HARDLY_A_LAW = 0.01, 0.1  # shares of the variance that a formula leaves unexplained
PLENTY_OF_ROWS = 200  # fewer cannot tell many formulas apart


class Standing(NamedTuple):
    """The best formula so far, and what its residuals say."""

    best: Individual
    unexplained: float
    has_pattern: bool  # so a better formula exists
    is_exact: bool


def patience(standing: Standing, rows: int) -> float:
    """How many generations without progress end the search."""
    best, unexplained, has_pattern, is_exact = standing
    # The more parts a formula has, the likelier it is that a shorter one fits as well.
    parts = best.numbers + len(list(sums_in(best.genome))) - 2
    if is_exact:
        return 0.5 * max(parts - 1, 0) ** 2
    if has_pattern and unexplained < NEARLY_A_LAW:
        return 100
    generations = 30 if has_pattern else min(6 + 10 * parts, 60)
    if unexplained > HARDLY_A_LAW:
        generations = min(generations, 25)
    return generations * min(1, rows / PLENTY_OF_ROWS)
