"""An error surface without its penalty, and beside it with."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import ScaledTranslation

from gaexp.reports.figures import style
from gaexp.reports.wording import number

if TYPE_CHECKING:
    from gaexp.reports.landscape import Surface

HEADROOM = 1e8


def surfaces(surface: "Surface") -> Figure:
    """Profiles over one weight or along a line, or maps over two weights."""
    count = len(surface.heights)
    figure, (row,) = style.panels(
        1, count, 3.3, min(style.WIDTH, 4.8 * count), sharex=True, sharey=True
    )
    for axes, name in zip(row, surface.heights, strict=True):
        axes.set(title=name, xlabel=style.fitted(next(iter(surface.axes)), 50))
    (_draw_profiles if len(surface.axes) == 1 else _draw_maps)(figure, row, surface)
    return figure


def _draw_profiles(figure: Figure, row: np.ndarray, surface: "Surface") -> None:
    (x,) = surface.axes.values()
    every = np.array(list(surface.heights.values()))
    # Product units reach any height. What matters is how the solutions compare with their region.
    ceiling = HEADROOM * max(1, *(each[at] for each in every for at in surface.marks.values()))
    style.scale_to(row[0], [every.clip(max=ceiling)])
    for axes, heights in zip(row, surface.heights.values(), strict=True):
        axes.plot(x, np.fmin(heights, style.LARGEST), lw=1, **style.line_of(0))
        for index, (name, at) in enumerate(surface.marks.items(), 1):
            label = f"{name}: {number(heights[at])}"
            axes.plot(x[at], heights[at], ms=6, label=label, **style.dots_of(index))
        # The legend hangs below the label of the x axis, whatever the height of the panel.
        below = axes.transAxes + ScaledTranslation(0, -0.36, figure.dpi_scale_trans)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below)
    row[0].set_ylabel("training error")


def _draw_maps(figure: Figure, row: np.ndarray, surface: "Surface") -> None:
    (_, x), (y_name, y) = surface.axes.items()
    every = np.array(list(surface.heights.values()))
    usable = every[(every > 0) & (every < style.LARGEST)]
    # Poles would take most of the colours.
    low, high = np.quantile(usable, [0, 0.98]) if len(usable) else (1, 1)
    norm = LogNorm(low, max(high, 10 * low))
    for axes, heights in zip(row, every, strict=True):
        shown = np.fmin(heights, style.LARGEST).clip(min=low).T
        mesh = axes.pcolormesh(
            x, y, shown, cmap=f"{style.COLOUR_MAP}_r", norm=norm, rasterized=True
        )
        for name, (i, j) in surface.marks.items():
            axes.plot(x[i], y[j], "o", color="black", mfc="white", ms=6, label=name)
    row[0].set_ylabel(style.fitted(y_name, 50))
    bar = figure.colorbar(mesh, ax=row, label="training error", format="{x:g}", extend="max")
    bar.ax.yaxis.set_minor_locator(NullLocator())
    style.legend_above(figure, row[0])
