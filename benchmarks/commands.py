"""Whole commands, from start to exit, beside scripts that do the least that must be done."""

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
COPY = """import pandas
table = pandas.read_csv('rows.csv')
table.assign(prediction=table.voltage / 3).to_csv('copy.csv', index=False)"""


def seconds(
    arguments: str | list[str],
    count: int = 3,
    code: int = 0,
    fresh: bool = True,
    **environment: str,
) -> float:
    """Each time on a store that is empty, and already made."""
    command = [sys.executable, *(arguments.split() if isinstance(arguments, str) else arguments)]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent)} | environment

    def run() -> None:
        if fresh:
            shutil.copy("empty.db", "runs/mlflow.db")
        with Path("output").open("w") as output:
            assert subprocess.run(command, env=env, stdout=output, stderr=output).returncode == code

    return best_of(count, run)


def main() -> None:
    heading("Job", "gaexp, s", "Beside", "s", "Ratio")
    ready = ours.plan("problem=cmos", "penalty=adjacent")
    rows = ready.problem.train
    own, peer = (
        best_of(5, lambda: ready.train()),
        best_of(5, lambda: numpy_cmos.run(rows.x, rows.y[:, 0], 0)),
    )
    row("the main job's training", own, "vectorised NumPy", peer, own / peer)

    row("the very first run", seconds(MAIN_JOB, 1, fresh=False, NUMBA_CACHE_DIR="cold"), "", "", "")
    shutil.rmtree("runs")
    Path("runs").mkdir()
    seconds("-m peers.only_logging 0", 1, fresh=False)
    shutil.copy("runs/mlflow.db", "empty.db")
    row("`--help`", seconds("-m gaexp --help"), "", "", "")
    row("a config error", seconds("-m gaexp populaton=3", code=2), "", "", "")
    own, peer = seconds(MAIN_JOB), seconds("-m peers.only_logging 1")
    row("the main job", own, "only logging its 1,000 points", peer, own / peer)
    own, peer = seconds(SWEEP, 2), seconds("-m peers.only_logging 120", 2)
    row("the 120-run sweep", own, "only logging its points", peer, own / peer)
    peer = seconds("-m peers.glued -m population=30,100 rate=0.001,0.01", 1)
    row("the 120-run sweep", own, "Hydra + evosax + MLflow", peer, own / peer)

    seconds(MAIN_JOB, 1)
    table = np.random.default_rng(0).uniform((3, 303, 1), (12, 403, 400), (1_000_000, 3))
    np.savetxt(
        "rows.csv", table, "%.6g", ",", header="voltage,temperature,conductance", comments=""
    )
    own, peer = seconds("-m gaexp predict latest rows.csv", fresh=False), seconds(["-c", COPY])
    row("`predict` on a million rows", own, "pandas reading and writing them", peer, own / peer)


if __name__ == "__main__":
    with_native_blas()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
