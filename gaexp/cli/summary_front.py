"""The front of error against size in a run's summary."""

import numpy as np

from gaexp.model_selection.front import Front
from gaexp.networks.wiring import size_metrics
from gaexp.objectives.metrics import errors, splits
from gaexp.problems.problem import Problem
from gaexp.reports.wording import metric_name

MOST_MEMBERS = 12


def front_lines(problem: Problem, offered: Front) -> list[str]:
    """A table of the members. It has no test errors, as picking by those would spoil them."""
    count, kind = len(offered.candidates), "accuracy" if problem.classes else "rmse"
    spread = np.linspace(1, count, MOST_MEMBERS).round().astype(int).tolist()
    seen = {name: rows for name, rows in splits(problem).items() if name != "test"}
    table = []
    for number in sorted({*spread, offered.chosen_number}):
        model = offered.candidates[number - 1].model
        cells = {"pick": number, "weights": model.network.free_count} | size_metrics(model.network)
        for name, rows in seen.items():
            found = errors(problem, name, rows, model.outputs(rows.x))
            cells |= {key: found[key] for key in (f"{name}_rmse", f"{name}_{kind}")}
        table.append(cells)
    heading = [metric_name(key) for key in table[0]]
    lines = ["  " + "  ".join(heading)]
    for cells in table:
        mark = "* " if cells["pick"] == offered.chosen_number else "  "
        texts = (
            f"{each:.1%}" if "accuracy" in key else f"{each:.4g}" for key, each in cells.items()
        )
        lines.append(mark + "  ".join(map(str.rjust, texts, map(len, heading))))
    return lines
