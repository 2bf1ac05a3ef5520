"""Whole commands, from start to exit, beside plain scripts and at ten times the size."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import ours
from peers import numpy_cmos
from timing import best_of, heading, row, with_native_blas

MAIN_JOB = "-m gaexp problem=cmos penalty=adjacent"
SWEEP = f"{MAIN_JOB} -m population=30,100 mutation.rate=0.001,0.01 repeats=30"
LIGHT = "-m gaexp problem=cmos population=4 stop.seconds=1000"  # storing is most of its work
LOAD = "import gaexp; gaexp.load_runs(); gaexp.load_history()"
COPY = """import pandas
table = pandas.read_csv('rows.csv')
table.assign(prediction=table.voltage / 3).to_csv('copy.csv', index=False)"""


def seconds(
    arguments: str | list[str],
    count: int = 2,
    code: int = 0,
    fresh: bool = True,
    **environment: str,
) -> float:
    """The best time of a Python command. With `fresh`, it starts on an empty, ready-made store."""
    command = [sys.executable, *(arguments.split() if isinstance(arguments, str) else arguments)]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent)} | environment

    def run() -> None:
        if fresh:
            shutil.copy("empty.db", "runs/mlflow.db")
        with Path("output").open("w") as output:
            assert subprocess.run(command, env=env, stdout=output, stderr=output).returncode == code

    return best_of(count, run)


def beside(job: str, own: float, peer: str, theirs: float) -> None:
    row(job, own, peer, theirs, own / theirs)


def against_peers() -> None:
    heading("Job", "gaexp, s", "Beside", "s", "Ratio")
    ready = ours.plan("problem=cmos", "penalty=adjacent")
    rows = ready.problem.train
    peer = best_of(5, lambda: numpy_cmos.run(rows.x, rows.y[:, 0], 0))
    beside("the main job's training", best_of(5, ready.train), "vectorised NumPy", peer)

    row("the very first run", seconds(MAIN_JOB, 1, fresh=False, NUMBA_CACHE_DIR="cold"), "", "", "")
    shutil.rmtree("runs")
    Path("runs").mkdir()
    seconds("-m peers.only_logging 0", 1, fresh=False)
    shutil.copy("runs/mlflow.db", "empty.db")
    row("`--help`", seconds("-m gaexp --help"), "", "", "")
    row("a config error", seconds("-m gaexp populaton=3", code=2), "", "", "")
    peer = seconds("-m peers.only_logging 1")
    beside("the main job", seconds(MAIN_JOB), "a plain script that logs its 1,000 points", peer)

    table = np.random.default_rng(0).uniform((3, 303, 1), (12, 403, 400), (1_000_000, 3))
    header = "voltage,temperature,conductance"
    np.savetxt("rows.csv", table, "%.6g", ",", header=header, comments="")
    own, peer = seconds("-m gaexp predict latest rows.csv", fresh=False), seconds(["-c", COPY])
    beside("`predict` on a million rows", own, "pandas reading and writing them", peer)

    own, peer = seconds(SWEEP), seconds("-m peers.only_logging 120")
    beside("the 120-run sweep", own, "a plain script that logs its points", peer)
    peer = seconds("-m peers.glued -m population=30,100 rate=0.001,0.01", 1)
    beside("the 120-run sweep", own, "Hydra + evosax + MLflow", peer)


def at_ten_times_the_size() -> None:
    heading("Job", "s", "Ten times as many, s")
    long_runs = (seconds(f"{LIGHT} generations={count}", 1) for count in (10_000, 100_000))
    row("a run of 10,000 generations", *long_runs)
    sweeps, loads = [], []
    for runs in (30, 300):
        sweeps.append(seconds(f"{LIGHT} generations=100 repeats={runs}", 1))
        loads.append(seconds(["-c", LOAD], 1, fresh=False))
    row("a sweep of 30 runs", *sweeps)
    row("`load_runs` and `load_history` of those runs", *loads)


if __name__ == "__main__":
    with_native_blas()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        against_peers()
        at_ten_times_the_size()
