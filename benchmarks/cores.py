"""Two cores against one, through the workers that a sweep uses, without the logging."""

from functools import partial
from pathlib import Path

import ours
from timing import best_of, heading, row

from gaexp.config.grid import variants_for
from gaexp.sweeps.jobs import Job
from gaexp.sweeps.workers import Workers

CASES = {
    "30 seeds of the main job": ["problem=cmos", "penalty=adjacent", "repeats=30"],
    "30 seeds of iris": [*ours.overrides("iris"), "repeats=30"],
    "one wide run": ours.overrides("wide"),
    "one long run": [*ours.overrides("long"), "population=200"],
}


def train_all(jobs: list[Job], cores: int) -> None:
    workers, left = Workers(jobs, cores), len(jobs)
    while left:
        left -= bool((snapshot := workers.next(1)) and snapshot.final)


def main() -> None:
    heading("Job", "One core, s", "Two cores, s", "Speed-up")
    for name, lines in CASES.items():
        (variant,) = variants_for(*lines, config_dir=ours.CONF)
        jobs = [Job(variant, seed, "", Path()) for seed in variant.seeds]
        one, two = (best_of(4, partial(train_all, jobs, cores)) for cores in (1, 2))
        row(name, one, two, one / two)


if __name__ == "__main__":
    main()
