"""How much a model relies on each input, measured by shuffling that input among the rows."""

import numpy as np

from gaexp.networks.model import Model
from gaexp.networks.scaling import wanted_outputs
from gaexp.objectives.losses import without_excess
from gaexp.problems.problem import Rows

MOST_ROWS, FEWEST_ROWS = 2000, 100
MOST_CELLS = 2e7  # over all shuffles, so that a wide table is measured on fewer rows
MOST_PRODUCTS = 5e8  # of a weight and a value. It does the same for a large network


def importances(
    model: Model, rows: Rows, columns: list[int] | None = None, most_cells: float = MOST_CELLS
) -> dict[str, float]:
    """Each input's share of the squared error that shuffling adds. All are 0 for a constant.

    With `columns`, only those inputs are shuffled, and the others get 0.
    """
    used, rng = columns or model.used_columns, np.random.default_rng(0)
    by_width = most_cells / (len(model.inputs) * len(used) + 1)
    by_weights = MOST_PRODUCTS / (model.network.table.size * (len(used) + 2))
    count = int(np.clip(min(by_width, by_weights), FEWEST_ROWS, MOST_ROWS))
    rows = rows[np.resize(rng.permutation(len(rows)), count)]  # a few rows are shuffled many times
    wanted, x = wanted_outputs(model.targets, rows.y), rows.x.copy()
    if not model.classes:  # a few outliers would drown the effect of every input
        misses = np.nan_to_num(wanted - model.outputs(x))
        wanted = wanted - (misses - without_excess(misses))
    low, high = np.array([output.seen for output in model.scaling.outputs]).T
    span = np.where(high > low, high - low, 1)

    def losses() -> np.ndarray:
        """Shuffled rows can lie at a pole, so outputs are clipped near the targets' range."""
        outputs = model.outputs(x).clip(low - span, high + span)
        return (((outputs - wanted) / span) ** 2).sum(axis=1)

    before, gains, order = losses(), np.zeros(len(model.inputs)), rng.permutation(count)
    for column in used:
        x[:, column] = rows.x[order, column]
        gains[column] = max(0, np.average(np.nan_to_num(losses() - before), weights=rows.weights))
        x[:, column] = rows.x[:, column]
    shares = (gains / (gains.sum() or 1)).tolist()
    return {column.name: share for column, share in zip(model.inputs, shares, strict=True)}
