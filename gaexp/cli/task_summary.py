"""What the terminal shows after a lone run in a task."""

from gaexp.cli.summary_formula import how_to_see
from gaexp.cli.summary_front import front_lines
from gaexp.exports.candidates import front_of
from gaexp.exports.formula import short_text
from gaexp.reports.score_tables import run_table
from gaexp.reports.scores import Scores
from gaexp.reports.terminal import print_table
from gaexp.reports.wording import counted
from gaexp.sweeps.jobs import Outcome
from gaexp.tasks.task import Task
from gaexp.tracking.location import Location


def print_policy(task: Task, outcome: Outcome, location: Location) -> None:
    """Print the run's rewards, whether they solve the task, and its network."""
    print()
    print_table(run_table(Scores(outcome.variant, [outcome.metrics])))
    if task.threshold is not None:
        verdict = "Solved" if outcome.metrics["solved"] else "Not solved"
        split = "training" if task.judged_on == "train" else "test"
        print(f"{verdict}: that takes a {split} reward of {task.threshold:,g} or more.")
    if model := outcome.model:
        formula = short_text(model) or how_to_see(outcome, location)
        notes = outcome.result.notes if outcome.result else ()
        size = f"The network has {counted(model.network.weight_count, 'weight')}."
        export = location.command("export", outcome.run_id, "-o", "policy.py")
        shown = formula, *_front(outcome, location)
        print("", *shown, "", *notes, f"{size} To use it without gaexp:  {export}", sep="\n")


def _front(outcome: Outcome, location: Location) -> list[str]:
    if not ((result := outcome.result) and result.front):
        return []
    rewards = dict(zip(result.front.sizes, -result.front.errors, strict=True))
    return front_lines(
        front_of(result),
        lambda model: {"train_reward": rewards[model.network.free_count]},
        location.command("formula", outcome.run_id, "--all"),
    )
