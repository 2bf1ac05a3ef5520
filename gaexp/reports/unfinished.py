"""How far the runs got that were interrupted, or are still training."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gaexp.reports.figures import style
from gaexp.reports.page import Block, Table
from gaexp.reports.wording import counted, number
from gaexp.tracking.runs import planned_runs, run_name

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

MOST_RUNS = 10  # each needs a request to the store, and a line of its own


def unfinished_note(runs: Sequence["StoredRun"]) -> str:
    """What the reader must know before trusting a report on a sweep that is not complete."""
    if any(run.status == "RUNNING" for run in runs):
        return f"The sweep is still training, with {counted(len(runs), 'run')} unfinished."
    return (
        f"The sweep was interrupted, with {counted(len(runs), 'run')} unfinished, and others may "
        "not have begun. The same command with resume=true completes it."
    )


def missing_note(name: str, runs: list["StoredRun"]) -> str:
    """A warning if `name` is a sweep that lacks some of its runs altogether; or else nothing."""
    if any(run.sweep != name for run in runs) or (planned := planned_runs(runs)) == len(runs):
        return ""
    return (
        f"Only {len(runs):,} of the sweep's {planned:,} runs are in the store, so these results "
        "are partial. Unless it is still training, the same command with resume=true completes it."
    )


def unfinished_blocks(store: "Store", runs: Sequence["StoredRun"]) -> Iterator[Block]:
    """The fitness that each run had logged, which is all that a killed run leaves behind."""
    fitness = {run.id: _logged_fitness(store, run) for run in runs[:MOST_RUNS]}
    figure, grid = style.panels(height=3)
    axes, rows = grid[0, 0], []
    for index, run in enumerate(runs[:MOST_RUNS]):
        values, name = fitness[run.id], run_name(run.variant, run.fold, run.seed)
        best = number(np.fmax.reduce(values, initial=np.nan), digits=6)
        rows.append([name, run.status.lower(), f"{len(values):,}", best])
        axes.plot(values, label=style.fitted(name, 44), **style.line_of(index))
    caption = "How far the unfinished runs got. No statistic counts them."
    if len(runs) > MOST_RUNS:
        caption += f" These are {MOST_RUNS} of {len(runs)}."
    yield Table(caption, ["run", "status", "generations", "best fitness"], rows, text_columns=2)
    if any(len(each) > 1 for each in fitness.values()):
        style.scale_to(axes, fitness.values())
        style.count_along(axes, "generation")
        axes.set_ylabel("best fitness")
        style.legend_above(figure, axes)
        yield style.picture(figure, "unfinished", "The best fitness of each generation so far.")


def _logged_fitness(store: "Store", run: "StoredRun") -> np.ndarray:
    with store.guard():
        points = store.client.get_metric_history(run.id, "best_fitness")
    return np.array([point.value for point in sorted(points, key=lambda point: point.step)])
