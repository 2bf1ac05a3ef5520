"""Figures that compare methods across problems."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from gaexp.reports.attainment import shares_reached
from gaexp.reports.figures import curves, finals, style
from gaexp.reports.figures.layout import add_legend
from gaexp.reports.findings import Findings
from gaexp.reports.overall import MeanRanks

COLUMNS = 3
DEPTH = 1e-7  # the least error that a panel shows, as a share of its largest
TOP = -2.7  # of the critical-difference diagram, in rows below its axis


def critical_difference(ranking: MeanRanks, colours: Mapping[str, int], most: int) -> Figure:
    """Demšar's diagram: the mean ranks on one axis, and a bar across methods that do not differ."""
    methods, means, worst = ranking.methods[:most], ranking.means, len(ranking.methods)
    bars, on_left = list(cliques(ranking, methods)), (len(methods) + 1) // 2
    first_name = 1 + 0.45 * len(bars)
    bottom = first_name + on_left - 0.5
    figure, grid = style.panels(height=0.2 + 0.22 * (bottom - TOP), width=1.4 * style.NARROW)
    axes, margin = grid[0, 0], 0.04 * (worst - 1)
    for place, name in enumerate(methods):
        is_left = place < on_left
        edge, row = (1 - margin, place) if is_left else (worst + margin, len(methods) - 1 - place)
        y, colour = first_name + row, style.line_of(colours[name])["color"]
        axes.plot([means[name], means[name], edge], [0, y, y], color=colour, clip_on=False)
        axes.annotate(
            f"{style.fitted(name, 24, 1)} ({means[name]:.2f})",
            (edge, y),
            (-3 if is_left else 3, 0),
            textcoords="offset points",
            annotation_clip=False,
            ha="right" if is_left else "left",
            va="center",
        )
    for row, ends in enumerate(bars, 1):
        span = [means[ends[0]] - margin / 4, means[ends[1]] + margin / 4]
        axes.plot(span, [0.45 * row] * 2, color="black", lw=3, clip_on=False)
    # On very few problems the critical difference is longer than the axis.
    reach = min(1 + ranking.critical_difference, worst)
    axes.plot([1, reach], [-1.6] * 2, "k|-", ms=6, clip_on=False)
    label = f"critical difference {ranking.critical_difference:.2f}"
    axes.text(1, -1.9, label, va="bottom")
    axes.set(xlim=(1, worst), ylim=(bottom, TOP), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, position=("data", 0))
    axes.grid(False)
    return figure


def cliques(ranking: MeanRanks, methods: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The first and last method of each longest stretch in which no two differ."""
    covered = 0
    for first, name in enumerate(methods):
        last = max(n for n, other in enumerate(methods) if not ranking.differ(name, other))
        if last > max(first, covered):
            covered = last
            yield name, methods[last]


def targets_reached(ranking: MeanRanks, colours: Mapping[str, int], most: int) -> Figure:
    """The share of targets that each method has reached, against evaluations."""
    figure, grid = style.panels(height=3.6)
    axes, (budgets, shares) = grid[0, 0], shares_reached(ranking)
    for name, share in zip(ranking.methods[:most], shares, strict=False):
        line = style.line_of(colours[name])
        axes.step(budgets, share, where="post", label=style.fitted(name, 44), **line)
    axes.set(xscale="log", xlabel="evaluations", ylabel="targets reached", ylim=(0, 1.02))
    axes.xaxis.set_major_locator(style.log_ticks(budgets[0], budgets[-1]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    style.legend_above(figure, axes, 5)
    return figure


def progress(problems: Sequence[Findings], colours: Mapping[str, int]) -> Figure:
    """A panel for each problem, with the median progress of the methods that `colours` has."""
    figure, panels = _panels(problems, 1.8)
    lines: dict[str, Artist] = {}
    for axes, problem in zip(panels, problems, strict=True):
        samples = {each.label: each for each in problem.ranking.variants if each.label in colours}
        if samples:
            series = "kept_fitness" if problem.ranking.variants[0].has_rewards else "kept_error"
            curves.draw_medians(axes, samples, series, "evaluations", colours)
            style.count_along(axes, "evaluations", 4)
            axes.set_ylabel("reward" if series == "kept_fitness" else "error")
            if axes.get_yscale() == "log":  # one exact fit must not flatten all the other curves
                low, high = axes.get_ylim()
                axes.set_ylim(max(low, high * DEPTH), high)
        handles, labels = axes.get_legend_handles_labels()
        lines |= dict(zip(labels, handles, strict=True))
    add_legend(figure, list(lines.values()), list(lines), 5)
    return figure


def spreads(problems: Sequence[Findings], colours: Mapping[str, int]) -> Figure:
    """A panel for each problem, with the final values of the methods that `colours` has."""
    figure, panels = _panels(problems, 0.7 + 0.15 * len(colours))
    for axes, problem in zip(panels, problems, strict=True):
        if standings := [
            each for each in problem.ranking.standings if each.scores.label in colours
        ]:
            finals.draw_standings(axes, standings, problem.ranking.metric, colours)
            axes.set_yticklabels([style.fitted(each.scores.label, 16, 1) for each in standings])
            is_linear = axes.get_xscale() == "linear"
            axes.xaxis.set_major_locator(MaxNLocator(2) if is_linear else LogLocator(numticks=3))
    return figure


def _panels(problems: Sequence[Findings], height: float) -> tuple[Figure, np.ndarray]:
    rows = ceil(len(problems) / COLUMNS)
    figure, grid = style.panels(rows, COLUMNS, 0.4 + height * rows)
    panels, spare = np.split(grid.ravel(), [len(problems)])
    for axes in spare:
        axes.remove()
    for axes, problem in zip(panels, problems, strict=True):
        axes.set_title(style.fitted(problem.comparison.title, 30))
    return figure, panels
