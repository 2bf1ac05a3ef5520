"""The folds on which model selection judges its candidates."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from gaexp.errors import UserError
from gaexp.problems.problem import Problem, Rows
from gaexp.problems.splits import hold_out, sample, shuffled_groups

MOST_ROWS = 3000  # a choice among small networks needs no more
MOST_FOLDS = 5
ENOUGH_HELD_OUT = 1500
SHORTEST_PAST = 0.3  # of the training rows; a fold that learns from less says little

Fold = tuple[np.ndarray, np.ndarray]  # the positions of its training rows and its held-out rows


class Folds:
    """The validation rows and, while those are few, further shares of the training rows.

    A fold never divides a group, and with an order it trains only on earlier rows.

    Attributes:
        rows: the training and validation rows, or a sample of them if there are many.
        parts: for each fold, the positions in `rows` that it holds out.
        training: for each fold, the rows that it trains on.
        held_out: the rows of all parts, one part after another.
    """

    def __init__(self, problem: Problem) -> None:
        stratify = bool(problem.classes)
        keep = min(1.0, MOST_ROWS / (len(problem.train) + len(problem.validation)))
        train, validation = (
            _sample(rows, keep, stratify) for rows in (problem.train, problem.validation)
        )
        self.rows = train + validation
        first = (np.arange(len(train)), np.arange(len(train), len(self.rows)))
        further = _random_folds if train.order is None else _earlier_folds
        every = chain([first] if len(validation) else [], further(train, len(validation), stratify))
        folds = list(islice(every, MOST_FOLDS))
        if not folds:
            raise UserError(
                "The training rows are all of one group or one time, so none can be held out to "
                "choose a network. Add rows, or fix the network, as in network=mlp "
                "network.hidden=[6] penalty=none."
            )
        folds = folds[: -(-ENOUGH_HELD_OUT // len(folds[0][1]))]
        self.parts = [part for _, part in folds]
        self.training = [self.rows[training] for training, _ in folds]
        self.held_out = self.rows[np.concatenate(self.parts)]


def _random_folds(train: Rows, validated: int, stratify: bool) -> Iterator[Fold]:
    """Deal the groups into parts as large as the validation rows, which always train."""
    places = shuffled_groups(train, stratify, 0)
    parts = round(len(train) / validated) if validated else MOST_FOLDS
    parts = min(max(parts, 1), places.max() + 1)
    for number in range(parts):
        part = np.flatnonzero(places % parts == number)
        training = np.delete(np.arange(len(train) + validated), part)
        if len(training):
            yield training, part


def _earlier_folds(train: Rows, validated: int, stratify: bool) -> Iterator[Fold]:
    """Step back in time, each time holding out the latest of the rows that are left."""
    size = validated or len(train) / 8
    enough = max(2, SHORTEST_PAST * len(train))
    # Without validation rows, the first fold is needed however little it has to train on.
    past, least = np.arange(len(train)), enough if validated else 1
    while len(past) > size:
        earlier, latest = hold_out(train[past], stratify, size / len(past), 0)
        if not len(latest) or len(earlier) < least:
            return
        yield past[earlier], past[latest]
        past, least = past[earlier], enough


def _sample(rows: Rows, share: float, stratify: bool) -> Rows:
    if share == 1 or not len(rows):
        return rows
    return rows[sample(rows, stratify, max(2, round(share * len(rows))))]
