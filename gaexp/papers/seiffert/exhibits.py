"""The paper's figure, and ours for the claims that it makes in words."""

from collections.abc import Iterator
from math import ceil

import numpy as np
from matplotlib.ticker import EngFormatter

from gaexp.papers.evidence import remedies
from gaexp.papers.seiffert.runs import (
    HARD,
    SIMPLE,
    TRAINERS,
    SeiffertRuns,
    is_solved,
    steps_among_solved,
    steps_of,
    success_rate,
    target_of,
)
from gaexp.reports.figures import curves, style
from gaexp.reports.page import Block, Picture, Table
from gaexp.reports.wording import number


def exhibit_blocks(runs: SeiffertRuns) -> Iterator[Block]:
    """The blocks of the paper's section of the page."""
    targets = sorted({target_of(sample) for sample in runs.samples.values()})
    bp = runs.samples["xor", "bp"]
    yield (
        "A run has solved its problem at a normalised training error of "
        f"{' or '.join(map(number, targets))}: the mean absolute error over the target's "
        f"range. BP is gradient descent with a momentum of {bp.params['trainer.momentum']}, "
        f"and has {remedies(bp)}. The paper's microscope data is not public, so the harder "
        "problems are stand-ins."
    )
    yield _figure_2(runs)
    yield _table(runs)
    yield _races(runs, SIMPLE, "seiffert-simple")
    yield _races(runs, HARD, "seiffert-hard")
    yield _lengths(runs)
    steps = {f"{problem}, step units": sample for problem, sample in runs.steps.items()}
    figure = curves.in_pairs(steps, "kept_normalised_error")
    figure.axes[0].set(yscale="linear", ylim=(-0.02, 0.55))  # solved is exactly 0
    caption = "The GA on step units. Each seed, with the median in black."
    yield style.picture(figure, "seiffert-step", caption)


def _figure_2(runs: SeiffertRuns) -> Picture:
    figure, (row,) = style.panels(1, 2, sharey=True)
    for axes, (name, sample) in zip(row, runs.xor.items(), strict=True):
        by_steps = sorted(list(filter(is_solved, sample.runs)) or sample.runs, key=steps_of)
        run = by_steps[len(by_steps) // 2]
        for index, (label, kind) in enumerate({"fittest": "best", "average": "mean"}.items()):
            values = run.series(f"{kind}_normalised_error")
            axes.plot(values, label=label, **style.line_of(index))
        axes.axhline(target_of(sample), color="black", ls=":", lw=1, label="target")
        axes.set_title(f"{name}, seed {run.stored.seed}")
        style.count_along(axes, "generation")
    row[0].set_ylabel("normalised error")
    style.legend_above(figure, row[0], 3)
    return style.picture(figure, "seiffert-2", "Figure 2. The median solved run on XOR.")


def _table(runs: SeiffertRuns) -> Table:
    rows = [
        [
            *key,
            f"{success_rate(sample):.0%}",
            number(steps_among_solved(sample, [0.5])[0]),
            *(
                [number(1e6 * runs.pace[key]), number(1e3 * runs.expected_seconds(*key))]
                if key in runs.pace
                else ["–", "–"]
            ),
            *(number(sample.median(m)) for m in ("train_seconds", "train_rmse", "test_rmse")),
        ]
        for key, sample in runs.samples.items()
    ]
    header = ["problem", "trainer", "solved", "steps to solve", "µs a step"]
    header += ["expected ms to solve", "seconds a run", "train RMSE", "test RMSE"]
    caption = (
        "Medians. A step is a generation or an iteration, timed on the quickest of a few long "
        "runs. Expected times count the steps of failed runs too."
    )
    return Table(caption, header, rows, text_columns=2)


def _races(runs: SeiffertRuns, problems: tuple[str, ...], name: str) -> Picture:
    rows = ceil(len(problems) / 3)
    figure, grid = style.panels(rows, 3, 0.4 + 2 * rows)
    for axes, problem in zip(grid.flat, problems, strict=False):
        samples = {trainer.upper(): runs.samples[problem, trainer] for trainer in TRAINERS}
        curves.draw_medians(axes, samples, "kept_normalised_error", "evaluations")
        axes.axhline(target_of(samples["GA"]), color="black", ls=":", lw=1, label="target")
        axes.set(title=problem, xscale="log")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.minorticks_off()
    for axes in grid.flat[len(problems) :]:
        axes.remove()
    style.legend_above(figure, grid[0, 0], 3)
    caption = "GA against BP at equal work. Medians, in a band that holds half of the seeds."
    return style.picture(figure, name, caption)


def _lengths(runs: SeiffertRuns) -> Picture:
    figure, (row,) = style.panels(1, 2)
    for axes, (name, by_length) in zip(row, runs.lengths.items(), strict=True):
        labels = []
        for place, (genes, needed) in enumerate(sorted(by_length.items())):
            across = place + np.linspace(-0.2, 0.2, len(needed))
            axes.plot(across, needed, alpha=0.6, mew=0, **style.dots_of(0))
            axes.plot(place, np.median(needed), "k_", ms=24, mew=1.6)
            labels.append(f"{genes}\n{np.isfinite(needed).mean():.0%}")
        axes.set_xticks(range(len(labels)), labels)
        axes.set(title=name, xlabel="genes, and runs solved", ylabel="generations to solve")
    caption = "Generations against chromosome length. A bar is the median of all runs."
    return style.picture(figure, "seiffert-length", caption)
