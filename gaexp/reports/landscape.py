"""The training error along a line between two solutions, and over one or two weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaexp.engine.scoring import ERROR, OBJECTIVE
from gaexp.errors import UserError, suggest
from gaexp.objectives.penalties import NoPenalty
from gaexp.objectives.table import TableObjective
from gaexp.reports.rebuilding import Solution
from gaexp.tables.writing import csv_of

BEYOND = 0.25  # how far the line goes on past each solution, as a share of their distance
LOSS_NAMES = {
    "squared": "sum of squared errors",
    "error_rate": "wrong rows",
    "auc": "rows × (1 − AUC)",
    "worst": "worst error",
}
WEIGHTS_AT_ONCE = 2_000_000
POINTS = 601  # along a line, by default
FEWEST_PER_SIDE, MOST_PER_SIDE = 31, 121  # of a grid, by default
MOST_WORK = 4e9  # points × rows × weights of a grid by default, which takes a few seconds


@dataclass(frozen=True, eq=False)
class Surface:
    """The error at each point of a line or a grid of weights."""

    axes: dict[str, np.ndarray]  # one or two, by name
    heights: dict[str, np.ndarray]  # the error and, if there is a penalty, their sum
    marks: dict[str, tuple[int, ...]]  # where the solutions lie, as indices

    def csv(self) -> bytes:
        """A row for each point."""
        columns = [*np.meshgrid(*self.axes.values(), indexing="ij"), *self.heights.values()]
        rows = np.column_stack([each.ravel() for each in columns]).tolist()
        return csv_of([*self.axes, *self.heights], rows)


def line(ends: dict[str, Solution], points: int, penalty: Any = None) -> Surface:
    """The error on the line through two solutions, by default with the penalty of either."""
    a, b = ends.values()
    _check_alike(a, b)
    objective = (a if b.objective.penalty.kind == "none" else b).objective
    steps = max(1, round((points - 1) / (1 + 2 * BEYOND)))
    extra = round(BEYOND * steps)
    # Whole steps, so that both solutions are met exactly: a minimum may be narrower than a step.
    shares = np.arange(-extra, steps + extra + 1) / steps
    basis = np.array([a.weights, b.weights])
    heights = _heights(objective, penalty, np.column_stack([1 - shares, shares]), basis)
    marks: dict[str, tuple[int, ...]] = dict(zip(ends, [(extra,), (extra + steps,)], strict=True))
    return Surface({"position on the line": shares}, heights, marks)


def around(
    solution: Solution, names: list[str], points: int, span: float, penalty: Any = None
) -> Surface:
    """The error as the named weights move by up to `span` of their ranges."""
    objective, weights, half = solution.objective, solution.weights, points // 2
    known = objective.network.weight_names()
    chosen = [_index_of(name, known) for name in names] or _steepest(solution, span)
    if len(set(chosen)) < len(chosen) or len(chosen) > 2:
        raise UserError("A slice runs over one weight, or two different ones. Shorten --weights.")
    offsets = [
        np.arange(-half, half + 1) / half * span * objective.network.ranges[i] for i in chosen
    ]
    grid = [each.ravel() for each in np.meshgrid(*offsets, indexing="ij")]
    basis = np.array([weights, *(np.arange(len(weights)) == i for i in chosen)])
    heights = _heights(objective, penalty, np.column_stack([np.ones_like(grid[0]), *grid]), basis)
    return Surface(
        {known[i]: weights[i] + each for i, each in zip(chosen, offsets, strict=True)},
        {name: each.reshape([2 * half + 1] * len(chosen)) for name, each in heights.items()},
        {f"run {solution.run.id[:8]}": (half,) * len(chosen)},
    )


def side(solution: Solution) -> int:
    """The default number of points along each side of a grid, which is less on a large job."""
    affordable = MOST_WORK / (len(solution.objective.rows) * len(solution.weights))
    return int(np.clip(np.sqrt(affordable), FEWEST_PER_SIDE, MOST_PER_SIDE))


def _heights(
    objective: TableObjective, penalty: Any, mix: np.ndarray, basis: np.ndarray
) -> dict[str, np.ndarray]:
    """The errors of the weights in each row of mix @ basis, which may be too large to hold."""
    objective = objective.but(penalty=penalty or objective.penalty)
    blocks = np.array_split(mix, 1 + len(mix) * basis.shape[1] // WEIGHTS_AT_ONCE)
    scores = np.hstack([objective.scores(block @ basis) for block in blocks])
    kind = objective.loss if isinstance(objective.loss, str) else "own"
    loss = LOSS_NAMES.get(kind, f"{kind} loss")
    heights = {loss.replace("_", "-"): scores[ERROR]}
    if objective.penalty.kind != "none" and getattr(objective.penalty, "strength", None) != 0:
        heights[f"with the {objective.penalty.kind.replace('_', ' ')} penalty"] = scores[OBJECTIVE]
    return heights


def _steepest(solution: Solution, span: float) -> list[int]:
    """The two weights that raise the error most when they move by the span."""
    objective, weights = solution.objective.but(penalty=NoPenalty()), solution.weights
    errors = [
        objective.scores(weights + np.outer([-step, step], np.arange(len(weights)) == i))[OBJECTIVE]
        for i, step in enumerate(span * objective.network.ranges)
    ]
    return sorted(np.argsort(np.min(errors, axis=1))[-2:].tolist())


def _index_of(name: str, known: list[str]) -> int:
    if name in known:
        return known.index(name)
    if name.isdecimal() and 1 <= int(name) <= len(known):
        return int(name) - 1
    raise UserError(
        f"There is no weight '{name}'. Give a number from 1 to {len(known)}, or a name. "
        f"{suggest(name, known)}"
    )


def _check_alike(a: Solution, b: Solution) -> None:
    def wiring(objective: TableObjective) -> list[tuple]:
        return [
            (layer.kind, layer.terms, layer.activation, layer.weights.tobytes())
            for layer in objective.network.layers
        ]

    differs = {
        "data": a.run.tags["data_digest"] != b.run.tags["data_digest"],
        "networks": wiring(a.objective) != wiring(b.objective),
        "scaling": a.objective.scaling != b.objective.scaling,
        "losses": a.objective.loss != b.objective.loss,
    }
    if what := next((name for name, found in differs.items() if found), None):
        raise UserError(
            f"Runs {a.run.id} and {b.run.id} have different {what}, so no line joins them. "
            "Choose two runs of one network on one problem."
        )
    if np.array_equal(a.weights, b.weights):
        raise UserError("Both runs have the same weights. Choose two that differ, or give one.")
