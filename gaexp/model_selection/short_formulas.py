"""A brief structure search, so that a long model has short formulas to stand beside."""

from collections.abc import Generator

from gaexp.errors import UserError
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.fitting import Fitter
from gaexp.model_selection.formulas import formulas
from gaexp.model_selection.front import CandidateSummary
from gaexp.model_selection.selection import summarised
from gaexp.model_selection.structure_stage import StructureStage
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.losses import stand_in
from gaexp.objectives.penalties import NoPenalty
from gaexp.objectives.table import TableObjective
from gaexp.problems.folds import Folds
from gaexp.problems.problem import Problem

GENERATIONS = 3
MOST_SHORT_WEIGHTS = 12  # a network with no more is short itself
FEWEST_ROWS = 20
MOST_TARGETS = 2


def short_formulas(
    problem: Problem, spec: NetworkSpec, trained: TableObjective, seed: int, workers: int
) -> Generator[None, None, list[CandidateSummary]]:
    """Formulas for the rows on which a network was trained. They have no effect on that network."""
    is_long = trained.size > MOST_SHORT_WEIGHTS and not trained.network.form
    is_plain = not problem.classes and len(problem.targets) <= MOST_TARGETS
    if not (is_long and is_plain and len(problem.train) >= FEWEST_ROWS):
        return []
    loss = "squared" if trained.error_sizes else stand_in(problem, trained.loss)
    stage = StructureStage(problem, loss, seed, workers, generations=GENERATIONS)
    yield from stage.steps(Fitter())
    try:
        folds = Folds(problem)
    except UserError:  # all rows are of one group, so no formula can be validated
        return []
    cv = CrossValidation(problem.merged(), folds, spec, loss, NoPenalty(), Fitter(), seed, 1)
    return [summarised(cv, each, trained.loss) for each in formulas(cv, stage)]
