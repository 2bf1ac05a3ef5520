"""What all figures share: colours, axes, and how they are saved."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator
from PIL import Image

from gaexp.reports.appearance import colour_of, needs_log_scale
from gaexp.reports.figures.layout import add_legend, lay_out, stack
from gaexp.reports.page import Picture

# Dashes and markers repeat what the colours say, so no two of the first 20 lines look alike.
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^DvP*X<>h"
COLOUR_MAP = "cividis"
WIDTH = 7.2  # inches: a page of two columns
NARROW = WIDTH / 2  # one such column, or a phone's screen
DPI = 150
LARGEST = 1e100  # Matplotlib's ticks overflow on what a diverging network can reach
FLAT = 1e-4  # values that differ by a smaller share would give ticks that all read the same
OTHER_SCRIPTS = ("Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS")
STYLE = {
    "text.parse_math": False,  # a user's $x$ stays text
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


@contextmanager
def styled() -> Iterator[None]:
    """Apply gaexp's style. Save a figure inside this too, as its ticks are made while saving."""
    fonts = ["DejaVu Sans", *sorted(set(OTHER_SCRIPTS) & set(get_font_names()))]
    style: Any = ["default", STYLE, {"font.family": fonts}]
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def panels(
    rows: int = 1, columns: int = 1, height: float = 2.6, width: float = WIDTH, **sharing: Any
) -> tuple[Figure, np.ndarray]:
    """A figure and its rows × columns array of axes. Sizes are in inches."""
    figure = Figure(figsize=(width, height), layout="constrained", dpi=DPI)
    FigureCanvasAgg(figure)  # this keeps one renderer, and with it the sizes of the texts
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def line_of(index: int) -> dict[str, Any]:
    """The colour and dashes of the line with this index."""
    return {"color": colour_of(index), "linestyle": DASHES[index % len(DASHES)]}


def dots_of(index: int) -> dict[str, Any]:
    """The colour and marker of the dots with this index."""
    return line_of(index) | {"linestyle": "none", "marker": MARKERS[index % len(MARKERS)]}


def fitted(text: str, width: int, lines: int = 2) -> str:
    """Wrap the text. One that is too long loses its middle, as labels tend to differ at the end."""
    wrapped, room = textwrap.wrap(text, width), min(len(text), width * lines)
    while len(wrapped) > lines:
        room -= 1
        wrapped = textwrap.wrap(f"{text[: room // 3]}…{text[room // 3 - room :]}", width)
    return "\n".join(wrapped)


def scale_to(axes: Axes, values: Iterable[np.ndarray], axis: str = "y") -> None:
    """Fit an axis to these values, on a log scale if they span decades."""
    every = np.concatenate([np.ravel(each) for each in values])
    every = every[np.abs(every) < LARGEST]
    if not len(every):
        return
    positive = every[every > 1 / LARGEST]
    ticks = axes.yaxis if axis == "y" else axes.xaxis
    if len(positive) and every.min() >= 0 and needs_log_scale(positive.min(), positive.max()):
        low, high = positive.min(), positive.max()
        margin = (high / low) ** 0.04
        axes.set(**{f"{axis}lim": (low / margin, high * margin)})
        axes.set(**{f"{axis}scale": "log"})
        ticks.set_major_locator(log_ticks(low, high))
        ticks.set_minor_locator(NullLocator())
    else:
        span, size = np.ptp(every), np.abs(every).max()
        margin = 0.05 * (span if span > FLAT * size else size or 1)
        axes.set(**{f"{axis}lim": (every.min() - margin, every.max() + margin)})
        ticks.set_major_locator(MaxNLocator(5))
    ticks.set_major_formatter("{x:g}")


def log_ticks(low: float, high: float) -> LogLocator:
    """Ticks for a log axis. A short one also gets them at 3, or it could have only one."""
    return LogLocator(subs=(1, 3), numticks=9) if high < 500 * low else LogLocator(numticks=7)


def count_along(axes: Axes, label: str, ticks: int = 6) -> None:
    """Label the x axis, and tick it at whole numbers such as 20k."""
    axes.set_xlabel(label)
    axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5], integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def legend_above(figure: Figure, axes: Axes, columns: int = 2) -> None:
    """Put the legend of these axes above the whole figure, in as many of `columns` as fit."""
    add_legend(figure, *axes.get_legend_handles_labels(), columns)


def picture(figure: Figure, name: str, caption: str) -> Picture:
    """Save the figure as a PNG and a PDF, for a page. A wide one is then rearranged for phones."""
    lay_out(figure)
    png, inches = _saved(figure, format="png"), figure.get_figwidth()
    pdf = _saved(figure, format="pdf", dpi=2 * DPI, metadata={"CreationDate": None})
    is_stacked = inches > 1.2 * NARROW and stack(figure, NARROW)
    return Picture(name, caption, png, pdf, inches, _for_phones(figure) if is_stacked else None)


def _saved(figure: Figure, **options: Any) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, **options)
    return file.getvalue()


def _for_phones(figure: Figure) -> bytes:
    """A finer PNG, with a palette, which makes it a third of the size."""
    figure.set_dpi(1.4 * DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    image, file = Image.frombytes("RGBA", size, pixels).convert("RGB"), io.BytesIO()
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    # Each colour is a mean of similar ones, which would leave the background a shade off white.
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or ()])
    image.save(file, "png")
    return file.getvalue()
