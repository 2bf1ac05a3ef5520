"""Simulates the CMOS switch with ngspice. `python -m gaexp.problems.spice` rewrites its tables."""

import itertools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"

VOLTS = (3, 4.5, 6, 9, 12)
KELVINS = (303, 328, 353, 378, 403)
MICROMETRES = (2, 3, 4, 6, 8, 12, 16, 24)


def grid_points() -> np.ndarray:
    """Rows of voltage, temperature and width. Width varies fastest, as in the paper's Table 1."""
    return np.array(list(itertools.product(VOLTS, KELVINS, MICROMETRES)))


def off_grid_points(count: int = 200, seed: int = 0) -> np.ndarray:
    """Points between the grid's, where a network that only fits the grid is found out."""
    rng = np.random.default_rng(seed)
    volts = rng.uniform(min(VOLTS), max(VOLTS), count)
    kelvins = rng.uniform(min(KELVINS), max(KELVINS), count)
    widths = np.exp(rng.uniform(np.log(min(MICROMETRES)), np.log(max(MICROMETRES)), count))
    # Rounded before simulating, so that the table holds the very point that was simulated.
    return np.column_stack([volts.round(4), kelvins.round(2), widths.round(4)])


def conductance(volts: float, kelvins: float, micrometres: float) -> float:
    """The switch's least conductance, in µmho."""
    point = f".param supply={volts} kelvin={kelvins} width={micrometres}u"
    netlist = re.sub(r"(?m)^\.param .*", point, (DATA / "cmos_switch.cir").read_text())
    # -n skips the user's .spiceinit, which could change the result.
    run = subprocess.run(["ngspice", "-b", "-n"], input=netlist, capture_output=True, text=True)
    if not (printed := re.search(r"micromhos = (\S+)", run.stdout)):
        raise RuntimeError(f"ngspice gave no conductance for {point}:\n{run.stderr}")
    return float(printed[1])


def write_table(path: Path, points: np.ndarray) -> None:
    """Simulate each point (voltage, temperature, width), and save the rows as CSV."""
    np.savetxt(
        path,
        [(v, t, conductance(v, t, width), width) for v, t, width in points],
        fmt="%.6g",
        delimiter=",",
        header="voltage,temperature,conductance,width",
        comments="",
    )


def main() -> None:
    """Rewrite the shipped training and test tables."""
    if not shutil.which("ngspice"):
        sys.exit("ngspice is not on the PATH. Install it, for example with `apt install ngspice`.")
    for name, points in ("cmos_train.csv", grid_points()), ("cmos_test.csv", off_grid_points()):
        write_table(DATA / name, points)
        print(f"Wrote {len(points)} rows to {DATA / name}")


if __name__ == "__main__":
    main()
