"""Making a figure fit its width: its legend, and on a phone its panels too."""

import textwrap
import warnings
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

MOST_STACKED = 15  # a larger grid of panels is read like a table, and scrolls like one
PANEL_HEIGHT = 1.9  # inches, with its labels
LEAST_PANEL_SHARE = 0.3  # of the figure's width
LETTERS_PER_INCH = 15


def add_legend(
    figure: Figure, handles: Sequence[Any], labels: Sequence[str], columns: int
) -> Legend:
    """A legend above the figure. It gets fewer columns, and then shorter lines, until it fits."""
    layouts = [(count, list(labels)) for count in range(columns, 0, -1)]
    layouts += [(1, [_wrapped(each, letters) for each in labels]) for letters in (40, 28, 16)]
    for layout in layouts:
        count, texts = layout
        legend = figure.legend(handles, texts, loc="outside upper center", ncols=count)
        if legend.get_window_extent().width < 0.97 * figure.bbox.width or layout is layouts[-1]:
            break
        legend.remove()
    return legend


def lay_out(figure: Figure) -> None:
    """Place the panels now, and leave them there. Matplotlib would do it anew for each saving."""
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)


def stack(figure: Figure, width: float) -> bool:
    """Put the panels in one column, `width` inches wide. Returns whether that is legible."""
    places = {axes: spec for axes in figure.axes if (spec := axes.get_subplotspec())}
    if not 0 < len(places) <= MOST_STACKED:
        return False
    height = figure.get_figheight()
    if len(places) > 1:
        _label_each({(at.rowspan.start, at.colspan.start): axes for axes, at in places.items()})
        grid = figure.add_gridspec(len(places), 1)
        for row, axes in enumerate(places):
            axes.set_subplotspec(grid[row])
        legends = [legend for axes in places if (legend := axes.get_legend())]
        height = PANEL_HEIGHT * len(places)
        height += sum(each.get_window_extent().height for each in legends) / figure.dpi
    height += max(_wrap_row_names(axes, width) for axes in places)
    for text in (*figure.texts, *(each for a in places for each in (a.title, a.xaxis.label))):
        text.set_text(_wrapped(text.get_text(), int(0.8 * LETTERS_PER_INCH * width)))
    figure.set_figwidth(width)
    for legend in figure.legends.copy():
        legend.remove()
        labels = [text.get_text() for text in legend.get_texts()]
        added = add_legend(figure, legend.legend_handles, labels, 3)
        height += added.get_window_extent().height / figure.dpi
    figure.set_figheight(height)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        lay_out(figure)
    if any(axes.texts for axes in places):  # an annotation finds its place only when it is drawn
        figure.draw_without_rendering()
    return all(map(_is_legible, places))


def _label_each(panels: dict[tuple[int, int], Axes]) -> None:
    """Give each panel the labels that it shared with its row and its column."""
    for (row, column), axes in panels.items():
        beside = [each for at, each in panels.items() if at[0] == row]
        above = [each for at, each in panels.items() if at[1] == column]
        if _has_named_rows(axes) == _has_named_rows(beside[0]):
            label = axes.get_ylabel() or beside[0].get_ylabel()
            axes.set_ylabel(_wrapped(label, int(0.9 * LETTERS_PER_INCH * PANEL_HEIGHT)))
        axes.set_xlabel(axes.get_xlabel() or above[-1].get_xlabel())
        axes.set_title(axes.get_title() or above[0].get_title())
        axes.tick_params(labelleft=True, labelbottom=True)


def _has_named_rows(axes: Axes) -> bool:
    return isinstance(axes.yaxis.get_major_locator(), FixedLocator)


def _wrap_row_names(axes: Axes, width: float) -> float:
    """Keep the y axis's labels within 40% of the width. Returns the extra height in inches."""
    names = [label.get_text() for label in axes.get_yticklabels()]
    wrapped = [_wrapped(name, int(0.4 * LETTERS_PER_INCH * width)) for name in names]
    if wrapped == names:
        return 0.0
    axes.set_yticks(axes.get_yticks(), wrapped)
    lines = 1 + max(each.count("\n") for each in wrapped)
    return max(0.0, 0.15 * lines * len(names) - axes.bbox.height / axes.figure.dpi)


def _is_legible(axes: Axes) -> bool:
    """Whether the panel has room, and the words in it neither collide nor leave the figure."""
    whole = axes.figure.bbox
    texts = [each for each in axes.texts if each.get_text()]
    boxes = [Text.get_window_extent(each).padded(-2) for each in texts]
    pairs = list(combinations(boxes, 2))
    if any(each.get_rotation() == 90 for each in axes.get_xticklabels()):  # a crowded matrix
        for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
            pairs += pairwise(each.get_window_extent() for each in labels)
    return (
        axes.bbox.width > LEAST_PANEL_SHARE * whole.width
        and all(whole.x0 <= box.x0 and box.x1 <= whole.x1 for box in boxes)
        and not any(a.overlaps(b) for a, b in pairs)
    )


def _wrapped(text: str, letters: int) -> str:
    is_short = all(len(line) <= letters for line in text.splitlines())
    return text if is_short else textwrap.fill(text, letters)
