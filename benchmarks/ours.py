"""gaexp on a workload, through the code that a user's run takes."""

from collections.abc import Callable
from pathlib import Path

from workloads import MUTATION_STD, START_STD, WORKLOADS

from gaexp.config.grid import variants_for
from gaexp.training import Setup

CONF = Path(__file__).resolve().parent / "conf"


def overrides(name: str) -> list[str]:
    work = WORKLOADS[name]
    return [
        "problem=workload",
        f"problem.name={name}",
        f"network={'product' if work.product else 'mlp'}",
        f"network.hidden={list(work.sizes[1:-1])}",
        f"population={work.population}",
        f"generations={work.generations}",
        "selection=tournament",
        f"encoding.std={START_STD}",
        "encoding.exponent_scale=1",
        f"mutation.std={MUTATION_STD}",
    ]


def plan(*lines: str) -> Setup:
    (variant,) = variants_for(*lines, config_dir=CONF)
    return variant.setup()


def prepare(name: str, dtype: str) -> Callable[[], list[float]]:
    ready = plan(*overrides(name), f"precision={dtype}")
    return lambda: [ready.train().metrics["train_sse"]]
