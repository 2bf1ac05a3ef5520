"""Telling from a run's errors that its model has overfitted, and what to do about it."""

import math

from gaexp.reports.scores import Scores
from gaexp.reports.wording import metric_name, number
from gaexp.trainers.result import explained_stop

FAR_ABOVE = 3  # the ratio of a held-out error to the training error
# A smaller gap does no harm, however large the ratio.
LEAST_RMSE_GAP = 0.02  # as a share of the RMSE of always predicting the mean
LEAST_ACCURACY_GAP = 0.1


def overfitting_remark(run: Scores) -> str | None:
    """The evidence and the cure, if the model has overfitted.

    The validation rows and the test rows must agree, so that one odd row is not enough.
    """
    kind = "accuracy" if run.has("train_accuracy") else "rmse"
    train = f"train_{kind}"
    held_out = [key for key in (f"validation_{kind}", f"test_{kind}") if run.has(key)]
    if not held_out or not all(_is_far_worse(run, key, train) for key in held_out):
        return None
    cure = (
        "Add rows, or use a model with fewer fitted numbers."
        if run.median("choice_evaluations")
        else "Use penalty=auto, a smaller network or more rows."
    )
    theirs, ours = (number(run.median(key)) for key in (held_out[-1], train))
    return (
        f"This model has overfitted: its {metric_name(held_out[-1])} is {theirs}, against {ours} "
        f"on the training rows. Longer training will not help. {cure}"
    )


def why_it_stopped(run: Scores, reason: str, in_task: bool) -> str:
    """The stop reason with what to do next, unless that is to train an overfitted model longer."""
    text = explained_stop(reason, in_task)
    return text.partition("; raise ")[0] if overfitting_remark(run) else text


def _is_far_worse(run: Scores, held_out: str, train: str) -> bool:
    theirs, ours = run.median(held_out), run.median(train)
    if train == "train_accuracy":
        theirs, ours, least_gap = 1 - theirs, 1 - ours, LEAST_ACCURACY_GAP
    else:
        least_gap = LEAST_RMSE_GAP * run.median(f"mean_{train}")
    # An infinite error comes from rows without a prediction, which have a remark of their own.
    return max(FAR_ABOVE * ours, ours + least_gap) < theirs < math.inf
