"""Composing and running a config from Python, as the command line does."""

from pathlib import Path

from gaexp.errors import UserError
from gaexp.experiments import grid
from gaexp.experiments.composing import hydra_with
from gaexp.experiments.jobs import Outcome, list_jobs
from gaexp.experiments.runner import Runner
from gaexp.experiments.studies import Study, prepare


def studies_for(
    *overrides: str, multirun: bool = False, config_dir: str | Path | None = None
) -> list[Study]:
    with hydra_with(Path(config_dir) if config_dir else None) as hydra:
        command = grid.read_command(hydra, list(overrides), multirun)
        if command.launcher or command.sweeper:
            raise UserError("Hydra's launchers and sweepers run from the command line only.")
        return prepare(grid.variants(hydra, command))


def run(
    *overrides: str, multirun: bool = False, config_dir: str | Path | None = None
) -> list[Outcome]:
    """Train and track, as `gaexp OVERRIDE...` does. Gives one outcome per variant and seed.

    >>> (outcome,) = run("problem=xor", "trainer=hybrid")
    >>> outcome.metrics["train_accuracy"], outcome.result.series("best_fitness")
    """
    studies = studies_for(*overrides, multirun=multirun, config_dir=config_dir)
    runner = Runner(studies)
    jobs = list_jobs(studies, runner.reader)
    places = {(job.study.variant.label, job.seed): place for place, job in enumerate(jobs)}
    return sorted(runner.run(jobs), key=lambda outcome: places[outcome.variant, outcome.seed])
