"""Time `gaexp report` on the paper's sweep, and on ten times its seeds, variants or generations."""

import subprocess
import sys
import tempfile
from functools import partial

from timing import best_of, heading, row

PAPER = "population=30,100 mutation.rate=0.001,0.01"
SWEEPS = {
    "4 variants of 30 seeds": f"{PAPER} repeats=30",
    "4 variants of 300 seeds": f"{PAPER} repeats=300",
    "4 variants of 30 seeds, 5,000 generations": f"{PAPER} repeats=30 generations=5000",
    "120 variants of 10 seeds": "population=range(10,70,5) mutation.rate=range(0.001,0.0105,0.001) "
    "repeats=10",
    "one run": "repeats=1",
}


def gaexp(folder: str, *arguments: str) -> None:
    command = [sys.executable, "-m", "gaexp", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def main() -> None:
    heading("Report on", "Seconds", "Times the first")
    times = []
    for name, overrides in SWEEPS.items():
        with tempfile.TemporaryDirectory() as folder:
            gaexp(folder, "-m", "problem=cmos", "penalty=adjacent", *overrides.split())
            times.append(best_of(2, partial(gaexp, folder, "report")))
        row(name, times[-1], times[-1] / times[0])


if __name__ == "__main__":
    main()
