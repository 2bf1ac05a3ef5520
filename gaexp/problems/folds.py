"""The folds on which model selection judges its candidates."""

import numpy as np

from gaexp.problems.problem import Problem, Rows
from gaexp.problems.splits import dealing_order

MOST_ROWS = 3000  # a choice among small networks needs no more
MOST_FOLDS = 5
ENOUGH_HELD_OUT = 1500


class Folds:
    """The validation rows, then other shares of the same size in turn, while rows are few."""

    def __init__(self, problem: Problem) -> None:
        stratify = bool(problem.classes)
        keep = min(1.0, MOST_ROWS / (len(problem.train) + len(problem.validation)))
        train, validation = (
            _sample(rows, keep, stratify) for rows in (problem.train, problem.validation)
        )
        self.rows = train + validation
        order = dealing_order(train, stratify, 0)
        others = round(len(train) / len(validation)) if len(validation) else MOST_FOLDS
        others = min(max(others, 1), len(train))
        parts = [np.arange(len(train), len(self.rows))] if len(validation) else []
        parts += [np.sort(order[i::others]) for i in range(min(others, MOST_FOLDS))]
        self.parts = parts[: min(MOST_FOLDS, -(-ENOUGH_HELD_OUT // len(parts[0])))]
        self.held_out = self.rows[np.concatenate(self.parts)]
        everything = np.arange(len(self.rows))
        self.training = [self.rows[np.delete(everything, part)] for part in self.parts]


def _sample(rows: Rows, share: float, stratify: bool) -> Rows:
    if share == 1 or not len(rows):
        return rows
    return rows[np.sort(dealing_order(rows, stratify, 0)[-max(2, round(share * len(rows))) :])]
