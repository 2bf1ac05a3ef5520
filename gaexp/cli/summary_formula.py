"""The formula in a run's summary: the chosen one if it is short, or else the best that is."""

from contextlib import suppress
from functools import partial
from math import isnan

from gaexp.cli.summary_front import front_lines, scores_without_test
from gaexp.errors import UserError
from gaexp.exports.candidates import best_short, front_of
from gaexp.exports.formula import as_text, short_text
from gaexp.model_selection.front import CandidateSummary, Front, judged_by
from gaexp.networks.model import Model
from gaexp.objectives.metrics import model_errors
from gaexp.problems.problem import Problem
from gaexp.reports.wording import metric_name
from gaexp.sweeps.jobs import Outcome
from gaexp.tracking.location import Location
from gaexp.tracking.models import open_candidates
from gaexp.training import Result


def formula_lines(
    problem: Problem, model: Model, outcome: Outcome, location: Location
) -> list[str]:
    """What the summary says about the formula of this outcome's model."""
    formula, arguments = short_text(model), ("formula", outcome.run_id)
    lines, is_pruned = [formula or how_to_see(outcome, location)], "connections" in outcome.metrics
    offered = _candidates(outcome, location) if is_pruned or not formula else None
    if offered and is_pruned:
        scores = partial(scores_without_test, problem)
        lines += front_lines(offered, scores, location.command(*arguments, "--all"))
    elif offered and (number := best_short(offered)):
        short = offered.candidates[number - 1]
        lines += [
            f"The best short one has {_cost(problem, short, offered.chosen)}:",
            "",
            as_text(short.model),
            "",
            f"To pick it:  {location.command(*arguments, '--pick', number)}",
        ]
    return lines


def how_to_see(outcome: Outcome, location: Location) -> str:
    """The line that stands in for a long formula."""
    return f"The formula is long. To see it:  {location.command('formula', outcome.run_id)}"


def _candidates(outcome: Outcome, location: Location) -> Front | None:
    if isinstance(outcome.result, Result):
        return front_of(outcome.result)
    with suppress(UserError):  # the run was skipped, or trained by another process
        # The candidates are only printed, so no code that they name is run.
        return open_candidates(str(outcome.run_id), location.uri, allow_code=True)
    return None


def _cost(problem: Problem, short: CandidateSummary, chosen: CandidateSummary) -> str:
    """The two errors, on the test or training rows if the chosen model was never validated."""
    metric, errors = judged_by([short, chosen])
    name = metric_name(metric)
    if isnan(errors[1]):
        split, name = ("test", "test RMSE") if len(problem.test) else ("train", "training RMSE")
        errors = [model_errors(problem, each.model)[f"{split}_rmse"] for each in (short, chosen)]
    return f"a {name} of {errors[0]:.4g}, against {errors[1]:.4g} for the long one"
