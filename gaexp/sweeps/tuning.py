"""Letting one of Hydra's sweepers, such as Optuna, choose the variants."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from gaexp.config import grid
from gaexp.config.composing import Composer
from gaexp.config.grid import Command
from gaexp.config.hydra_api import Hydra, Override, hydra_with, job_overrides, parse_override
from gaexp.errors import UserError
from gaexp.settings import UnknownKey
from gaexp.sweeps.jobs import Outcome
from gaexp.sweeps.launching import Origin, explaining_plugin_errors
from gaexp.sweeps.sweep import Sweep


def tune(hydra: Hydra, command: Command, corners: Sweep, config_dir: Path | None) -> list[Outcome]:
    """Run the sweeper's trials. `corners` holds the search space's corners, all checked."""
    # The sweeper gets only what it needs. It would take text such as ${usd} for an interpolation.
    groups = [each.line for each in command.fixed if each.is_group]
    lines = list(dict.fromkeys([*groups, *command.hydra_lines, f"tracking.sweep='{corners.name}'"]))
    swept = [_for_sweeper(hydra, command, groups, each) for each in command.swept]
    without_uri = [each for each in command.overrides if each.key != "tracking.uri"]
    # A trial may be refused, so the number of runs is not known beforehand.
    origin = replace(Origin.of(corners, config_dir), plan=replace(corners.plan, size=None))
    trial = _Trial(origin, replace(command, overrides=without_uri))
    # The sweep may hold runs of earlier commands. Only a resumed tuning counts them as its trials.
    resumes = corners.variants[0].config.resume
    older = [] if resumes else corners.store.sweep(corners.name, only_tags=True)
    older_ids = {run.id for run in older}
    with explaining_plugin_errors(hydra.compose(lines, for_sweep=True).hydra.sweep.dir):
        hydra.sweep(trial, lines + swept)
    runs = [run for run in corners.store.sweep(corners.name) if run.id not in older_ids]
    if not runs:
        raise UserError("Every trial was refused, for the reasons above. Change the search space.")
    return [Outcome.stored(run) for run in sorted(runs, key=lambda run: run.started)]


def _for_sweeper(hydra: Hydra, command: Command, groups: list[str], swept: Override) -> str:
    """The override as the sweeper gets it. Hydra needs ++ on a key that only some trials have."""
    if swept.is_group or swept.prefix:
        return swept.line
    if any(each.is_group for each in command.swept):
        return f"++{swept.line}"
    try:
        hydra.compose([*groups, f"{swept.key}=0"])
    except UnknownKey:
        return f"++{swept.line}"
    return swept.line


@dataclass(frozen=True)
class _Trial:
    """Trains the variant at the point that the sweeper has chosen, and gives its score."""

    origin: Origin
    command: Command

    def __call__(self, _: Any) -> float:
        chosen = {each.key: each for each in map(parse_override, job_overrides())}
        swept = (each for each in self.command.swept if each.key in chosen)
        point = [each.at(chosen[each.key].line.partition("=")[2]) for each in swept]
        try:
            with self.origin.entered(), hydra_with(self.origin.config_dir) as hydra:
                composed, applied, _ = grid.compose_point(Composer(hydra), self.command, point)
                folds = grid.in_folds(grid.variant_of(self.command, composed, applied))
                return median_error([run for each in folds for run in self.origin.train(each)])
        except UserError as error:
            print(f"This trial was refused: {error}")
            return math.inf


def median_error(outcomes: list[Outcome]) -> float:
    """The median validation error, or else training error. Test rows are never tuned on."""
    return median(_error(outcome.metrics) for outcome in outcomes)


def _error(metrics: dict[str, float]) -> float:
    """What a run was trained to lower: minus its reward, its chosen loss, or else its RMSE."""
    if "train_reward" in metrics:
        return -metrics["train_reward"]
    marks = (key.partition("ranked_by_")[2] for key in metrics)
    kind = next(filter(None, marks), "rmse")
    value = metrics.get(f"validation_{kind}", metrics.get(f"train_{kind}", math.nan))
    return math.inf if math.isnan(value) else 1 - value if kind == "auc" else value
