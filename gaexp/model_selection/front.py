"""The front of size against validation error: the candidates that are worth offering."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf, isnan
from typing import TYPE_CHECKING

from gaexp.errors import UserError

if TYPE_CHECKING:
    from gaexp.model_selection.selection import CandidateSummary


@dataclass(frozen=True, eq=False)
class Front:
    """Candidates from the shortest to the most accurate. Users number them from 1."""

    candidates: tuple["CandidateSummary", ...]
    chosen_number: int

    @property
    def chosen(self) -> "CandidateSummary":
        """The candidate that is used unless the user picks another."""
        return self.candidates[self.chosen_number - 1]

    def picking(self, number: int | None) -> "Front":
        """The same candidates, with the one of this number as the chosen one."""
        count = len(self.candidates)
        if number is not None and number not in range(1, count + 1):
            cure = f"Pick one from 1 to {count}" if count > 1 else "This model has only number 1"
            raise UserError(f"There is no candidate {number}. {cure}.")
        return replace(self, chosen_number=int(number or self.chosen_number))


def front(candidates: Iterable["CandidateSummary"], chosen: "CandidateSummary") -> Front:
    """The chosen model, and each candidate that is more accurate than all that are no larger.

    The chosen model wins a tie, so `candidates` may hold it too. Its error may be unknown (NaN),
    and then it displaces no candidate. A size that is a mean over folds counts as a whole number.
    """

    def rank(candidate: "CandidateSummary") -> tuple[float, float]:
        error = candidate.validation_rmse
        return round(candidate.size, 0), inf if isnan(error) else error

    kept, least_error, number = [], inf, 0
    for candidate in sorted([chosen, *candidates], key=rank):
        if candidate is chosen and not number:
            kept.append(candidate)
            number = len(kept)
        elif candidate.validation_rmse < least_error:
            kept.append(candidate)
        least_error = min(least_error, rank(candidate)[1])
    return Front(tuple(kept), number)
