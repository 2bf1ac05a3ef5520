"""Kill a sweep at random moments, resume it each time, and compare it with an undisturbed one.

python tests/kill_and_resume.py [KILLS [SEED]]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

from helpers import COMMAND, cli, client, series, stored_runs

SWEEP = (
    "-m",
    "problem=cmos",
    "trainer=ga,hybrid",
    "population=20,300",
    "generations=4500",
    "repeats=2",
)


def contents(folder):
    """Everything about the runs that must not depend on interruptions."""
    store = client(folder)
    return [
        (
            run.info.run_name,
            run.info.status,
            {key: value for key, value in run.data.metrics.items() if key != "train_seconds"},
            [series(store, run, key) for key in ("best_fitness", "avg_fitness", "train_sse")],
            [
                Path(store.download_artifacts(run.info.run_id, name)).read_bytes()
                for name in ("model.json", "history.json")
            ],
        )
        for run in stored_runs(store)
    ]


def check(root, kills, seed, sweep=SWEEP):
    """Each kill gets an empty folder, so the creation of the store is among the moments."""
    (root / "calm").mkdir()
    began = time.monotonic()
    cli(*sweep, cwd=root / "calm", fresh=True)
    seconds, expected, rng = time.monotonic() - began, contents(root / "calm"), random.Random(seed)
    for kill in range(kills):
        folder, moment = root / str(kill), seconds * (kill + rng.random()) / kills
        folder.mkdir()
        with suppress(subprocess.TimeoutExpired):  # which sends SIGKILL
            subprocess.run(
                [*COMMAND, *sweep], cwd=folder, timeout=moment, capture_output=True, check=True
            )
        cli(*sweep, "resume=true", cwd=folder)
        assert contents(folder) == expected, f"differs after a kill at {moment:.2f} s"
        assert len({run.data.tags["sweep"] for run in stored_runs(client(folder))}) == 1
        print(f"killed at {moment:.2f} of {seconds:.2f} s: identical", flush=True)


if __name__ == "__main__":
    numbers = [int(each) for each in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch), *numbers, *(20, 0)[len(numbers) :])
