"""One progress display for a whole sweep."""

import time
from dataclasses import replace

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from gaexp.engine.clock import is_compiling
from gaexp.sweeps.jobs import Job, Outcome
from gaexp.sweeps.runner import Runner

SECONDS_PER_LOG_LINE = 10


def run_with_progress(runner: Runner, jobs: list[Job]) -> list[Outcome]:
    """Only a lone run's outcome keeps its model and history; the store has the others."""
    console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    outcomes: list[Outcome] = []
    said_compiling, said_at = False, time.monotonic()

    def show(done: float) -> None:
        nonlocal said_compiling, said_at
        if is_compiling() and not said_compiling:
            said_compiling = True
            console.print("Compiling the kernels for this processor. Later runs reuse them.")
        text = (
            f"Training: {len(outcomes)} of {len(jobs)} runs done" if len(jobs) > 1 else "Training"
        )
        bar.update(task, completed=done, description=text)
        if not console.is_terminal and time.monotonic() - said_at > SECONDS_PER_LOG_LINE:
            said_at = time.monotonic()
            console.print(f"{text} ({done / len(jobs):.0%})")

    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task("Training", total=len(jobs))
        for outcome in runner.run(jobs, show):
            outcomes.append(outcome if len(jobs) == 1 else replace(outcome, result=None))
    return outcomes
