"""Predicted against measured values; for classes, the confusion between them."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gaexp.reports.figures import style
from gaexp.reports.figures.finals import MOST_TICKS, label_cells, write_cells
from gaexp.reports.wording import number
from gaexp.tracking.artifacts import Predictions

MOST_TARGETS = 4
SIDE = 2.6  # inches, of a panel
# In a confusion matrix, the inches that a class should have, and that a label and a digit need.
CELL, LABEL, DIGIT = 0.25, 0.15, 0.07
SPLIT_NAMES = {"train": "training", "test": "test", "validation": "validation"}


def predictions(by_name: dict[str, Predictions]) -> Figure:
    """A column for each of these runs' predictions, and a row for each target."""
    first = next(iter(by_name.values()))
    targets = first["targets"][:MOST_TARGETS]
    wanted = max(SIDE, min(CELL * len(first["classes"]), style.WIDTH - 1))
    width = min(style.WIDTH, 1 + wanted * len(by_name))
    side = min(wanted, width / len(by_name))
    figure, grid = style.panels(len(targets), len(by_name), 0.9 + side * len(targets), width)
    for column, (name, found) in zip(grid.T, by_name.items(), strict=True):
        column[0].set_title(style.fitted(name, int(side * 12), 4))
        for index, axes in enumerate(column):
            if not found["classes"]:
                _draw_scatter(axes, found["splits"], index)
            axes.set_xlabel(style.fitted(f"measured {targets[index]}", int(side * 12)))
    for axes, target in zip(grid[:, 0], targets, strict=True):
        axes.set_ylabel(style.fitted(f"predicted {target}", int(side * 12)))
    if first["classes"]:
        _draw_confusions(figure, list(by_name.values()), side)
        for axes in grid[0, 1:]:
            axes.tick_params(labelleft=False)
        if not all(each["counts_all_rows"] for each in by_name.values()):
            figure.supxlabel("These counts may be of a sample of the rows.", fontsize=7)
    else:
        style.legend_above(figure, grid[0, 0], 4)
    return figure


def residuals(found: Predictions) -> Figure:
    """A panel for each target: measured minus predicted, against predicted."""
    targets = found["targets"][:MOST_TARGETS]
    figure, grid = style.panels(len(targets), 1, 0.9 + SIDE * len(targets), style.NARROW)
    misses = {name: (b, a - b) for name, (a, b) in found["splits"].items()}
    for index, (axes, target) in enumerate(zip(grid[:, 0], targets, strict=True)):
        _draw_rows(axes, misses, index)
        axes.axhline(0, color="black", lw=0.6, label="exact")
        axes.set(xlabel=style.fitted(f"predicted {target}", 31), ylabel="measured − predicted")
    style.legend_above(figure, grid[0, 0], 4)
    return figure


def _draw_rows(axes: Axes, splits: Mapping[str, tuple[np.ndarray, ...]], target: int) -> None:
    for name, pair in splits.items():
        points = (each[:, target].clip(-style.LARGEST, style.LARGEST) for each in pair)
        look = style.dots_of(list(SPLIT_NAMES).index(name))
        axes.plot(*points, label=f"{SPLIT_NAMES[name]} rows", ms=3, mew=0, alpha=0.7, **look)


def _draw_scatter(axes: Axes, splits: dict[str, tuple[np.ndarray, ...]], target: int) -> None:
    _draw_rows(axes, splits, target)
    start = splits["train"][0][0, target]
    axes.axline((start, start), slope=1, color="black", lw=0.6, label="exact")


def _draw_confusions(figure: Figure, runs: list[Predictions], side: float) -> None:
    """A matrix in each panel, with its counts if they fit, and otherwise with a colour scale."""
    cells = np.vstack([found["confusion"] for found in runs])
    with_gaps, largest = (cells[:, 1] < 0).any(), cells[:, 2].max()
    for axes, found in zip(figure.axes, runs, strict=True):
        classes = found["classes"]
        rows = [*classes, "no prediction"] if with_gaps else classes
        counts = np.zeros((len(rows), len(classes)))
        measured, predicted, count = found["confusion"].T
        counts[predicted, measured] = count  # no prediction is -1, and so the last row
        image = axes.imshow(counts, "Blues", vmin=0, vmax=largest, aspect="auto")
        label_cells(axes, rows, classes, max(MOST_TICKS, int(side / LABEL)))
        if len(rows) <= MOST_TICKS:
            write_cells(axes, counts)
        elif side / len(rows) >= max(LABEL, DIGIT * len(number(largest))):
            write_cells(axes, np.where(counts, counts, np.nan))  # so many zeros would hide the rest
    if not axes.texts:
        figure.colorbar(image, ax=axes, label="rows", ticks=MaxNLocator(5, integer=True))
