"""Calculated against expected values; for classes, the confusion between them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaexp.reports.figures import style
from gaexp.reports.figures.finals import label_cells, write_cells

MOST_TARGETS = 4


def predictions(by_name: dict[str, dict[str, Any]]) -> Figure:
    """A column for each of these runs' predictions, and a row for each target."""
    first = next(iter(by_name.values()))
    targets = first["targets"][:MOST_TARGETS]
    width = min(style.WIDTH, 1 + 2.6 * len(by_name))
    side = min(2.6, width / len(by_name))
    figure, grid = style.panels(len(targets), len(by_name), 0.9 + side * len(targets), width)
    for column, (name, found) in zip(grid.T, by_name.items(), strict=True):
        column[0].set_title(style.fitted(name, int(side * 12), 4))
        for index, axes in enumerate(column):
            if found["classes"]:
                _draw_confusion(axes, found)
            else:
                _draw_scatter(axes, found["splits"], index)
            axes.set_xlabel(style.fitted(f"expected {targets[index]}", int(side * 12)))
    for axes, target in zip(grid[:, 0], targets, strict=True):
        axes.set_ylabel(style.fitted(f"calculated {target}", int(side * 12)))
    if first["classes"]:
        for axes in grid[0, 1:]:
            axes.tick_params(labelleft=False)
    else:
        style.legend_above(figure, grid[0, 0], 4)
    return figure


def _draw_scatter(axes: Axes, splits: dict[str, tuple[np.ndarray, ...]], target: int) -> None:
    for index, (name, (expected, calculated)) in enumerate(splits.items()):
        points = expected[:, target], calculated[:, target].clip(-style.LARGEST, style.LARGEST)
        axes.plot(*points, label=f"{name} rows", ms=2.5, mew=0, alpha=0.7, **style.dots_of(index))
    start = splits["train"][0][0, target]
    axes.axline((start, start), slope=1, color="black", lw=0.6, label="exact")


def _draw_confusion(axes: Axes, found: dict[str, Any]) -> None:
    splits, classes = found["splits"], found["classes"]
    expected, calculated = (each[:, 0] for each in splits.get("test", splits["train"]))
    known = ~np.isnan(calculated)
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (calculated[known].astype(int), expected[known].astype(int)), 1)
    axes.imshow(counts, "Blues", vmin=0, aspect="auto")
    label_cells(axes, classes, classes)
    write_cells(axes, counts)
