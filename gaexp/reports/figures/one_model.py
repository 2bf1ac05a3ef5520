"""The figures of one model: its rivals, how it uses its inputs, and how it was found."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from gaexp.model_selection.front import Front
from gaexp.objectives.effects import Effect
from gaexp.reports.figures import style
from gaexp.tables.description import Column

MOST_BARS = 15
MOST_POINTS = 2000  # of a curve


def front(offered: Front) -> Figure:
    """The candidates' validation errors against their sizes, each with its number."""
    figure, ((axes,),) = style.panels(width=style.NARROW)
    points = np.array([(each.size, each.validation_rmse) for each in offered.candidates], float)
    known = points[np.isfinite(points[:, 1])]
    axes.plot(*known.T, marker="o", drawstyle="steps-post", label="candidates", **style.line_of(0))
    size, error = points[offered.chosen_number - 1]
    if np.isfinite(error):
        axes.plot(size, error, "o", ms=9, mfc="none", color=style.COLOURS[1], label="chosen")
    for number, point in enumerate(points, 1):
        axes.annotate(str(number), point, (4, 4), textcoords="offset points", size=7)
    style.scale_to(axes, [points[:, 1]])
    style.count_along(axes, "size")
    if known[:, 0].max(initial=0) > 30 * max(1, points[0, 0]):
        axes.set(xscale="symlog", xlim=(0, 1.5 * known[:, 0].max()))
        axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylabel("validation RMSE")
    style.legend_above(figure, axes)
    return figure


def importances(shares: Mapping[str, float]) -> Figure:
    """A bar for each of the first inputs, and one for all the others."""
    names, values = list(shares)[:MOST_BARS], list(shares.values())
    if rest := values[MOST_BARS:]:
        names, values = [*names, f"{len(rest)} more"], [*values[:MOST_BARS], sum(rest)]
    figure, ((axes,),) = style.panels(height=0.7 + 0.27 * len(names), width=style.NARROW)
    bars = axes.barh(range(len(names)), values, 0.6, color=style.COLOURS[0])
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
    rows = -(-len(found) // columns)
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


def progress(x: np.ndarray, axis: str, curves: Mapping[str, np.ndarray], quantity: str) -> Figure:
    """One run's series, by their names, against `x`."""
    figure, ((axes,),) = style.panels(width=style.NARROW)
    kept = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).astype(int))
    for index, (name, values) in enumerate(curves.items()):
        y = values[kept].clip(-style.LARGEST, style.LARGEST)
        axes.plot(x[kept], y, label=name, marker="o" * (len(x) == 1), **style.line_of(index))
    style.scale_to(axes, curves.values())
    style.count_along(axes, axis, 4)
    axes.set_ylabel(quantity)
    style.legend_above(figure, axes)
    return figure
