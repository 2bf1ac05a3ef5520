"""Handing a sweep to one of Hydra's launchers: one Hydra job for each variant."""

import os
import secrets
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gaexp import plugins
from gaexp.config.grid import Command
from gaexp.config.hydra_api import Hydra
from gaexp.config.variant import Variant, checked
from gaexp.errors import UserError
from gaexp.sweeps.interrupts import Interrupted, passing_signals_on, stop_children
from gaexp.sweeps.jobs import Outcome
from gaexp.sweeps.sweep import Sweep, SweepPlan

REQUEUE_SECONDS = 1.0  # when Slurm preempts a job, its request to requeue may follow its SIGTERM


@dataclass(frozen=True)
class Origin:
    """What a Hydra job, which may be on another machine, knows of the command that started it."""

    sweep: str
    folder: Path
    plan: SweepPlan
    config_dir: Path | None
    command: str

    @classmethod
    def of(cls, sweep: Sweep, config_dir: Path | None) -> "Origin":
        """The origin of this sweep's jobs."""
        # Launchers write their jobs to disk, so a URI's credentials go by the environment.
        if uri := sweep.variants[0].config.tracking.uri:
            os.environ["MLFLOW_TRACKING_URI"] = uri
        config_dir = config_dir and config_dir.resolve()
        return cls(sweep.name, sweep.folder, sweep.plan, config_dir, sweep.command)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Work as the command would: in its folder, whatever hydra.job.chdir says."""
        with chdir(self.folder), plugins.importing_from(self.config_dir):
            yield

    def train(self, variant: Variant, requeued: bool = False) -> list[Outcome]:
        """Train all seeds of one variant, as part of the sweep."""
        try:
            with _saving_before_requeue():
                part = Sweep(checked([variant]), self.sweep, self.folder, self.plan, self.command)
                return part.train(requeued=requeued)
        except Interrupted as interrupt:  # exit, so the launcher starts no further job here
            os._exit(interrupt.exit_code)


@dataclass(frozen=True)
class _NumberedJob:
    """A Hydra job. The variants are already composed and checked, so it only gets a number."""

    origin: Origin
    variants: list[Variant]
    started: Path  # a folder with a file for each job that has been started

    def __call__(self, config: Any) -> list[Outcome]:
        mark = self.started / str(config.variant)
        requeued = mark.exists()
        self.started.mkdir(parents=True, exist_ok=True)
        mark.touch()
        with self.origin.entered():
            return self.origin.train(self.variants[config.variant], requeued)


def launch(hydra: Hydra, command: Command, sweep: Sweep, config_dir: Path | None) -> list[Outcome]:
    """Train the sweep through the launcher that the command names."""
    named = f"tracking.sweep='{sweep.name}'"
    config = hydra.compose([*command.hydra_lines, named], for_sweep=True)
    job = _NumberedJob(
        Origin.of(sweep, config_dir),
        [variant.for_another_process() for variant in sweep.variants],
        Path(config.hydra.sweep.dir, ".started", secrets.token_hex(8)).resolve(),
    )
    with explaining_plugin_errors(config.hydra.sweep.dir):
        returns = hydra.launch(
            config, job, [[named, f"+variant={n}"] for n in range(len(job.variants))]
        )
    outcomes = []
    for variant, returned in zip(sweep.variants, returns, strict=True):
        try:
            outcomes += returned.return_value
        except Exception as error:
            outcomes += sweep.failed(variant, str(error))
    return outcomes


@contextmanager
def explaining_plugin_errors(logs: str) -> Iterator[None]:
    """Turn any failure of Hydra's plugins into one message, and send their log to stderr."""
    try:
        with passing_signals_on(), redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        stop_children(signal.SIGTERM)  # idle workers would hold the terminal for minutes
        cause = " ".join(str(error).split())[:500]
        raise UserError(
            f"Hydra's plugin failed: {cause}. Its logs are in {logs}; resume=true completes the "
            "runs that are missing."
        ) from None


@contextmanager
def _saving_before_requeue() -> Iterator[None]:
    """Hold back submitit's requeue, which exits at once, until the open runs have been saved."""
    if "SUBMITIT_EXECUTOR" not in os.environ:
        yield
        return
    number = signal.Signals[f"SIG{os.environ.get('SUBMITIT_PREEMPT_SIGNAL', 'USR2')}"]
    before_training, is_asked = signal.getsignal(signal.SIGTERM), False

    def stop_training(_: int, frame: Any) -> None:
        nonlocal is_asked
        is_asked = True
        if signal.getsignal(signal.SIGTERM) == before_training:  # no run is open
            raise Interrupted(number, "")
        signal.raise_signal(signal.SIGTERM)

    requeue = signal.signal(number, stop_training)
    try:
        yield
    except Interrupted:
        signal.signal(number, requeue)
        if is_asked:
            signal.raise_signal(number)
        time.sleep(REQUEUE_SECONDS)
        raise
    finally:
        signal.signal(number, requeue)
