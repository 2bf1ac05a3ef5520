"""From a stored run back to the objective that it was trained on."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml

from gaexp import files
from gaexp.config import schema
from gaexp.errors import UserError
from gaexp.model_selection.auto import with_decay
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.objectives.table import TableObjective
from gaexp.problems import catalogue
from gaexp.tracking import artifacts
from gaexp.tracking.models import model_of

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
    config = _config(store, run, allow_code)
    model = model_of(store, run, allow_code)
    cure = "Go to the folder that it was trained in, with its data as it was."
    try:
        problem = catalogue.load(config.problem)
    except UserError as error:
        raise UserError(f"Cannot load the data of run {run.id}. {error} {cure}") from None
    if not problem.digest().startswith(run.tags["data_digest"]):
        raise UserError(f"The data has changed since run {run.id} was trained. {cure}")
    setup, metrics = config.setup(problem), run.metrics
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


def _config(store: "Store", run: "StoredRun", allow_code: bool) -> schema.Config:
    source = f"The config of run {run.id}"
    with files.opening("config", source):
        try:
            tree = dict(_unescaped(yaml.safe_load(store.artifact(run, artifacts.CONFIG))))
        except yaml.YAMLError as error:
            raise ValueError(error) from error
    if (code := _code_in(tree)) and not allow_code:
        raise UserError(
            f"{source} names '{code}', and importing it would run that code. If you trust it, "
            "add --allow-code."
        )
    return schema.validate(tree, [])


def _unescaped(value: Any) -> Any:
    """Undoes overrides.escaped. OmegaConf would too, but would also run any resolver it found."""
    if isinstance(value, str):
        return re.sub(r"(\\*)\1\\\$\{", r"\1${", value)
    if isinstance(value, dict):
        return dict(zip(value, _unescaped(list(value.values())), strict=True))
    return list(map(_unescaped, value)) if isinstance(value, list) else value


def _code_in(value: Any) -> Any:
    if isinstance(value, dict):
        return value.get("_target_") or _code_in(list(value.values()))
    return next(filter(None, map(_code_in, value)), None) if isinstance(value, list) else None
