"""Time `gaexp report` on 120 runs and on 1,200, grown by seeds and by variants."""

import subprocess
import sys
import tempfile
import time

SWEEPS = {
    "4 variants of 30 seeds": "population=30,100 mutation.rate=0.001,0.01 repeats=30",
    "4 variants of 300 seeds": "population=30,100 mutation.rate=0.001,0.01 repeats=300",
    "120 variants of 10 seeds": "population=range(10,70,5) mutation.rate=range(0.001,0.0105,0.001) "
    "repeats=10",
}


def seconds_of(folder: str, *arguments: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "gaexp", *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main() -> None:
    times = []
    for name, overrides in SWEEPS.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds_of(folder, "-m", "problem=cmos", "penalty=adjacent", *overrides.split())
            times.append(min(seconds_of(folder, "report") for _ in range(2)))
        print(f"{name}: {times[-1]:.1f} s, {times[-1] / times[0]:.1f}× the first", flush=True)


if __name__ == "__main__":
    main()
