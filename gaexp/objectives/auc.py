"""The area under the ROC curve: the chance that a class's row outscores a row of another class."""

import numpy as np

from gaexp.engine.jit import kernel


def auc(scores: np.ndarray, wanted: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The AUC of each individual's scores, which are individuals × outputs × rows.

    `wanted` is rows × outputs, with 1 in each row's class. Several outputs give the mean of each
    class against the rest, over the classes that the rows have. With only one it is NaN.
    """
    weights = np.ones(len(wanted)) if weights is None else weights
    total, judged = np.zeros(len(scores)), 0
    for k, is_in_class in enumerate(wanted.T):
        inside, outside = weights * is_in_class, weights * (1 - is_in_class)
        if pairs := inside.sum() * outside.sum():
            own, won = np.ascontiguousarray(scores[:, k], float), np.empty(len(scores))
            _count_pairs_won(own, np.argsort(own), inside, outside, won)
            total, judged = total + np.minimum(won / pairs, 1), judged + 1
    return total / judged if judged else total + np.nan


@kernel
def _count_pairs_won(
    scores: np.ndarray, order: np.ndarray, inside: np.ndarray, outside: np.ndarray, won: np.ndarray
) -> None:
    """Weigh the pairs in which the class's row has the higher score. A tie counts as a half."""
    for i in range(len(scores)):
        total = below = tied_inside = tied_outside = 0.0
        level = -np.inf
        for row in order[i]:
            if scores[i, row] != level:
                total += tied_inside * (below + tied_outside / 2)
                below += tied_outside
                level, tied_inside, tied_outside = scores[i, row], 0.0, 0.0
            tied_inside += inside[row]
            tied_outside += outside[row]
        won[i] = total + tied_inside * (below + tied_outside / 2)
