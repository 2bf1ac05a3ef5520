"""Where runs end: the spread of a metric, and its medians over two keys."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from gaexp.reports.appearance import COLOURS, needs_log_scale
from gaexp.reports.comparisons import Sample
from gaexp.reports.figures import style
from gaexp.reports.ranking import Ranking, Standing
from gaexp.reports.scores import sign_of
from gaexp.reports.wording import metric_name, number

MOST_TICKS = 12  # along a side of a heat map of the usual size; with more, cells carry no numbers
UNUSED = "not set"  # the level of a key for the variants that it does not apply to


def spread(standings: Sequence[Standing], metric: str, colours: Mapping[str, int]) -> Figure:
    """A row for each variant, with a dot for the final metric of each seed, or of each fold."""
    figure, grid = style.panels(height=0.9 + 0.32 * len(standings))
    draw_standings(grid[0, 0], standings, metric, colours)
    return figure


def draw_spread(axes: Axes, samples: dict[str, Sample], metric: str) -> None:
    """A dot for each seed, under the median and its interval, for variants in a given order."""
    standings = [
        Standing(place, replace(each, label=name), each.measured(metric).values(metric), ())
        for place, (name, each) in enumerate(samples.items(), 1)
    ]
    draw_standings(axes, standings, metric, {name: row for row, name in enumerate(samples)})


def draw_standings(
    axes: Axes, standings: Sequence[Standing], metric: str, colours: Mapping[str, int]
) -> None:
    """A dot for each value, under their average and its interval."""
    names = [each.scores.label for each in standings]
    style.scale_to(axes, (np.r_[each.values, each.interval] for each in standings), "x")
    left, right = axes.get_xlim()
    jitter = np.random.default_rng(0)
    for row, each in enumerate(standings):
        values = each.values
        heights = row + jitter.uniform(-0.25, 0.25, len(values)) * (len(values) > 1)
        dots = style.dots_of(colours[names[row]])
        axes.plot(values.clip(left, right), heights, alpha=0.6, mew=0, clip_on=False, **dots)
        axes.plot(np.clip(each.interval, left, right), [row, row], color="black")
        axes.plot(np.clip(each.average, left, right), row, "k|", ms=13, mew=1.8)
        if count := np.isinf(values).sum():  # they are drawn at the edge
            note = f"{count} off the scale"
            axes.annotate(note, (1.02, row), xycoords=("axes fraction", "data"), va="center")
    axes.set_yticks(range(len(names)), [style.fitted(name, 44) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=metric_name(metric))
    axes.grid(False, axis="y")


def histograms(samples: dict[str, Sample], metric: str) -> Figure:
    """A panel for each variant, with the same logarithmic bins."""
    figure, grid = style.panels(len(samples), 1, 0.5 + 1.05 * len(samples), sharex=True)
    values = [sample.values(metric) for sample in samples.values()]
    every = np.concatenate(values)
    low, high = every.min(), np.quantile(every, 0.95, method="lower")
    for index, (axes, name) in enumerate(zip(grid[:, 0], samples, strict=True)):
        bins = np.geomspace(low / 1.1, high * 1.1, 50)
        axes.hist(values[index].clip(max=high), bins, color=COLOURS[index], rwidth=0.9)
        axes.set(title=name, ylabel="runs")
        axes.locator_params("y", integer=True, nbins=3)
    style.scale_to(axes, [np.array([low / 1.1, high * 1.1])], "x")
    axes.set_xlabel(f"{metric_name(metric)}; the last bin also holds all that are worse")
    return figure


def heat_map(ranking: Ranking[Sample]) -> Figure | None:
    """The medians over two keys. None unless two vary, and between them name every variant."""
    samples = ranking.variants
    varied = {each: {key: each.params.get(key, "") for key in each.varied} for each in samples}
    levels = {
        key: sorted({values.get(key, UNUSED) for values in varied.values()}, key=_naturally)
        for each in sorted(samples, key=lambda each: -len(each.varied))
        for key in each.varied
    }
    levels = {key: values for key, values in levels.items() if len(values) > 1}
    cells = [tuple(varied[each].get(key, UNUSED) for key in levels) for each in samples]
    if len(levels) != 2 or len(set(cells)) < len(samples):
        return None
    (down, rows), (across, columns) = levels.items()
    medians = np.full((len(rows), len(columns)), np.nan)
    for (row, column), standing in zip(cells, ranking.standings, strict=True):
        medians[rows.index(row), columns.index(column)] = standing.average
    shown = np.ma.masked_where(~(np.abs(medians) < style.LARGEST), medians)
    if not shown.count():
        return None
    width = min(style.WIDTH, 3.2 + 0.55 * len(columns))
    figure, grid = style.panels(height=min(5.5, 1.7 + 0.35 * len(rows)), width=width)
    axes, is_log = grid[0, 0], needs_log_scale(shown.min(), shown.max())
    colours = style.COLOUR_MAP + ("_r" if sign_of(ranking.metric) > 0 else "")
    image = axes.imshow(shown, colours, LogNorm() if is_log else Normalize(), aspect="auto")
    label = f"{ranking.average} {metric_name(ranking.metric)}"
    bar = figure.colorbar(image, label=label, format="{x:g}")
    bar.ax.yaxis.set_minor_locator(NullLocator())
    label_cells(axes, rows, columns)
    axes.set(xlabel=across, ylabel=down)
    if max(medians.shape) <= MOST_TICKS:
        write_cells(axes, medians)
    return figure


def label_cells(axes: Axes, rows: list[str], columns: list[str], most: int = MOST_TICKS) -> None:
    """Name the rows and columns of the axes' image, skipping some if there are over `most`."""
    for ticks, names in ((axes.yaxis, rows), (axes.xaxis, columns)):
        step = ceil(len(names) / most)
        lines = 1 if len(names[::step]) > MOST_TICKS else 2
        labels = [style.fitted(name, 18, lines) for name in names[::step]]
        ticks.set_ticks(range(0, len(names), step), labels)
    if len(axes.get_xticks()) > MOST_TICKS:
        axes.tick_params("x", labelrotation=90)
    elif len(columns) * max(map(len, columns)) > 24:
        for label in axes.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")
    axes.grid(False)


def write_cells(axes: Axes, values: np.ndarray) -> None:
    """Each cell's number, in whichever of black and white shows on the axes' image."""
    image = axes.images[0]
    colours = image.to_rgba(np.ma.asarray(image.get_array()))
    for row, column in np.argwhere(~np.isnan(values)):
        *rgb, opacity = colours[row, column]
        ink = "white" if opacity and np.dot(rgb, [0.3, 0.6, 0.1]) < 0.5 else "black"
        size = 8 if values.shape[1] < 7 else 6
        text = number(values[row, column])
        axes.text(column, row, text, color=ink, size=size, ha="center", va="center")


def _naturally(text: str) -> tuple[float, str]:
    """Numbers, and lists of one number, go by their value."""
    try:
        return float(text.strip("[]")), text
    except ValueError:
        return np.inf, text
