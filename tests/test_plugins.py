"""Users' trainers and operators."""

import importlib
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import kill_and_resume
import numpy as np
import pytest
from helpers import cli, plan

import gaexp
from gaexp import UserError
from gaexp.training import Training

EXAMPLE = Path(__file__).parent.parent / "docs/example"
X = np.linspace(-3, 3, 40)
WAVE, NETWORK = gaexp.Problem.from_arrays(X, np.sin(X)), gaexp.mlp([3])


def resumed_at_every_step(setup, monkeypatch):
    monkeypatch.setattr("gaexp.trainers.driver.SECONDS_BETWEEN_PAUSES", 0)
    saved = None
    while True:
        training = Training(setup, 0, saved=saved)
        if next(training.steps(), "ended") == "ended":
            return training.result()
        saved = training.save()


@pytest.mark.parametrize(
    "line",
    [
        "trainer=my_de",
        "trainer=my_de solve_output=true",
        "trainer=separable_cma init.fit=true",
        "mutation=self_adaptive",
    ],
)
def test_the_examples_learn_and_resume_exactly(line, monkeypatch):
    setup = plan(
        "problem=wave", "generations=40", "population=20", *line.split(), config_dir=EXAMPLE
    )
    straight = setup.train()
    assert straight.series("best_error").min() < straight.series("mean_error")[0] / 20
    assert resumed_at_every_step(setup, monkeypatch).history.tobytes() == straight.history.tobytes()


def test_a_sweep_of_a_users_trainer_survives_a_kill(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "mine")
    sweep = (
        "-cd",
        str(tmp_path / "mine"),
        "-m",
        "problem=cmos",
        "trainer=ga,my_de",
        "generations=5000",
    )
    kill_and_resume.check(tmp_path, 1, 0, (*sweep, "population=20"))


class RandomSearch:
    def __init__(self, size, population, rng, growth=0):
        self.size, self.count, self.rng, self.growth = size, population, rng, growth

    def ask(self):
        return self.rng.normal(size=(self.count, self.size))

    def tell(self, weights, errors):
        self.count += self.growth


def test_a_trainer_is_told_the_objectives_errors_and_held_to_the_budget():
    told = []

    class Listener(RandomSearch):
        def tell(self, weights, errors):
            super().tell(weights, errors)
            told.append((weights, errors))

    trainer = gaexp.AskTell(optimiser=Listener, population=10, growth=10, stop={"evaluations": 95})
    result = gaexp.train(WAVE, NETWORK, trainer)
    assert (result.stop_reason, result.metrics["evaluations"]) == ("evaluation_budget", 60)
    for weights, errors in told:
        np.testing.assert_allclose(errors, gaexp.objective_for(WAVE, NETWORK).errors(weights))
    assert result.metrics["train_sse"] == pytest.approx(min(errors.min() for _, errors in told))


def test_a_shrinking_population_uses_the_whole_budget():
    trainer = gaexp.AskTell(
        optimiser=RandomSearch, population=60, growth=-50, stop={"evaluations": 70}
    )
    assert gaexp.train(WAVE, NETWORK, trainer.but(generations=2)).metrics["evaluations"] == 70


@pytest.mark.parametrize("key", ["population", "kind"])
def test_a_trainers_key_never_shadows_one_of_gaexps(folder, key):
    (folder / "trainer").mkdir()
    (folder / "trainer/mine.yaml").write_text(f"_target_: test_plugins.RandomSearch\n{key}: 7")
    with pytest.raises(UserError, match=f"key .{key}. "):
        plan("trainer=mine", config_dir=folder)


class Cooling:
    def __init__(self):
        self.step = 1.0

    def __call__(self, genes, rng):
        self.step *= 0.8
        return genes + self.step * rng.normal(size=genes.shape)


def test_an_operators_attributes_are_resumed(monkeypatch):
    setup = replace(plan("problem=xor"), trainer=gaexp.GA(mutation=Cooling, generations=9))
    assert (
        resumed_at_every_step(setup, monkeypatch).history.tobytes()
        == setup.train().history.tobytes()
    )


def test_each_run_gets_its_own_copy_of_an_operator():
    trainer = gaexp.GA(mutation=Cooling(), generations=9)
    assert gaexp.train(WAVE, NETWORK, trainer).error == gaexp.train(WAVE, NETWORK, trainer).error


class Quitter(RandomSearch):
    """Better than random search, on the few seeds on which it does not give up."""

    def __init__(self, size, population, rng):
        super().__init__(size, 50 * population, rng)
        if rng.random() < 0.7:
            sys.exit(0)


def test_a_trainer_cannot_win_by_failing_on_its_bad_seeds(store, folder):
    (folder / "trainer").mkdir()
    for name in ("RandomSearch", "Quitter"):
        (folder / f"trainer/{name}.yaml").write_text(f"_target_: test_plugins.{name}")
    lines = "problem=diabetes", "trainer=RandomSearch,Quitter", "generations=1", "repeats=20"
    tests = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    for done in (cli("-m", "-cd", ".", *lines, code=1, env=tests), cli("report")):
        assert "1. trainer=RandomSearch" in done.stdout
        assert "A failed run counts as the worst" in done.stdout


class Unseeded(RandomSearch):
    def ask(self):
        return np.random.default_rng().normal(size=(self.count, self.size))


def test_a_trainer_that_ignores_its_generator_is_not_resumed_wrongly(monkeypatch):
    setup = plan("problem=xor")
    setup = replace(setup, trainer=gaexp.AskTell(optimiser=Unseeded))
    with pytest.raises(UserError, match="Draw every random number from `rng`"):
        resumed_at_every_step(setup, monkeypatch)


class Flat(RandomSearch):
    def ask(self):
        return np.zeros(self.size)


class Faulty(RandomSearch):
    def tell(self, weights, errors):
        return 1 / 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"optimiser": Flat}, "a row of 10 numbers"),
        ({"optimiser": Faulty}, r"ZeroDivisionError.*test_plugins.py, line"),
        ({"optimiser": dict}, "must be a class with ask"),
        ({"optimiser": RandomSearch, "groth": 1}, "unexpected keyword argument 'groth'"),
        ({"optimiser": RandomSearch, "init": {"fit": True}}, "a parameter `start`"),
    ],
)
def test_a_faulty_trainer_gets_a_message(keys, message):
    with pytest.raises(UserError, match=message):
        gaexp.train(WAVE, NETWORK, gaexp.AskTell(**keys))


@pytest.mark.parametrize("elitism", [0, 1, 2, 3])
def test_the_pairs_that_a_selection_names_mate(elitism):
    mates = []

    def with_itself(errors, rng):
        return np.repeat(rng.permutation(len(errors)), 2)[: len(errors)]

    def watch(genes, rng):
        mates.extend((a == b).all() for a, b in zip(genes[::2], genes[1::2], strict=False))
        return genes

    trainer = gaexp.GA(selection=with_itself, crossover=watch, elitism=elitism, generations=2)
    gaexp.train(WAVE, NETWORK, trainer)
    assert mates == [True] * ((50 - elitism) // 2)


def test_an_operator_gets_the_generation_its_parents_errors_and_their_state():
    objective, generations = gaexp.objective_for(WAVE, NETWORK), []

    def mutation(genes, rng, generation, parent_errors, state):
        generations.append(generation)
        np.testing.assert_allclose(parent_errors, objective.errors(genes))
        if "genes" in state:
            np.testing.assert_array_equal(state["genes"], genes)
        state["genes"] = genes + rng.normal(size=genes.shape)
        return state["genes"]

    gaexp.train(
        WAVE, NETWORK, gaexp.GA(mutation=mutation, crossover="none", elitism=0, generations=6)
    )
    assert generations == [1, 2, 3, 4, 5]


@pytest.fixture
def operator_files(store, folder):
    (folder / "mutation").mkdir()
    (folder / "mutation/shift.yaml").write_text("_target_: edited_operator.shift")
    (folder / "edited_helper.py").write_text("STEP = 1\n")
    (folder / "edited_operator.py").write_text(
        "from edited_helper import STEP\ndef shift(genes, rng): return genes * 0 + STEP * 1\n"
    )
    yield folder
    for name in ("edited_helper", "edited_operator"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("imported_before", [False, True])
@pytest.mark.parametrize("file", ["edited_operator.py", "edited_helper.py"])
def test_an_edited_operator_runs_as_edited(operator_files, file, imported_before):
    def run():
        lines = "problem=diabetes", "mutation=shift", "generations=2", "elitism=0", "resume=true"
        return gaexp.run(*lines, config_dir=operator_files)[0]

    def error_of(value):
        objective = plan("problem=diabetes").objective
        return pytest.approx(objective.errors(np.full(objective.size, value))[0])

    path, first = sys.path.copy(), None
    if imported_before:
        sys.path.append(str(operator_files))
        importlib.import_module("edited_operator")
        sys.path.pop()
    else:
        first = run()
        assert first.result.series("best_error")[1] == error_of(1)
    Path(file).write_text(Path(file).read_text().replace("1\n", "2\n"))
    second = run()
    assert second.result.series("best_error")[1] == error_of(2)
    assert run().run_id == second.run_id != (first and first.run_id)
    assert sys.path == path


def test_a_function_that_is_defined_again_in_a_notebook_is_a_new_run(store, folder):
    (folder / "mutation").mkdir()
    (folder / "mutation/mine.yaml").write_text("_target_: __main__.mine")
    script = """
import gaexp
def run():
    return gaexp.run("problem=xor", "mutation=mine", "resume=true", config_dir=".")[0].skipped
def mine(genes, rng): return genes + 1
print(run(), run())
def mine(genes, rng): return genes + 2
print(run())
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"False True\nFalse\n"
