"""The settings that gaexp's de, pso and es share with their peers: evosax's defaults."""

import json
from typing import Any

import ours
from workloads import START_STD

from gaexp.training import Setup

RANGE = 16  # of every weight, as gaexp's sigma is a share of it
METHODS: dict[str, dict[str, Any]] = {
    "de, classic": {
        "kind": "de",
        "variant": "classic",
        "differential_weight": 0.8,
        "crossover_rate": 0.9,
    },
    "de, best": {
        "kind": "de",
        "variant": "best",
        "differential_weight": 0.8,
        "crossover_rate": 0.9,
    },
    "pso": {
        "kind": "pso",
        "inertia": 0.75,
        "cognitive": 1.5,
        "social": 2.0,
        "max_speed": None,
        "factors": "particle",
    },
    "es": {"kind": "es"},
}


def our_setup(method: str, workload: str, *lines: str) -> Setup:
    keys = METHODS[method] | {"sigma": START_STD / RANGE}
    of_the_ga = "selection", "encoding", "mutation"
    return ours.plan(
        *(line for line in ours.overrides(workload) if not line.startswith(of_the_ga)),
        f"network.exponent_range={RANGE}",
        f"trainer={keys.pop('kind')}",
        *(f"trainer.{key}={json.dumps(value)}" for key, value in keys.items()),
        *lines,
    )
