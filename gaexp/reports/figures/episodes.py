"""One episode of a policy: what it saw, did and earned, and for a built-in task how it moved."""

from collections.abc import Callable
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gaexp.networks.model import Model
from gaexp.reports.appearance import COLOURS
from gaexp.reports.figures import style
from gaexp.tasks.task import Episode

MOMENTS = 8
MOST_LINES = 8

Rods = list[tuple[complex, complex]]  # each rod's pivot and tip, as x + iy


def _on_cart(*poles: tuple[float, float]) -> Rods:
    """Poles of these lengths and angles on a cart."""
    return [(-0.2, 0.2), *((0, length * 1j * np.exp(-1j * angle)) for length, angle in poles)]


def _acrobot(seen: np.ndarray) -> Rods:
    upper = -1j * complex(*seen[:2])
    return [(0, upper), (upper, upper + upper * complex(*seen[2:4]))]


# From an observation to the rods that show it.
POSES: dict[str, Callable[[np.ndarray], Rods]] = {
    "cartpole": lambda seen: _on_cart((1, seen[2])),
    "pendulum": lambda seen: [(0, 1j * complex(*seen[:2]))],
    "acrobot": _acrobot,
    "double_pole": lambda seen: _on_cart((1, seen[2]), (0.1, seen[4])),
}


def episode_figure(episode: Episode, model: Model, task: str) -> Figure:
    """A panel each for the observations, the actions and the total reward, under a few poses."""
    rows = 3 + (task in POSES)
    figure, grid = style.panels(rows, 1, 0.5 + 1.2 * rows)
    *poses, seen, done, earned = grid[:, 0]
    for axes in poses:
        _draw_poses(axes, episode.observations, POSES[task])
    _draw_lines(seen, episode.observations, [each.name for each in model.inputs], "observation")
    _draw_lines(done, episode.actions, [each.name for each in model.targets], "action")
    if model.classes:
        every = ceil(len(model.classes) / 5)
        done.set_yticks(range(0, len(model.classes), every), model.classes[::every])
    _draw_lines(earned, episode.rewards.cumsum()[:, None], [], "total reward")
    style.count_along(earned, "step")
    style.legend_above(figure, seen, columns=4)
    return figure


def _draw_lines(axes: Axes, values: np.ndarray, names: list[str], label: str) -> None:
    for index, line in enumerate(values.T[:MOST_LINES]):
        name = style.fitted(names[index], 24, 1) if names else None
        look = style.line_of(index) if label == "observation" else {"color": str(index / 10)}
        axes.plot(line, label=name, lw=0.8, marker="o" * (len(line) == 1), **look)
    axes.set_ylabel(label)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], integer=True))


def _draw_poses(axes: Axes, observations: np.ndarray, pose: Callable[[np.ndarray], Rods]) -> None:
    """The moments are closer together at the start, where most happens."""
    steps = np.unique((np.linspace(0, 1, MOMENTS) ** 1.5 * (len(observations) - 1)).astype(int))
    poses = [np.array(pose(observations[step]), complex) for step in steps]
    gap = max(1.0, 2.2 * max(np.abs(each.real).max() for each in poses))
    for place, rods in enumerate(poses):
        for index, rod in enumerate(rods + place * gap):
            colour = COLOURS[index]
            axes.plot(rod.real, rod.imag, "-o", color=colour, lw=2, ms=3, markevery=[0])
    axes.set_xticks(gap * np.arange(len(steps)), [f"{step}" for step in steps])
    axes.set(xlabel="step", yticks=[], ylabel="pose")
    axes.set_aspect("equal", adjustable="datalim")
    axes.spines["left"].set_visible(False)
    axes.grid(False)
