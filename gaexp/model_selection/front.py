"""The front of size against validation error: the candidates that are worth offering."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf, isnan
from typing import NamedTuple

from gaexp.errors import UserError
from gaexp.networks.model import Model

BEFORE_SCORE = ", training "  # in the description of a pruned network


class CandidateSummary(NamedTuple):
    """A candidate as model selection reports it."""

    description: str
    size: float  # how many numbers are fitted
    validation_rmse: float
    model: Model  # a found formula is fitted to all rows, and any other to the first fold
    # The metric that judges it, and its value, unless that is the validation RMSE.
    score: tuple[str, float] | None = None


@dataclass(frozen=True, eq=False)
class Front:
    """Candidates from the shortest to the most accurate. Users number them from 1."""

    candidates: tuple[CandidateSummary, ...]
    chosen_number: int

    @property
    def chosen(self) -> CandidateSummary:
        """The candidate that is used unless the user picks another."""
        return self.candidates[self.chosen_number - 1]

    def picking(self, number: int | None) -> "Front":
        """The same candidates, with the one of this number as the chosen one."""
        count = len(self.candidates)
        if number is not None and number not in range(1, count + 1):
            cure = f"Pick one from 1 to {count}" if count > 1 else "This model has only number 1"
            raise UserError(f"There is no candidate {number}. {cure}.")
        return replace(self, chosen_number=int(number or self.chosen_number))


def judged_by(candidates: Sequence[CandidateSummary]) -> tuple[str, list[float]]:
    """The metric that compares these candidates, and each one's value of it."""
    scores = [each.score for each in candidates if each.score]
    if len(scores) == len(candidates):
        return scores[0][0], [value for _, value in scores]
    return "validation_rmse", [each.validation_rmse for each in candidates]


def front(candidates: Iterable[CandidateSummary], chosen: CandidateSummary) -> Front:
    """The chosen model, and each candidate that is more accurate than all that are no larger.

    The chosen model wins a tie, so `candidates` may hold it too. Its error may be unknown (NaN),
    and then it displaces no candidate. A size that is a mean over folds counts as a whole number.
    """
    everyone = [chosen, *candidates]
    metric, values = judged_by(everyone)
    sign = -1 if metric.endswith("auc") else 1
    errors = [inf if isnan(value) else sign * value for value in values]
    pairs = sorted(zip(everyone, errors, strict=True), key=lambda p: (round(p[0].size, 0), p[1]))
    kept, least_error, number = [], inf, 0
    for candidate, error in pairs:
        if candidate is chosen and not number:
            kept.append(candidate)
            number = len(kept)
        elif error < least_error:
            kept.append(candidate)
        least_error = min(least_error, error)
    return Front(tuple(kept), number)
