"""Calculated against expected values; for classes, the confusion between them."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaexp.reports.figures import style
from gaexp.reports.figures.finals import label_cells, write_cells
from gaexp.tracking.artifacts import Predictions

MOST_TARGETS = 4
SIDE = 2.6  # inches, of a panel
SPLIT_NAMES = {"train": "training", "test": "test", "validation": "validation"}


def predictions(by_name: dict[str, Predictions]) -> Figure:
    """A column for each of these runs' predictions, and a row for each target."""
    first = next(iter(by_name.values()))
    targets = first["targets"][:MOST_TARGETS]
    width = min(style.WIDTH, 1 + SIDE * len(by_name))
    side = min(SIDE, width / len(by_name))
    figure, grid = style.panels(len(targets), len(by_name), 0.9 + side * len(targets), width)
    with_gaps = any((each["confusion"][:, 1] < 0).any() for each in by_name.values())
    for column, (name, found) in zip(grid.T, by_name.items(), strict=True):
        column[0].set_title(style.fitted(name, int(side * 12), 4))
        for index, axes in enumerate(column):
            if found["classes"]:
                _draw_confusion(axes, found, with_gaps)
            else:
                _draw_scatter(axes, found["splits"], index)
            axes.set_xlabel(style.fitted(f"expected {targets[index]}", int(side * 12)))
    for axes, target in zip(grid[:, 0], targets, strict=True):
        axes.set_ylabel(style.fitted(f"calculated {target}", int(side * 12)))
    if first["classes"]:
        for axes in grid[0, 1:]:
            axes.tick_params(labelleft=False)
        if not all(each["counts_all_rows"] for each in by_name.values()):
            figure.supxlabel("These counts may be of a sample of the rows.", fontsize=7)
    else:
        style.legend_above(figure, grid[0, 0], 4)
    return figure


def residuals(found: Predictions) -> Figure:
    """A panel for each target: expected minus calculated, against calculated."""
    targets = found["targets"][:MOST_TARGETS]
    figure, grid = style.panels(len(targets), 1, 0.9 + SIDE * len(targets), style.NARROW)
    misses = {name: (b, a - b) for name, (a, b) in found["splits"].items()}
    for index, (axes, target) in enumerate(zip(grid[:, 0], targets, strict=True)):
        _draw_rows(axes, misses, index)
        axes.axhline(0, color="black", lw=0.6, label="exact")
        axes.set(xlabel=style.fitted(f"calculated {target}", 31), ylabel="expected − calculated")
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


def _draw_confusion(axes: Axes, found: Predictions, with_gaps: bool) -> None:
    classes = found["classes"]
    rows = [*classes, "no prediction"] if with_gaps else classes
    counts = np.zeros((len(rows), len(classes)))
    expected, calculated, count = found["confusion"].T
    counts[calculated, expected] = count  # no prediction is -1, and so the last row
    axes.imshow(counts, "Blues", vmin=0, aspect="auto")
    label_cells(axes, rows, classes)
    write_cells(axes, counts)
