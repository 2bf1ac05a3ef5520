"""NSGA-II's front as candidates, and the choice among them. Test rows play no part."""

from math import nan
from typing import NamedTuple

import numpy as np

from gaexp.engine.scoring import ERROR
from gaexp.model_selection.candidates import standard_error
from gaexp.model_selection.front import BEFORE_SCORE, CandidateSummary, Front, front
from gaexp.model_selection.selection import score_by
from gaexp.networks.model import Model
from gaexp.networks.scaling import wanted_outputs
from gaexp.networks.wiring import pruned, size_metrics
from gaexp.objectives.losses import huber_thresholds, row_losses, stand_in
from gaexp.objectives.metrics import errors
from gaexp.objectives.table import TableObjective
from gaexp.problems.rows import Rows
from gaexp.trainers.result import ParetoFront


class Choice(NamedTuple):
    """The member of a front that is the run's model, and the candidates that stand beside it."""

    member: int
    offered: Front
    note: str  # why it was chosen


def as_member(
    model: Model, ending: str, score: tuple[str, float] | None, validation_rmse: float = nan
) -> CandidateSummary:
    """A pruned model as a candidate. `ending` ends its description, as in `RMSE 0.1`."""
    sizes = size_metrics(model.network)
    words = ", ".join(f"{name.replace('_', ' ')} {count:.0f}" for name, count in sizes.items())
    size = model.network.free_count
    return CandidateSummary(f"{words}{BEFORE_SCORE}{ending}", size, validation_rmse, model, score)


def choose_member(pareto: ParetoFront, objective: TableObjective, validation: Rows) -> Choice:
    """The smallest member that reaches stop.error, or else is close to the most accurate one."""
    models = [pruned(objective.model(weights)) for weights in pareto.weights]

    def measured(model: Model) -> CandidateSummary:
        loss, found = objective.loss, dict[str, float]()
        for split, rows in (("train", objective.rows), ("validation", validation)):
            found |= errors(objective.problem, split, rows, model.outputs(rows.x), loss)
        rmse = found["train_rmse"]
        if len(validation):
            score = score_by(loss, "validation", found)
        else:
            score = score_by(loss, "train", found) or ("train_rmse", rmse)
        ending = f"RMSE {rmse:.4g}"
        return as_member(model, ending, score, found.get("validation_rmse", nan))

    members = list(map(measured, models))
    name, rows = ("validation", validation) if len(validation) else ("training", objective.rows)
    if pareto.reaches_target.any():
        member, reason = pareto.preferred, "that reaches stop.error"
    else:
        member = _smallest_good(pareto.weights, models, objective.but(rows=rows))
        reason = f"whose {name} error is within one standard error of the least"
    offered = Front(tuple(members), member + 1)
    if len(validation):
        offered = front(members, members[member])
    return Choice(member, offered, f"Chose the smallest network of the front {reason}.")


def _smallest_good(weights: np.ndarray, models: list[Model], judge: TableObjective) -> int:
    """Breiman's one-standard-error rule, on the judge's rows.

    Not every loss is a sum over rows, so the standard error is taken as a share of the error.
    """
    rows, scores = judge.rows, np.nan_to_num(judge.scores(weights)[ERROR], nan=np.inf)
    best = int(scores.argmin())
    if not np.isfinite(scores[best]):  # these rows cannot tell, so training decides
        return len(models) - 1
    problem, outputs = judge.problem, models[best].outputs(rows.x)
    loss, wanted = stand_in(problem, judge.loss), wanted_outputs(problem.targets, rows.y)
    thresholds = huber_thresholds(problem) if loss == "huber" else 1.0
    losses = row_losses(loss, outputs, wanted, judge.scales, thresholds)
    losses = losses if rows.weights is None else losses * rows.weights
    share = standard_error(losses) / losses.mean() if losses.any() else 0.0
    return int(np.argmax(scores - scores[best] <= share * abs(scores[best])))
