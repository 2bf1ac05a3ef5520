"""The figures of one model: the other candidates, how it uses its inputs, and how it was found."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure

from gaexp.objectives.effects import Effect
from gaexp.reports.appearance import COLOURS, needs_log_scale
from gaexp.reports.comparisons import Run
from gaexp.reports.figures import style
from gaexp.tables.description import Column

MOST_BARS = 15
MOST_NUMBERED = 12  # of a front's candidates
MOST_POINTS = 2000  # of a curve


def front(sizes: Sequence[float], scores: Sequence[float], chosen: int, quantity: str) -> Figure:
    """The candidates' scores against their sizes, numbered from 1. `chosen` is such a number."""
    figure, ((axes,),) = style.panels(width=style.NARROW)
    points = np.column_stack([sizes, scores])
    known = points[np.isfinite(points[:, 1])]
    axes.plot(*known.T, marker="o", drawstyle="steps-post", label="candidates", **style.line_of(0))
    if np.isfinite(scores[chosen - 1]):
        axes.plot(*points[chosen - 1], "o", ms=9, mfc="none", color=COLOURS[1], label="chosen")
    # A long front has only some numbers written, or they would cover each other.
    for number in {chosen, *range(1, len(points) + 1, ceil(len(points) / MOST_NUMBERED))}:
        axes.annotate(str(number), points[number - 1], (4, 4), textcoords="offset points", size=7)
    style.scale_to(axes, [points[:, 1]])
    style.count_along(axes, "size")
    if needs_log_scale(max(1, sizes[0]), largest := known[:, 0].max(initial=0)):
        axes.set(xscale="symlog", xlim=(0, 1.5 * largest))
        axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylabel(quantity)
    style.legend_above(figure, axes)
    return figure


def importances(shares: Mapping[str, float]) -> Figure:
    """A bar for each of the first inputs, and one for all the others."""
    names, values = list(shares)[:MOST_BARS], list(shares.values())
    if rest := values[MOST_BARS:]:
        names, values = [*names, f"{len(rest)} more"], [*values[:MOST_BARS], sum(rest)]
    figure, ((axes,),) = style.panels(height=0.7 + 0.27 * len(names), width=style.NARROW)
    bars = axes.barh(range(len(names)), values, 0.6, color=COLOURS[0])
    axes.bar_label(bars, fmt="{:.0%}", padding=2)
    axes.set_yticks(range(len(names)), [style.fitted(name, 22) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlim=(0, 1.2 * max(values)), xlabel="importance")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.locator_params("x", nbins=4)
    axes.grid(False, axis="y")
    return figure


def effects(
    found: Sequence[Effect], inputs: Sequence[Column], outputs: Mapping[int, str], quantity: str
) -> Figure:
    """A panel for each input, on one scale, with a line for each of these outputs."""
    columns = 2 if len(found) == 4 else min(3, len(found))
    rows = ceil(len(found) / columns)
    width = style.NARROW if columns == 1 else style.WIDTH
    figure, grid = style.panels(rows, columns, 0.3 + 2.1 * rows, width, sharey=True)
    for axes, (column, values, means) in zip(grid.flat, found, strict=False):
        labels = inputs[column].labels
        x = np.arange(len(values)) if labels else values
        for index, (output, name) in enumerate(outputs.items()):
            look = style.dots_of(index) if labels or len(x) <= 2 else style.line_of(index)
            axes.plot(x, means[:, output], label=f" {name}", ms=5, **look)
        if labels:
            names = [style.fitted(labels[int(value)], 14, 1) for value in values]
            axes.set_xticks(x, names, rotation=40, ha="right", rotation_mode="anchor")
            axes.set_xlim(-0.5, len(x) - 0.5)
        else:
            axes.locator_params("x", nbins=4)
        axes.set_xlabel(style.fitted(inputs[column].name, 30))
    for axes in grid.flat[len(found) :]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel(style.fitted(quantity, 26))
    if len(outputs) > 1:
        style.legend_above(figure, grid[0, 0], 5)
    return figure


def progress(run: Run, axis: str, curves: Mapping[str, np.ndarray], quantity: str) -> Figure:
    """Some series of a run, by their names. A vertical line marks the end of each stage."""
    figure, ((axes,),) = style.panels(width=style.NARROW)
    x = run.series(axis)
    kept = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).astype(int))
    for index, (name, values) in enumerate(curves.items()):
        y = values[kept].clip(-style.LARGEST, style.LARGEST)
        axes.plot(x[kept], y, label=name, marker="o" * (len(x) == 1), **style.line_of(index))
    stages = ("formula search ends", run.structure_end, ":"), ("GA hands over", run.handover, "-.")
    for label, end, dashes in stages:
        if end and end < len(x):
            axes.axvline(x[end - 1], color="black", ls=dashes, lw=0.8, label=label)
    style.scale_to(axes, curves.values())
    style.count_along(axes, axis, 4)
    axes.set_ylabel(quantity)
    style.legend_above(figure, axes)
    return figure
