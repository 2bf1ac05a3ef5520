"""One progress display for a whole sweep."""

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from gaexp.engine.clock import is_compiling
from gaexp.sweeps.jobs import Outcome
from gaexp.sweeps.sweep import Sweep

SECONDS_PER_LOG_LINE = 10


def run_with_progress(sweep: Sweep) -> list[Outcome]:
    """Train the sweep as the user's latest. Only a lone run's outcome keeps its result."""
    console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    total = sweep.size
    said_compiling, said_at = False, time.monotonic()

    def show(ended: int, done: float) -> None:
        nonlocal said_compiling, said_at
        if is_compiling() and not said_compiling:
            said_compiling = True
            console.print("Compiling the kernels for this processor. Later runs reuse them.")
        text = f"Training: {ended} of {total} runs done" if total > 1 else "Training"
        bar.update(task, completed=done, description=text)
        if not console.is_terminal and time.monotonic() - said_at > SECONDS_PER_LOG_LINE:
            said_at = time.monotonic()
            console.print(f"{text} ({done / total:.0%})")

    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task("Training", total=total)
        return sweep.as_latest(lambda: sweep.train(keep_results=total == 1, progress=show))
