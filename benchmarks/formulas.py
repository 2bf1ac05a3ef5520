"""How often default gaexp finds the law behind 500 rows, beside Operon given the same time.

python benchmarks/formulas.py FOLDER [--laws feynman other] [--noise 0 0.01 0.1] [--jobs 2]

It needs pyoperon and sympy. FOLDER holds feynman.csv. Each fit is timed on its one core.
"""

import argparse
import csv
import sys
import tempfile
import time
import zlib
from math import ceil
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from right_formula import is_right, passes_symbolic_test, simplified, value_of
from threadpoolctl import threadpool_limits
from timing import heading, row

from gaexp.config.grid import variants_for
from gaexp.exports.formula import as_text

ROWS = 500
OPERON = {
    "allowed_symbols": "add,sub,mul,div,square,sqrt,exp,log,pow,"
    "sin,cos,tanh,sinh,cosh,asin,atan,constant,variable",
    "objectives": ["r2", "length"],
    "optimizer_iterations": 10,
    "max_length": 30,
    "generations": 10**6,
    "max_evaluations": 10**12,
    "n_threads": 1,
}


def draw(law: dict[str, str], rng: np.random.Generator) -> dict[str, np.ndarray]:
    ranges = map(str.split, law["ranges"].split(";"))
    return {name: rng.uniform(float(low), float(high), ROWS) for name, low, high in ranges}


def by_gaexp(columns: dict[str, np.ndarray], y: np.ndarray, seed: int):
    """The printed formula, the seconds that it took, and the rows that it was fitted to."""
    with tempfile.TemporaryDirectory() as folder:
        path, header = Path(folder, "table.csv"), ",".join([*columns, "target"])
        np.savetxt(path, np.c_[*columns.values(), y], "%.17g", ",", header=header, comments="")
        began = time.process_time()
        overrides = "problem=csv", f"problem.path={path}", "problem.target=target"
        result = variants_for(*overrides)[0].setup().train(seed)
    return as_text(result.model).replace("`", ""), time.process_time() - began, result.problem


def by_operon(problem, seconds: float, noise: float, seed: int) -> str:
    """Operon picks from its front by description length, for which it is told the noise."""
    from pyoperon.sklearn import SymbolicRegressor

    x, y = problem.train.x, problem.train.y[:, 0]
    spread = max(noise, 1e-5) * float(np.sqrt(np.mean(y**2)))
    operon = SymbolicRegressor(
        **OPERON,
        population_size=min(100 * ceil(seconds), 1000),  # its default needs ten seconds to pay
        max_time=ceil(seconds),
        uncertainty=[spread],
        random_state=seed,
    ).fit(x, y)
    names = [column.name for column in problem.inputs]
    text = operon.get_model_string(operon.model_, 12, names)
    return simplified(text, dict(zip(names, x.T, strict=True)), spread / 3)


def measure(task: tuple[dict[str, str], float, int, bool]) -> list[float]:
    law, noise, seed, with_operon = task
    rng = np.random.default_rng([seed, zlib.crc32(law["name"].encode())])
    columns, new = draw(law, rng), draw(law, rng)
    clean, new_clean = value_of(law["formula"], columns), value_of(law["formula"], new)
    size = np.sqrt(np.mean(clean**2))

    def verdicts(text: str) -> list[bool]:
        miss = np.sqrt(np.mean((value_of(text, new) - new_clean) ** 2))
        is_accurate = miss < max(1e-5, noise / 3) * size
        return [is_right(text, columns, clean), passes_symbolic_test(text, law, new), is_accurate]

    with threadpool_limits(1), np.errstate(all="ignore"):
        text, seconds, problem = by_gaexp(columns, clean + rng.normal(0, noise * size, ROWS), seed)
        found = verdicts(text)
        found += verdicts(by_operon(problem, seconds, noise, seed)) if with_operon else []
    marks = "".join(".x"[bool(each)] for each in found)
    print(law["name"], noise, marks, f"{seconds:.1f} s", text[-200:], file=sys.stderr, flush=True)
    return [*found, seconds]


def warm_up() -> None:
    x = np.linspace(1, 2, 30)
    by_gaexp({"x": x}, x + np.random.default_rng(0).normal(0, 0.1, 30), 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--laws", nargs="+", default=["feynman", "other"], help="or CSV files")
    parser.add_argument("--noise", nargs="+", type=float, default=[0, 0.01, 0.1])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--without-operon", action="store_true")
    options = parser.parse_args()
    files = {
        "feynman": options.folder / "feynman.csv",
        "other": Path(__file__).with_name("other_laws.csv"),
    }
    tests = "right", "symbolic", "accurate"
    peers = [f"Operon {each}" for each in tests if not options.without_operon]
    heading("Laws", "Noise", *tests, *peers, "Mean, s", "Most, s")
    with get_context("spawn").Pool(options.jobs, warm_up) as pool:
        for name in options.laws:
            laws = list(csv.DictReader(Path(files.get(name, name)).read_text().splitlines()))
            for noise in options.noise:
                tasks = [(law, noise, options.seed, not options.without_operon) for law in laws]
                *counts, seconds = np.array(pool.map(measure, tasks, chunksize=1)).T
                totals = (f"{each.sum():.0f}" for each in counts)
                row(f"{len(laws)} {name}", f"{noise:.0%}", *totals, seconds.mean(), seconds.max())


if __name__ == "__main__":
    main()
