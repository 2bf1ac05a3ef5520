"""How long a search goes on without progress. It depends on how much there may be to gain."""

from math import inf
from typing import NamedTuple

from gaexp.structure.genome import NUMBER_PRICE, choices_in, sums_in
from gaexp.structure.population import Individual
from gaexp.structure.variables import ScaledTable

NEARLY_A_LAW, HARDLY_A_LAW = 0.01, 0.1  # shares of the variance that a formula leaves unexplained
# The most generations, for a formula that leaves at most each share unexplained.
MOST_GENERATIONS = ((1e-4, 150), (NEARLY_A_LAW, 110), (HARDLY_A_LAW, 70), (inf, 36))
PLENTY_OF_ROWS = 200  # fewer cannot tell many formulas apart


class Standing(NamedTuple):
    """The best formula so far, and what its residuals say."""

    best: Individual
    unexplained: float
    has_pattern: bool  # the residuals are not just noise, so a better formula exists
    is_exact: bool

    @property
    def is_law(self) -> bool:
        """Whether it explains most of the table and leaves only noise, or is established."""
        return self.is_established or (self.unexplained < HARDLY_A_LAW and not self.has_pattern)

    @property
    def is_established(self) -> bool:
        """Whether it is exact, or leaves only noise and is either very close or a constant."""
        is_clear = self.unexplained < NEARLY_A_LAW or not choices_in(self.best.genome)
        return self.is_exact or (is_clear and not self.has_pattern)


def generations_left(
    standing: Standing, table: ScaledTable, generations: int, stalled: int
) -> float:
    """How many more generations the search takes if it makes no progress in them."""
    most = next(most for share, most in MOST_GENERATIONS if standing.unexplained <= share)
    return min(most - generations, _patience(standing, table) - stalled)


def _patience(standing: Standing, table: ScaledTable) -> float:
    """How many generations may pass without progress.

    The more a formula costs beyond a plain product, the likelier it is that a shorter one fits.
    """
    best, unexplained, has_pattern, is_exact = standing
    sums = [terms for _, terms in sums_in(best.genome)]
    if is_exact:
        return min(0.5 * max(best.numbers + len(sums) - 3, 0) ** 2, 60)
    variables = {variable for terms in sums for term in terms for variable, _ in term.powers}
    excess = max(0, best.price - NUMBER_PRICE - len(variables) * table.variable_price)
    if unexplained < NEARLY_A_LAW:
        return 100 if has_pattern else min(4 + 1.5 * excess, 40)
    generations = 30 if has_pattern else min(5 + excess, 35 if unexplained < HARDLY_A_LAW else 20)
    return generations * min(1, max(0.3, table.evidence / PLENTY_OF_ROWS))
