"""Handing a sweep to one of Hydra's launchers: one Hydra job for each variant."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from hydra.types import RunMode
from omegaconf import DictConfig

from gaexp.config.composing import compose, find_own_code_in, launcher_for
from gaexp.config.grid import Command
from gaexp.config.variant import Variant, checked
from gaexp.errors import UserError
from gaexp.sweeps.interrupts import Interrupted, passing_signals_on, stop_children
from gaexp.sweeps.jobs import Outcome
from gaexp.sweeps.sweep import Sweep


def launch(hydra: Any, command: Command, whole: Sweep, config_dir: Path | None) -> list[Outcome]:
    """The variants are already composed and checked, so Hydra only has to number them."""
    variants = [without_uri(variant) for variant in whole.variants]
    sweep = whole.name
    config = compose(hydra, [*command.steering, f"tracking.sweep='{sweep}'"], RunMode.MULTIRUN)
    task = partial(
        _numbered_job, variants, sweep, whole.folder, config_dir and config_dir.resolve()
    )
    lines = [[f"tracking.sweep='{sweep}'", f"+variant={number}"] for number in range(len(variants))]
    with launcher_errors(config):
        launcher = launcher_for(hydra, config, task)
        returns = launcher.launch(lines, initial_job_idx=0)
    outcomes = []
    for variant, returned in zip(whole.variants, returns, strict=True):
        try:
            outcomes += returned.return_value
        except Exception as error:
            outcomes += whole.failed(variant, str(error))
    return outcomes


def without_uri(variant: Variant) -> Variant:
    """Launchers write their jobs to disk, so a URI and its credentials go by the environment."""
    config = variant.config
    if config.tracking.uri:
        os.environ["MLFLOW_TRACKING_URI"] = config.tracking.uri
    public = config.but(tracking=config.tracking.but(uri=None))
    return Variant(variant.label, variant.varied, public, variant.tree, variant.choices)


def _numbered_job(
    variants: list[Variant], sweep: str, folder: Path, config_dir: Path | None, config: DictConfig
) -> list[Outcome]:
    return run_variant(variants[config.variant], sweep, folder, config_dir)


def run_variant(
    variant: Variant, sweep: str, folder: Path, config_dir: Path | None
) -> list[Outcome]:
    """The body of a Hydra job, which may be on another machine."""
    find_own_code_in(config_dir)
    part = Sweep(checked([variant]), sweep, folder)
    try:
        return part.train()
    except Interrupted as interrupt:  # or the launcher would start its next job here
        os._exit(interrupt.exit_code)


@contextmanager
def launcher_errors(config: DictConfig) -> Iterator[None]:
    """Plugins raise whatever they like, and log to standard output."""
    try:
        with passing_signals_on(), redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        stop_children(signal.SIGTERM)  # or idle ones would hold the terminal for minutes
        cause = " ".join(str(error).split())[:500]
        raise UserError(
            f"Hydra's plugin failed: {cause}. Its logs are in {config.hydra.sweep.dir}; "
            "resume=true completes the runs that are missing."
        ) from None
