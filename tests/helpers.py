"""Ways to drive gaexp as users do."""

import subprocess
import sys
from pathlib import Path

from forking import forked_python

from gaexp.config.grid import variants_for
from gaexp.tracking.location import Location

COMMAND = [sys.executable, "-m", "gaexp"]
# A run that goes on for several seconds after it has logged its first points.
LONG = "problem=cmos", "population=200", "generations=4000"


def cli(*arguments, code=0, cwd=None, fresh=False, **options):
    """Run the real command. Whatever happens, there must be no traceback.

    Its process is forked with the imports done, unless it must be `fresh`, or has an environment
    or limits of its own.
    """
    is_fresh = fresh or options.keys() - {"input", "stdin"}
    command = COMMAND if is_fresh else [*forked_python(), *COMMAND[1:]]
    done = subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        timeout=300,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def client(folder="."):
    from mlflow import MlflowClient

    return MlflowClient(Location.sqlite(Path(folder, "runs/mlflow.db")).uri)


def stored_runs(store):
    """All runs, by name."""
    runs = store.search_runs([each.experiment_id for each in store.search_experiments()])
    return sorted(runs, key=lambda run: run.info.run_name)


def series(store, run, key):
    return sorted(
        (point.step, point.value) for point in store.get_metric_history(run.info.run_id, key)
    )


def plan(*overrides, **options):
    (variant,) = variants_for(*overrides, **options)
    return variant.setup()


def trained(*overrides, seed=0, **options):
    """A Result, without MLflow."""
    return plan(*overrides, **options).train(seed)
