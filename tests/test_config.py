import os
import shutil

import numpy as np
import pytest
import yaml
from helpers import cli, plan
from omegaconf import OmegaConf

import gaexp
from gaexp.config.grid import variants_for
from gaexp.config.hydra_api import hydra_with
from gaexp.errors import UserError
from gaexp.shipped import CONF, GROUPS, options


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("populaton=3", "Did you mean 'population'"),
        ("+populaton=3", "Did you mean 'population'"),
        ("mutation.rat=0.1", "Did you mean 'mutation.rate'"),
        ("+network.hiden=[3]", "Did you mean 'network.hidden'"),
        ("penalty=adjacnet", "Did you mean 'adjacent'"),
        ("penalti=adjacent", "Did you mean 'penalty'"),
        ("trainer.optimizer=lm", "trainer=ga has no key"),
        ("population=-3", "population=-3 is not allowed. It should be greater than or equal to 2"),
        ("population=2.5", "valid integer"),
        ("population=true", "valid integer"),
        ("mutation.rate=1.5", "less than or equal to 1"),
        ("mutation.rate=nan", "finite"),
        ("seed=-1", "seed=-1"),
        ("precision=half", "'float64' or 'float32'"),
        ("network.hidden=[0]", "network.hidden"),
        ("problem=xor network.activation=gelu", "'tanh'"),
        ("encoding=real mutation=bit_flip", "mutation=bit_flip does not work on encoding=real"),
        ("encoding=gray crossover=blend", "Use encoding=real"),
        ("population=5 elitism=5", "Lower elitism"),
        ("problem=xor network.activation=step trainer=bp", "Use trainer=ga"),
        ("problem=xor network=cmos", "takes 3 inputs"),
        ("problem=csv", "needs a file"),
        ("loss=cross_entropy", "is for classes"),
        ("init.weights=[1,2]", "37 free weights"),
        ("init.run=nowhere.json", "no model at"),
        ("stop.evaluations=10", "does not cover one generation"),
        ("population=30,100", "Add -m"),
        ("-m population=20, 40", "Write it without spaces: population=20,40"),
        ("seed=1 population = 20", "Write it without spaces: population=20"),
        ("network.hidden=[6 ,3]", "Write it without spaces: network.hidden=[6,3]"),
        ("seed=1 table.csv", "To fit a table"),
        ("population=(", "Cannot read"),
        ("population=${nowhere}", "Cannot resolve"),
        ("population=2000000", "1000000"),
        ("problem=xor network.hidden=[2000,2000]", "weights is over the limit of 1,000,000"),
        ("problem=xor network.hidden=[900,900] population=1000000", "GB of memory"),
        ("-m seed=range(0,1000) population=range(2,1000)", "998,000 variants is over the limit"),
        ("-m population=30,100 repeats=60000", "120,000 runs is over the limit"),
        ("-m population=30,1", "population=1"),
        ("-m problem=cmos,xor network=cmos", "problem=xor: This network takes 3 inputs"),
    ],
)
def test_bad_input_is_refused_with_its_cause(line, message):
    with pytest.raises(UserError) as refusal:
        variants_for(*line.removeprefix("-m ").split(), multirun=line.startswith("-m"))
    assert message in str(refusal.value)


def test_a_whole_number_may_be_written_as_a_float():
    (plain,) = variants_for("problem=xor", "stop.evaluations=4000", "network.hidden=[10]")
    (other,) = variants_for("problem=xor", "stop.evaluations=4e3", "network.hidden=[1e1]")
    assert (other.digest, other.label, other.params) == (plain.digest, plain.label, plain.params)
    assert repr(gaexp.GA(stop={"evaluations": 4e3}).stop.evaluations) == "4000"


@pytest.mark.parametrize("line", ["population=30,1 -m", "--bogus", "reprot", "tracking.uri=mlruns"])
def test_a_refusal_is_one_line_and_creates_nothing(folder, line):
    assert len(cli(*line.split(), code=2).stderr.splitlines()) == 1
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("line", "encoding", "crossover", "mutation"),
    [
        ("problem=xor encoding=gray mutation.rate=0.01", "gray", "two_point", "bit_flip"),
        ("problem=xor mutation=bit_flip", "binary", "two_point", "bit_flip"),
        ("problem=cmos encoding=real mutation.std=2", "real", "two_point", "gaussian"),
        ("problem=cmos crossover=blend", "real", "blend", "gaussian"),
        ("problem=cmos mutation=none", "binary", "two_point", "none"),
    ],
)
def test_one_choice_does_not_oblige_restating_the_others(line, encoding, crossover, mutation):
    settings = plan(*line.split()).trainer
    assert (settings.encoding.kind, settings.crossover.kind, settings.mutation.kind) == (
        encoding,
        crossover,
        mutation,
    )


def test_swept_values_do_not_leak_between_variants():
    variants = variants_for(
        "problem=xor", "encoding=real,gray", "network.hidden=[2],[3,3]", multirun=True
    )
    found = [
        (each.label, each.config.mutation.kind, each.config.network.layers[0].units)
        for each in variants
    ]
    assert found == [
        ("encoding=real network.hidden=[2]", "gaussian", [2]),
        ("encoding=real network.hidden=[3,3]", "gaussian", [3, 3]),
        ("encoding=gray network.hidden=[2]", "bit_flip", [2]),
        ("encoding=gray network.hidden=[3,3]", "bit_flip", [3, 3]),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "problem=csv network.hidden=[3] +network.order=3 ~stop.stall",
        "problem=double_pole trainer=hybrid stop.evaluations=99",
        "experiment=benchmark problem=cmos trainer=nsga2",
    ],
)
def test_a_job_is_composed_as_hydra_itself_composes_it(line):
    with hydra_with(None) as hydra:
        hydra.compose_job([*line.split(), "population=7"])  # must leave no trace in the next
        ours, theirs = hydra.compose_job(line.split()), hydra.compose(line.split())
    assert ours.hydra.runtime.choices.items() <= theirs.hydra.runtime.choices.items()
    ours, theirs = (OmegaConf.to_container(each) for each in (ours, theirs))
    del ours["hydra"], theirs["hydra"]
    assert repr(ours) == repr(theirs)  # the order of the keys too


def test_help_lists_every_option():
    text = cli("--help").stdout
    assert all(option in text for group in GROUPS for option in [group, *options(group)])


def test_tab_completion():
    assert "-F hydra_bash_completion gaexp" in cli("-sc", "install=bash").stdout
    asked = cli("-sc", "query=bash", env=os.environ | {"COMP_LINE": "gaexp penalty=ad"})
    assert asked.stdout.split() == ["penalty=adjacent"]


def test_a_users_file_named_like_a_shipped_one_is_not_ignored(folder):
    shutil.copytree(CONF / "penalty", "mine/penalty")
    assert plan(config_dir="mine").trainer.population == 100
    (folder / "mine/penalty/adjacent.yaml").write_text("kind: none")
    with pytest.raises(UserError, match="Rename it"):
        plan(config_dir="mine")


@pytest.mark.parametrize(
    "name", ["${oc.env:HOME}", r"a\${b}", "<script>x</script>", "é (1), 5%", "it's", "=1+1"]
)
@pytest.mark.parametrize("multirun", [False, True])
def test_names_and_paths_stay_text(folder, name, multirun):
    path = folder / "my data (é), 50%? [x].csv"
    path.write_text(f'x;"{name}"\n' + "".join(f"{i * 1.5};{i * i}\n" for i in range(9)))
    target = f'"{name}"' if multirun else name
    (variant,) = variants_for(
        "problem=csv", f"problem.path={path.name}", f"problem.target={target}", multirun=multirun
    )
    assert variant.problem.targets[0].name == variant.params["problem.target"] == name
    assert OmegaConf.create(yaml.safe_load(variant.yaml(0))).problem.target == name


EDGES = {
    "population": [2, 3, 17],
    "elitism": [0, 1, 2],
    "precision": ["float32", "float64"],
    "network.hidden": ["[1]", "[]", "[3,2]", "2"],
    "mutation.rate": [0, 1, 1e-9],
    "network.weight_range": [1e-9, 1e30],
    "network.exponent_range": [1e-9, 1e6],
    "network.scale_inputs": ["false"],
    "network.scale_targets": ["false"],
    "network.powers": ["signed", "none"],
    "loss": ["relative", "auto"],
    "solve_output": ["true", "auto"],
    "ridge": [0, 1e30],
    "init.fit": ["true"],
    "stop.evaluations": [1, 100, 300],
    "stop.error": [0, 1],
    "stop.stall": [1],
    "seed": [0, 2**53],
}
FOR_NUMBERS = ("loss", "solve_output")
FOR_TABLES = ("init.fit", "ridge", "stop.error")
NEED_TABLES = ("bp", "hybrid")
FEW_EPISODES = ["problem.episodes=2", "problem.test_episodes=1"]
TASKS = {  # with the keys that keep each short
    "cartpole": FEW_EPISODES,
    "pendulum": FEW_EPISODES,
    "acrobot": FEW_EPISODES,
    "double_pole": ["problem.target_reward=200", "problem.test_episodes=1"],
    "gym": [*FEW_EPISODES, "problem.env=CartPole-v1", "problem.steps=5", "workers=1"],
    "fitness": [f"problem.function._target_={__name__}.closeness", "problem.inputs=2", "workers=1"],
}
OPTION_EDGES = {
    "trainer=bp": [
        "trainer.optimizer=lm",
        "trainer.optimizer=adam",
        "trainer.learning_rate=1e9",
        "trainer.start=range",
    ],
    "trainer=hybrid": ["trainer.iterations=1", "trainer.iterations=4"],
    "trainer=cmaes": ["trainer.sigma=1e30", "trainer.sigma=1e-300", "trainer.restarts=0"],
    "trainer=de": ["trainer.variant=classic", "trainer.variant=best", "trainer.crossover_rate=0"],
    "trainer=es": ["trainer.sigma=1e-300", "trainer.sigma_rate=10", "trainer.mean_rate=10"],
    "trainer=ga": ["islands.count=1", "islands.count=2", "islands.count=7"],
    "trainer=nsga2": ["trainer.rewiring=0", "trainer.rewiring=1", "trainer.patience=1"],
    "trainer=pso": ["trainer.inertia=1e30", "trainer.max_speed=null", "trainer.factors=particle"],
    "trainer=random": ["trainer.sigma=1e30", "trainer.sigma=1e-300"],
    "encoding=gray": ["encoding.bits=1", "encoding.bits=52"],
    "encoding=real": ["encoding.std=0", "encoding.std=1e30", "encoding.bounded=true"],
    "network=mlp": ["network.activation=step", "network.activation=relu"],
}


def closeness(network):
    return -np.abs(network([0.5, 2.0]) - 1).sum()


def random_overrides(rng):
    """Mostly valid: each choice avoids what an earlier one rules out."""

    def pick(group, *excluded):
        return str(rng.choice([each for each in options(group) if each not in excluded]))

    problem, encoding = pick("problem", "csv"), pick("encoding")
    numeric = problem in ("cmos", "diabetes")
    chosen = {
        "problem": problem,
        "network": pick("network", "auto", *["cmos"] * (problem != "cmos")),
        "encoding": encoding,
        "selection": pick("selection"),
        "crossover": pick("crossover", *["blend"] * (encoding != "real")),
        "mutation": pick("mutation", "bit_flip" if encoding == "real" else "gaussian"),
        "penalty": "none" if problem in TASKS else pick("penalty", "auto"),
        "trainer": pick("trainer", *NEED_TABLES * (problem in TASKS)),
    }
    lines = ["generations=4", *(f"{group}={option}" for group, option in chosen.items())]
    lines += [str(rng.choice(OPTION_EDGES[line])) for line in lines if line in OPTION_EDGES]
    lines += TASKS.get(problem, [])
    unfit = FOR_NUMBERS * (not numeric) + FOR_TABLES * (problem in TASKS)
    edges = {key: values for key, values in EDGES.items() if key not in unfit}
    return lines + [
        f"{key}={values[rng.integers(len(values))]}"
        for key, values in edges.items()
        if rng.random() < 0.15
    ]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("batch", range(4))
def test_random_configs_mostly_finish_and_are_otherwise_refused(batch):
    rng, finished = np.random.default_rng(batch), 0
    for _ in range(25):
        lines = random_overrides(rng)
        try:
            (variant,) = variants_for(*lines)
            result = variant.setup().train(variant.config.seed)
        except UserError:
            continue
        assert np.isfinite(result.model.weights).all(), lines
        fitness = np.array([result.series("best_fitness"), result.series("avg_fitness")])
        if "train_reward" in result.metrics:
            assert np.isfinite(result.metrics["train_reward"]), lines
            assert not np.isinf(fitness).any(), lines  # NaN is a generation with no finite reward
        else:
            assert np.isfinite(result.model.outputs(variant.problem.train.x)).all(), lines
            assert np.isfinite(fitness).all(), lines
        finished += 1
    assert finished >= 18
