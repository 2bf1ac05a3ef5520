"""Letting one of Hydra's sweepers, such as Optuna, choose the variants."""

from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from gaexp.config import grid
from gaexp.config.composing import compose, hydra_with, with_implied
from gaexp.config.overrides import parse
from gaexp.errors import UserError
from gaexp.sweeps.jobs import Outcome
from gaexp.sweeps.launching import launcher_errors, run_variant, without_uri
from gaexp.sweeps.sweep import Sweep


def objective(outcomes: list[Outcome]) -> float:
    """The median validation error, or else training error. Test rows are never tuned on."""
    metrics = [outcome.metrics for outcome in outcomes]
    return median(
        each.get("validation_rmse", each.get("train_rmse", float("inf"))) for each in metrics
    )


def tune(
    hydra: Any, command: grid.Command, corners: Sweep, config_dir: Path | None
) -> list[Outcome]:
    """`corners` holds the search space's corners, all of which have been checked."""
    without_uri(corners.variants[0])
    sweep = corners.name
    lines = [
        each.input_line or "" for each in command.overrides if each.key_or_group != "tracking.uri"
    ]
    lines += ["tracking.uri=null", f"tracking.sweep='{sweep}'"]
    task = partial(
        _trial, command.varied, sweep, corners.folder, config_dir and config_dir.resolve()
    )
    with launcher_errors(compose(hydra, lines, RunMode.MULTIRUN)):
        hydra.multirun("config", task, lines)
    return [Outcome.stored(run) for run in corners.store.sweep(sweep)]


def _trial(
    varied: list[str], sweep: str, folder: Path, config_dir: Path | None, _: DictConfig
) -> float:
    lines = list(HydraConfig.get().overrides.task)
    overrides = parse(lines, sweeping=False, protect=False)
    point = [each for each in overrides if each.key_or_group in varied]
    try:
        with hydra_with(config_dir) as hydra:
            variant = grid.variant_of(compose(hydra, with_implied(hydra, lines)), overrides, point)
        return objective(run_variant(variant, sweep, folder, config_dir))
    except UserError as error:
        print(f"This trial was refused: {error}")
        return float("inf")
