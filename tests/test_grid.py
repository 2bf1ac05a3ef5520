"""Which variants a sweep runs."""

import math
from itertools import product

import numpy as np
import pytest
from helpers import cli, stored_runs

from gaexp.config.grid import variants_for
from gaexp.errors import UserError


def sweep(line):
    return variants_for(*line.split(), multirun=True)


def labels(line):
    return [variant.label for variant in sweep(line)]


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("network.layers.0.activation", ["tanh", "relu", "sigmoid"]),
        ("suggested.crossover_probability", ["0.1", "0.9"]),
        ("stop", ["{stall:5}", "{stall:50}"]),
    ],
)
def test_any_key_can_be_swept(key, values):
    variants = sweep(f"problem=xor {key}={','.join(values)}")
    assert [each.label for each in variants] == [f"{key}={value}" for value in values]
    assert len({each.digest for each in variants}) == len(values)


def test_values_that_print_alike_still_run_apart():
    assert labels("mutation.rate=0.1,0.10000000000001") == [
        "mutation.rate=0.1",
        "mutation.rate=0.1 (2)",
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "trainer=ga,bp trainer.optimizer=adam,lm",
            ["trainer=ga", "trainer=bp trainer.optimizer=adam", "trainer=bp trainer.optimizer=lm"],
        ),
        (
            "trainer=ga,bp mutation.rate=0.1,0.2",
            ["trainer=ga mutation.rate=0.1", "trainer=ga mutation.rate=0.2", "trainer=bp"],
        ),
        (
            "selection=ratio,tournament selection.size=2,4",
            [
                "selection=ratio",
                "selection=tournament selection.size=2",
                "selection=tournament selection.size=4",
            ],
        ),
        (
            "trainer=bp,cmaes suggested.crossover_probability=0.1,0.9",
            ["trainer=bp", "trainer=cmaes"],
        ),
        ("population=20,20,30", ["population=20", "population=30"]),
        ("selection=glob(r*,exclude=rank)", ["selection=ratio", "selection=roulette"]),
        (
            "population=sort(range(20,65,20),reverse=true)",
            ["population=60", "population=40", "population=20"],
        ),
    ],
)
def test_a_key_applies_to_the_variants_that_have_it(line, expected):
    assert labels(f"problem=xor {line}") == expected


def test_a_fixed_key_applies_where_it_exists_and_is_refused_if_nowhere():
    _, gradient = sweep("trainer=ga,bp trainer.optimizer=lm")
    assert gradient.config.trainer.optimizer == "lm"
    for line in ("trainer.optimizer=lm", "trainer.optimizer=lm,gd", "+trainer.optimiser=lm"):
        with pytest.raises(UserError, match=r"no key 'trainer.optimi"):
            sweep(f"trainer=ga,cmaes {line}")
    with pytest.raises(UserError, match=r"Did you mean 'trainer\.optimizer'"):
        sweep("trainer=ga,bp trainer.optimiser=adam,lm")
    with pytest.raises(UserError, match="no effect on any variant"):
        sweep("trainer=bp mutation.rate=0.1,0.2")


def test_a_presets_keys_apply_to_the_variants_that_have_them():
    assert labels("experiment=janson_bp trainer=bp,ga")[1] == "trainer=ga"
    assert labels("problem=iris network=mlp,product network.exponent_range=1,2")[0] == "network=mlp"


# Each key's values, and the trainers whose runs it changes.
AXES = {
    "mutation.rate": ([0.1, 0.2, 0.2], ("ga", "hybrid")),
    "selection": (["rank", "ratio"], ("ga", "hybrid")),
    "elitism": ([0, 1, 2], ("ga", "hybrid")),
    "trainer.optimizer": (["gd", "adam"], ("bp", "hybrid")),
    "trainer.sigma": ([0.1, 0.3], ("cmaes",)),
    "stop.stall": ([3, 4], ("ga", "hybrid", "cmaes")),
    "ridge": ([0, 0.1], ("bp", "hybrid")),
    "network.layers.0.activation": (["tanh", "relu"], ("ga", "bp", "hybrid", "cmaes")),
}


@pytest.mark.parametrize("seed", range(6))
def test_a_sweep_has_as_many_variants_as_its_grid_has_distinct_configs(seed):
    rng = np.random.default_rng(seed)
    trainers = rng.choice(["ga", "bp", "hybrid", "cmaes"], 2, replace=False)
    usable = [key for key, (_, users) in AXES.items() if set(users) & set(trainers)]
    keys = rng.choice(usable, 3, replace=False)
    lines = [f"{key}={','.join(map(str, AXES[key][0]))}" for key in keys]
    expected = sum(
        math.prod(len(set(AXES[key][0])) for key in keys if trainer in AXES[key][1])
        for trainer in trainers
    )
    variants = sweep(" ".join(["problem=xor", f"trainer={','.join(trainers)}", *lines]))
    assert len(variants) == len({each.label for each in variants}) == expected
    assert len({each.digest for each in variants}) == expected


def test_every_variant_is_run_and_stored(store):
    cli(
        "-m",
        "problem=xor",
        "trainer=ga,bp",
        "network.layers.0.activation=tanh,relu",
        "generations=3",
    )
    assert [run.data.tags["variant"] for run in stored_runs(store)] == [
        f"trainer={trainer} network.layers.0.activation={activation}"
        for trainer, activation in product(["bp", "ga"], ["relu", "tanh"])
    ]


def test_an_evaluation_budget_replaces_the_default_limits():
    line = "problem=continuous_xor stop.evaluations=40000 stop.stall=null stop.error=null"
    for variant in sweep(f"{line} trainer=ga,bp,hybrid population=20,100"):
        result = variant.setup().train()
        assert result.stop_reason == "evaluation_budget", variant.label
        assert 39_900 <= result.metrics["evaluations"] <= 40_000
    (limited,) = sweep(f"{line} generations=7")
    assert len(limited.setup().train().history) == 7
