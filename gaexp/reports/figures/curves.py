"""How runs progress: medians with their bands, and each seed."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from gaexp.reports.bands import AXES, Band, band
from gaexp.reports.comparisons import Run, Sample
from gaexp.reports.figures import style

SERIES_NAMES = {
    "best_fitness": "best fitness",
    "avg_fitness": "average fitness",
    "best_error": "error of the generation's best",
    "kept_error": "error of the best so far",
    "mean_error": "average error",
    "kept_normalised_error": "normalised error",
    "diversity": "diversity",
}
REWARD_NAMES = {
    "best_fitness": "best reward",
    "avg_fitness": "average reward",
    "kept_fitness": "reward of the best so far",
}
Colours = Mapping[str, int] | None  # each name's index in the style; by default its place


def series_name(sample: Sample, series: str) -> str:
    """The series in words. Where there are rewards, they are the fitness."""
    return (SERIES_NAMES | (REWARD_NAMES if sample.has_rewards else {}))[series]


def medians(samples: dict[str, Sample], series: Sequence[str], colours: Colours = None) -> Figure:
    """A row for each series: by generation, and by evaluations."""
    height = 0.5 + 1.9 * len(series) + 0.12 * len(samples)
    figure, grid = style.panels(len(series), 2, height, sharex="col", sharey="row")
    for row, name in zip(grid, series, strict=True):
        for axes, axis in zip(row, AXES, strict=True):
            draw_medians(axes, samples, name, axis, colours)
            axes.label_outer()
    style.legend_above(figure, grid[0, 0])
    explain_rise(figure, samples, series)
    return figure


def rise_note(samples: dict[str, Sample], series: Sequence[str]) -> str:
    """Why the error of the best so far rises, if it is among the series and it does."""
    errors = (run.series("kept_error") for sample in samples.values() for run in sample.runs)
    if "kept_error" in series and any((np.diff(each) > 0).any() for each in errors):
        return "The best so far has the least error plus penalty, so its error alone can rise."
    return ""


def marks_note(runs: Sequence[Run]) -> str:
    """Sentences for a caption, on the marks that these runs' curves have."""
    note = ""
    if any(run.structure_end for run in runs):
        note += (
            " A diamond marks where the search for a formula ends, and training begins. The two "
            "measure errors differently, so a curve can jump there."
        )
    if any(run.handover for run in runs):
        note += " A ring marks where a hybrid's GA hands over to gradients."
    return note


def explain_rise(figure: Figure, samples: dict[str, Sample], series: Sequence[str]) -> None:
    """Write `rise_note` under the figure, which may be shown without its caption."""
    if note := rise_note(samples, series):
        figure.supxlabel(note, fontsize=7)


def draw_medians(
    axes: Axes, samples: dict[str, Sample], series: str, axis: str, colours: Colours = None
) -> None:
    """Draw each variant's median of `series` along `axis`, in the band between its quartiles."""
    bands = [band(sample, series, axis) for sample in samples.values()]
    style.scale_to(axes, (edge for each in bands for edge in (each.low, each.high)))
    for index, ((name, sample), each) in enumerate(zip(samples.items(), bands, strict=True)):
        line = style.line_of(colours[name] if colours else index)
        axes.fill_between(each.x, each.low, each.high, color=line["color"], alpha=0.15, lw=0)
        axes.plot(each.x, each.median, label=style.fitted(name, 44), marker=_marker(each), **line)
        _mark_stages(axes, sample, each, axis, line["color"])
    style.count_along(axes, axis)
    axes.set_ylabel(series_name(sample, series))


def seeds(samples: dict[str, Sample], series: Sequence[str], colours: Colours = None) -> Figure:
    """A row for each variant, and a column for each series."""
    figure, grid = style.panels(len(samples), len(series), 0.4 + 1.45 * len(samples), sharey="col")
    variants, indices = (
        list(samples.values()),
        [colours[name] for name in samples] if colours else None,
    )
    for column, name in zip(grid.T, series, strict=True):
        draw_seeds(column, variants, name, indices)
        column[0].set_title(series_name(variants[0], name))
    for axes, name in zip(grid[:, 0], samples, strict=True):
        axes.set_ylabel(style.fitted(name, 22, 4), fontsize=7)
    for axes in grid[:-1].flat:
        axes.set_xlabel("")
    explain_rise(figure, samples, series)
    return figure


def in_pairs(samples: dict[str, Sample], series: str, one_scale: bool = True) -> Figure:
    """A titled panel for each variant, two to a row. Without `one_scale`, each row has its own."""
    rows = len(samples) // 2
    figure, grid = style.panels(rows, 2, 0.3 + 2.1 * rows, sharey=one_scale or "row")
    groups, remaining = grid.reshape(1, -1) if one_scale else grid, iter(samples.values())
    for group in groups:
        draw_seeds(group, [next(remaining) for _ in group], series)
    for axes, name in zip(grid.flat, samples, strict=True):
        axes.set_title(name)
    for axes in grid[:, 0]:
        axes.set_ylabel(SERIES_NAMES[series])
    return figure


def draw_seeds(
    panels: np.ndarray, samples: list[Sample], series: str, colours: Sequence[int] | None = None
) -> None:
    """Draw each variant's seeds and median in its own panel. The panels share their y axis."""
    bands = [band(sample, series, "generation") for sample in samples]
    # One wild first generation must not flatten all that follows.
    ends = [each.seeds[:, each.seeds.shape[1] // 10 :] for each in bands]
    style.scale_to(panels[0], [*ends, *(edge for b in bands for edge in (b.low, b.high))])
    for index, (axes, sample, each) in enumerate(zip(panels, samples, bands, strict=True)):
        colour = style.line_of(colours[index] if colours else index)["color"]
        lines = [np.column_stack([each.x, values]) for values in each.seeds]
        alpha = max(0.08, len(lines) ** -0.25)
        axes.add_collection(
            LineCollection(lines, color=colour, lw=0.5, alpha=alpha, rasterized=len(lines) > 50)
        )
        axes.plot(each.x, each.median, color="black", lw=1.1, marker=_marker(each))
        _mark_stages(axes, sample, each, "generation", "black")
        style.count_along(axes, "generation", 4)
        if np.isnan(each.median).all():
            axes.text(0.5, 0.5, "none", ha="center", transform=axes.transAxes)


def _marker(each: Band) -> str:
    """A band of one point makes no line, so it needs a marker."""
    return "o" if len(each.x) == 1 else ""


def _mark_stages(axes: Axes, sample: Sample, each: Band, axis: str, colour: str) -> None:
    """A diamond where the structure search ends, and a ring at a hybrid's handover."""
    ends = {
        "D": [(run, run.structure_end) for run in sample.runs if run.structure_end],
        "o": [(run, run.handover) for run in sample.runs if run.handover],
    }
    for marker, points in ends.items():
        if points:
            x = np.median([run.series(axis)[:end][-1] for run, end in points])
            y = each.median[max(0, np.searchsorted(each.x, x, side="right") - 1)]
            axes.plot(x, y, marker, color=colour, mfc="white", ms=6, zorder=5)
