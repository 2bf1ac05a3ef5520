"""From a stored run back to the objective that it was trained on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gaexp.config.stored import has_same_data, stored_tree, stored_variant
from gaexp.errors import UserError
from gaexp.model_selection.auto import with_decay
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.objectives.table import TableObjective
from gaexp.tracking.models import model_of
from gaexp.training import Setup

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store


@dataclass(frozen=True, eq=False)
class Solution:
    """A stored run's weights, with the objective that they were trained on."""

    run: "StoredRun"
    objective: TableObjective
    weights: np.ndarray


def rebuild(store: "Store", run: "StoredRun", allow_code: bool = False) -> Solution:
    """Load a run's data again, which must be unchanged, and rebuild its objective."""
    variant = stored_variant(store, run, stored_tree(store, run, allow_code))
    if not has_same_data(variant, run):
        raise UserError(f"The data has changed since run {run.id} was trained. Restore it.")
    config, setup = variant.config, variant.config.setup(variant.problem)
    if not isinstance(setup, Setup):
        raise UserError(f"Run {run.id} has no table, and so no error surface. Name a table's run.")
    problem, model, metrics = setup.problem, model_of(store, run, allow_code), run.metrics
    # Release 0.1.0 stored no count. It always trained on the validation rows after choosing.
    usual = len((problem.merged() if setup.selects_model else problem).train)
    used_validation = metrics.get("train_rows", usual) > len(problem.train)
    floor = metrics.get("chosen_error_floor")
    objective = setup.objective.but(
        rows=(problem.merged() if used_validation else problem).train,
        network=model.network,
        scaling=model.scaling,
        loss=setup.objective.loss if floor is None else "relative",
        error_sizes=None if floor is None else ErrorSizes(model, floor),
        penalty=with_decay(config.penalty, metrics.get("chosen_decay", 0)),
        precision="float64",
    )
    return Solution(run, objective, model.weights)
