"""The front of error against size in a run's summary."""

from collections.abc import Callable

import numpy as np

from gaexp.model_selection.front import Front
from gaexp.networks.model import Model
from gaexp.networks.wiring import size_metrics
from gaexp.objectives.metrics import errors, splits
from gaexp.problems.problem import Problem
from gaexp.reports.wording import metric_name, number

MOST_MEMBERS = 12


def front_lines(
    offered: Front, scores_of: Callable[[Model], dict[str, float]], list_command: str
) -> list[str]:
    """A table of the members, or of some that span the front, with these scores of each."""
    count, table = len(offered.candidates), {}
    spread = np.linspace(1, count, MOST_MEMBERS).round().astype(int).tolist()
    for pick in sorted({*spread, offered.chosen_number}):
        model = offered.candidates[pick - 1].model
        sizes = {"pick": pick, "weights": model.network.free_count} | size_metrics(model.network)
        table[pick] = sizes | scores_of(model)
    heading = [metric_name(key) for key in table[1]]
    lines = ["", "The front of error against size, with * at this run's model:"]
    lines.append("  " + "  ".join(heading))
    for pick, cells in table.items():
        texts = [f"{x:.1%}" if "accuracy" in key else number(x, 4) for key, x in cells.items()]
        mark = "* " if pick == offered.chosen_number else "  "
        lines.append(mark + "  ".join(map(str.rjust, texts, map(len, heading))))
    return [*lines, f"To list all {count} with their formulas:  {list_command}"]


def scores_without_test(problem: Problem, model: Model) -> dict[str, float]:
    """The errors to pick a member by. Picking by test errors would make them too good."""
    found: dict[str, float] = {}
    for name, rows in splits(problem).items():
        if name != "test":
            found |= errors(problem, name, rows, model.outputs(rows.x))
    kinds = "rmse", "accuracy"
    return {key: value for key, value in found.items() if key.partition("_")[2] in kinds}
