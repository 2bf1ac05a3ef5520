"""Every trainer, kind of problem, command and estimator, on a small and on a large input.

`python paths.py trainers commands` runs only those sections.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil
from sample_tables import sample_table, save
from timing import best_of, heading, row

import gaexp
from gaexp.config.grid import variants_for
from gaexp.shipped import options

SMALL, LARGE = (200, 3), (100_000, 10)  # a table's rows and inputs
TO_THE_END = ["stop.error=null", "stop.stall=null"]
FIXED_NETWORK = ["network=mlp", "network.hidden=[8]", "penalty=none", "trainer=ga"]
FORMULA = "network.formula=a*x1/(b+x2)+c*sin(x3)"
# Linux counts a parent's memory in its child's peak, so a small process starts each command.
MEASURE = """import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""
GAEXP = [sys.executable, "-m", "gaexp"]


def seconds(function: Callable[[], object]) -> float:
    return best_of(1, function)


def trainers() -> None:
    """10,000 evaluations in Python, without a store. The small network has 31 weights on 200 rows;
    the large has 385 on 2,000."""
    heading("Trainer", "Small, s", "Large, s")
    small = [*save(sample_table(*SMALL), "small.csv"), "network.hidden=[6]"]
    large = [*save(sample_table(2000, 10), "large.csv"), "network.hidden=[32]"]
    common = ["network=mlp", "penalty=none", "solve_output=false", *TO_THE_END]
    common += ["problem.test_fraction=0", "problem.validation_fraction=0", "stop.evaluations=10000"]
    methods = [f"trainer={name}" for name in options("trainer")]
    methods += ["trainer=bp trainer.optimizer=adam", "trainer=bp trainer.optimizer=lm"]
    methods += ["trainer=ga encoding=gray", "trainer=ga islands.count=5"]
    methods += ["trainer=ga solve_output=true"]
    for method in sorted(methods):
        (first,), (second,) = (variants_for(*t, *common, *method.split()) for t in (small, large))
        first.setup().train()  # loads the kernels
        row(f"`{method}`", *(seconds(each.setup().train) for each in (first, second)))


def closeness_of_one(network: Callable, rows: int) -> float:
    x = np.linspace(-1, 1, rows)[:, None]
    return -np.abs(network(x) - x**2).max()


def closeness_of_all(population: Callable, rows: int) -> np.ndarray:
    x = np.linspace(-1, 1, rows)[:, None]
    return -np.abs(population(x) - x**2).max(axis=(1, 2))


def _tables(rows: int, inputs: int) -> Iterator[tuple[str, list[str]]]:
    """Each kind of table at this size, and the overrides that load it."""
    table = sample_table(rows, inputs)
    plain = save(table, "plain.csv")
    yield "CSV of numbers", plain
    yield "CSV of 10 classes", save(sample_table(rows, inputs, classes=10), "classes.csv")
    colours = [f"colour {i % 20}" for i in range(rows)]
    gappy = table.assign(colour=colours, x3=table.x3.mask(table.index % 7 == 0))
    yield "CSV with gaps and categories", save(gappy, "gaps.csv")
    yield "Excel, a fifth of the rows", save(table[: rows // 5], "table.xlsx")
    yield "Parquet", save(table, "table.parquet")
    yield "a typed formula", [*plain, FORMULA]
    times = pd.date_range("2020-01-01", periods=rows, freq="10min")
    batches = [f"B{i // 10}" for i in range(rows)]
    yield "groups of 10 rows", [*save(table.assign(id=batches), "groups.csv"), "problem.group=id"]
    yield "ordered by time", [*save(table.assign(time=times), "times.csv"), "problem.order=time"]
    yield "5 folds", [*plain, "problem.folds=5"]


def _other_problems() -> Iterator[tuple[str, str, str]]:
    """Each other kind of problem, with the overrides for a small and a large one."""
    yield "parity of 4 and 16 bits", "problem=parity", "problem=parity problem.bits=16"
    xor = "problem=continuous_xor"
    yield "continuous XOR, 100 and 100,000 rows", xor, f"{xor} problem.rows=100000"
    yield "CMOS, population 100 and 5,000", "problem=cmos", "problem=cmos population=5000"
    yield "iris and breast cancer", "problem=iris", "problem=breast_cancer"
    for name in "cartpole", "pendulum", "acrobot":
        task = f"problem={name} problem.target_reward=null problem.episodes="
        yield f"{name}, 4 and 100 episodes", f"{task}4", f"{task}100"
    poles = "problem=double_pole problem.target_reward=null"
    yield "double pole, population 10 and 200", poles, f"{poles} population=200"
    gym = "problem=gym problem.env=CartPole-v1 problem.target_reward=null population=10"
    gym += " problem.test_episodes=5 problem.episodes="
    yield "Gymnasium's CartPole, 1 and 5 episodes", f"{gym}1", f"{gym}5"
    for takes, function in ("network", closeness_of_one), ("population", closeness_of_all):
        own = f"problem=fitness problem.function._target_=paths.{function.__name__}"
        own += " +problem.function.rows="
        yield f"own fitness of a {takes}, 20 and 10,000 rows", f"{own}20", f"{own}10000"


def _loading_and_training(lines: list[str]) -> tuple[float, float]:
    began = time.perf_counter()
    variants = variants_for(*lines, *TO_THE_END, "generations=20", "workers=1")
    loading = time.perf_counter() - began
    return loading, seconds(lambda: [variant.setup().train() for variant in variants])


def problems() -> None:
    """Composing the config and loading the problem, then 20 generations of the GA on one core.
    The small table has 200 rows and 3 inputs; the large has 100,000 and 10."""

    def times(lines: list[str], warm_up: bool = False) -> tuple[float, float]:
        if "problem=csv" in lines:
            lines = [*lines, *FIXED_NETWORK] if FORMULA not in lines else [*lines, "trainer=ga"]
        if warm_up:
            _loading_and_training(lines)
        return _loading_and_training(lines)

    heading("Problem", "Small: load, s", "Train, s", "Large: load, s", "Train, s")
    small = {name: times(lines, warm_up=True) for name, lines in _tables(*SMALL)}
    for name, lines in _tables(*LARGE):
        row(name, *small[name], *times(lines))
    for name, first, second in _other_problems():
        row(name, *times(first.split(), warm_up=True), *times(second.split()))


def _command(*arguments: str) -> tuple[float, int]:
    """The seconds and the peak megabytes of one command."""
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *GAEXP, *arguments], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    elapsed, megabytes = done.stdout.split()
    return float(elapsed), int(megabytes)


def _ui() -> tuple[float, int]:
    """The seconds until the UI's first page arrives, and the megabytes that it then holds."""
    began = time.perf_counter()
    with psutil.Popen([*GAEXP, "ui"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            urlopen(server.stdout.readline().decode().strip()).read()
            return time.perf_counter() - began, server.memory_info().rss // 2**20
        finally:
            server.terminate()


def _commands_on(size: tuple[int, int], hidden: int, repeats: int) -> dict[str, tuple[float, int]]:
    table = save(sample_table(*size), "rows.csv")
    train = [*table, *FIXED_NETWORK, f"network.hidden=[{hidden}]", "generations=10"]
    sweep = ["-m", "problem=cmos", "population=30,100", f"repeats={repeats}"]
    _command("problem=xor")  # makes the store
    costs = {"train": _command(*train), "predict": _command("predict", "latest", "rows.csv")}
    for name in "formula", "export", "landscape", "rerun":
        costs[name] = _command(name, "latest")
    return costs | {
        "report of a run": _command("report"),
        "sweep": _command(*sweep),
        "report of a sweep": _command("report"),
        "runs": _command("runs"),
        "ui, until it answers": _ui(),
        "resume a finished sweep": _command(*sweep, "resume=true"),
    }


def commands() -> None:
    """From start to exit. Small is 4 hidden units on 200 rows and 3 inputs, and a sweep of 4 CMOS
    runs; large is 16 units on 100,000 rows and 10 inputs, and a sweep of 100."""
    heading("Command", "Small, s", "Peak, MB", "Large, s", "Peak, MB")
    costs = []
    for folder, settings in {"small": (SMALL, 4, 2), "large": (LARGE, 16, 50)}.items():
        Path(folder).mkdir()
        os.chdir(folder)
        costs.append(_commands_on(*settings))
        os.chdir("..")
    for name in costs[0]:
        row(name, *costs[0][name], *costs[1][name])


def estimators() -> None:
    """8 hidden units and 20 generations of the GA, on the small and the large table of numbers or
    of 10 classes. default_fits.py times the fits that choose their own network."""
    heading("Call", "Small: fit, s", "Predict, s", "Large: fit, s", "Predict, s")
    keys = {"network": "mlp", "hidden": 8, "penalty": "none", "trainer": "ga", "generations": 20}

    def with_train(x: pd.DataFrame, y: pd.Series) -> object:
        problem = gaexp.Problem.from_arrays(x, y, test_fraction=0)
        return gaexp.train(problem, gaexp.mlp([8]), gaexp.GA(generations=20)).model

    def times(fit: Callable, classes: int, size: tuple[int, int]) -> tuple[float, float]:
        table = sample_table(*size, classes)
        x, began = table.drop(columns="y"), time.perf_counter()
        model = fit(x, table.y)
        return time.perf_counter() - began, seconds(partial(model.predict, x))

    for name, fit, classes in (
        ("`gaexp.train`", with_train, 0),
        ("`Regressor`", gaexp.Regressor(**keys).fit, 0),
        ("`Classifier`", gaexp.Classifier(**keys).fit, 10),
    ):
        times(fit, classes, SMALL)  # loads the kernels
        row(name, *times(fit, classes, SMALL), *times(fit, classes, LARGE))


SECTIONS = {each.__name__: each for each in (trainers, problems, commands, estimators)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"There is no section {unknown.pop()}. Choose from: {', '.join(SECTIONS)}.")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for section in sys.argv[1:] or SECTIONS:
            print(f"\n{' '.join(str(SECTIONS[section].__doc__).split())}")
            SECTIONS[section]()
