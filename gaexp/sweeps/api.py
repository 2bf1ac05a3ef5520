"""Composing and running a config from Python, as the command line does."""

from pathlib import Path

from gaexp.config.grid import variants_for
from gaexp.sweeps.jobs import Outcome, list_jobs
from gaexp.sweeps.runner import Runner


def run(
    *overrides: str, multirun: bool = False, config_dir: str | Path | None = None
) -> list[Outcome]:
    """Train and track, as `gaexp OVERRIDE...` does. Gives one outcome per variant and seed.

    >>> (outcome,) = run("problem=xor", "trainer=hybrid")
    >>> outcome.metrics["train_accuracy"], outcome.result.series("best_fitness")
    """
    variants = variants_for(*overrides, multirun=multirun, config_dir=config_dir)
    runner = Runner(variants)
    jobs = list_jobs(variants, runner.reader)
    places = {(job.variant.label, job.seed): place for place, job in enumerate(jobs)}
    return sorted(runner.run(jobs), key=lambda outcome: places[outcome.variant, outcome.seed])
