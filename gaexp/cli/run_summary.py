"""What the terminal shows after a lone run."""

import numpy as np

from gaexp.cli.certainty import form_lines, importance_lines
from gaexp.cli.summary_formula import formula_lines
from gaexp.cli.task_summary import print_policy
from gaexp.networks.model import Model
from gaexp.objectives.importances import importances
from gaexp.problems.problem import Problem
from gaexp.reports.overfitting import why_it_stopped
from gaexp.reports.page import Table
from gaexp.reports.score_tables import run_table
from gaexp.reports.scores import Scores
from gaexp.reports.terminal import print_table
from gaexp.reports.verdicts import model_remarks
from gaexp.reports.wording import counted
from gaexp.sweeps.jobs import Outcome
from gaexp.tasks.task import Task
from gaexp.tracking.location import Location

SAMPLE_ROWS = 8
FEW_TEST_ROWS = 10


def print_run(problem: Problem | Task, outcome: Outcome, location: Location) -> None:
    """Print how good the run's model is, its formula, and why training stopped."""
    if isinstance(problem, Task):
        print_policy(problem, outcome, location)
    else:
        _print_fit(problem, outcome, location)
    if outcome.skipped:
        print("This run had already finished, so it was skipped.")
    scores = Scores(outcome.variant, [outcome.metrics])
    reason = why_it_stopped(scores, outcome.stop_reason, isinstance(problem, Task))
    evaluations = outcome.metrics["evaluations"]
    print(f"Stopped after {evaluations:,.0f} evaluations and {scores.seconds:.3g} s: {reason}.")
    print(f"\nThe model on one page:  {location.command('report', outcome.run_id)}")


def _print_fit(problem: Problem, outcome: Outcome, location: Location) -> None:
    metrics, model = outcome.metrics, outcome.model
    scores = Scores(outcome.variant, [metrics])
    print()
    print_table(run_table(scores))
    if "train_rows" in metrics:  # release 0.1.0 stored no counts
        _print_row_counts(problem, int(metrics["train_rows"]), int(metrics["test_rows"]))
    for remark in model_remarks(scores):
        print(f"\n{remark}")
    if model:
        print()
        print_table(_sample_table(problem, model))
        _print_model(problem, model, outcome, location)


def _print_row_counts(problem: Problem, train: int, test: int) -> None:
    # A truth table is tested on all its rows, so there a few are enough.
    is_few = 0 < test < FEW_TEST_ROWS and problem.test is not problem.train
    caution = " The test error is unreliable with so few rows." if is_few else ""
    print(f"Trained on {train:,} rows, and tested on {test:,}.{caution}")


def _sample_table(problem: Problem, model: Model) -> Table:
    name, rows = ("test", problem.test) if len(problem.test) else ("training", problem.train)
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, SAMPLE_ROWS).astype(int))]

    def text(values: np.ndarray) -> str:
        if np.isnan(values).any():
            return "none"
        if problem.classes:
            return problem.classes[int(values[0])]
        return ", ".join(f"{each:.5g}" for each in values)

    targets = ", ".join(column.name for column in problem.targets)
    pairs = zip(rows.y, model.predict(rows.x), strict=True)
    cells = [[targets, text(measured), text(predicted)] for measured, predicted in pairs]
    return Table("", [f"some {name} rows", "measured", "predicted"], cells)


def _print_model(problem: Problem, model: Model, outcome: Outcome, location: Location) -> None:
    network, result = model.network, outcome.result
    formula = formula_lines(problem, model, outcome, location)
    notes = result.notes if result else ()
    weights = counted(network.weight_count, "weight")
    size = f"The network has {weights}, {network.free_count:,} of them free."
    if model.form:
        heading = ["The long one, with its numbers:"] * (len(formula) > 1)
        formula += ["", *heading, *form_lines(model, getattr(result, "loss", None))]
        size = f"The formula has {counted(network.free_count, 'fitted number')}."
    relied_on = importance_lines(importances(model, problem.train)) if problem.table_format else []
    print("", *formula, "", *relied_on, *notes, size, sep="\n")
