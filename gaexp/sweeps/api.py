"""Composing and running a config from Python, as the command line does."""

from pathlib import Path

from gaexp.config.grid import variants_for
from gaexp.plugins import importing_from
from gaexp.sweeps.jobs import Outcome
from gaexp.sweeps.sweep import Sweep
from gaexp.tracking.provenance import command_line


def run(
    *overrides: str, multirun: bool = False, config_dir: str | Path | None = None
) -> list[Outcome]:
    """Train and track, as `gaexp OVERRIDE...` does. Gives one outcome per variant and seed.

    >>> (outcome,) = run("problem=xor", "trainer=hybrid")
    >>> outcome.metrics["train_accuracy"], outcome.result.series("best_fitness")
    """
    variants = variants_for(*overrides, multirun=multirun, config_dir=config_dir)
    flags = ["-m"] * multirun + (["--config-dir", str(config_dir)] if config_dir else [])
    sweep = Sweep(variants, command=command_line([*flags, *overrides]))
    with importing_from(Path(config_dir) if config_dir else None):
        return sweep.as_latest(lambda: sweep.train(keep_results=True))
