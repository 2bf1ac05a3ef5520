"""Users' own fitness functions and Gymnasium environments."""

import os
import signal
import subprocess
import time

import gymnasium
import numpy as np
import psutil
import pytest
from helpers import COMMAND, cli, plan, stored_runs

import gaexp
from gaexp import plugins

X = np.linspace(-1, 1, 9)[:, None]
SMALL = gaexp.GA(population=12, generations=6)


def lone(network):
    return 5 - np.sum((network(X) - X**2) ** 2)


def together(population):
    return 5 - np.sum((population(X) - X**2) ** 2, axis=(1, 2))


def one_row_at_a_time(network):
    return 5 - sum((network(x)[0] - x[0] ** 2) ** 2 for x in X)


def own_rows(population):
    return together(lambda x: population(np.tile(x, (len(population), 1, 1))))


def noisy(network, rng):
    x = rng.uniform(-1, 1, (9, 1))
    return -np.sum((network(x) - x**2) ** 2)


def trained(function, trainer=SMALL, workers=1, **keys):
    task = gaexp.task("fitness", function=function, **keys)
    return gaexp.train(task, gaexp.mlp([3]), trainer, workers=workers)


def test_the_highest_score_is_found_and_the_model_earns_it():
    result = trained(lone, gaexp.CMAES(population=12, generations=300), target_reward=4.999)
    assert result.stop_reason == "error_target" and result.metrics["solved"] == 1
    assert lone(result.model.predict) == pytest.approx(result.metrics["train_reward"])
    assert result.series("best_fitness")[-1] == result.metrics["train_reward"] >= 4.999
    assert "test_reward" not in result.metrics


@pytest.mark.parametrize("function", [together, one_row_at_a_time, own_rows])
def test_every_form_of_a_function_gives_the_same_run(function):
    np.testing.assert_allclose(trained(function).weights, trained(lone).weights)


def test_a_large_population_call_is_the_same_on_threads():
    task = gaexp.task("fitness", function=together)
    played, x = gaexp.objective_for(task, gaexp.mlp([20])), np.linspace(-1, 1, 8000)[None, :, None]
    weights = np.random.default_rng(0).normal(size=(7, played.size))
    outputs = played._responder(3)(weights, x)
    np.testing.assert_allclose(outputs, [played.model(each).predict(x[0]) for each in weights])


def test_other_processes_give_the_same_run_and_the_test_has_other_random_numbers(tmp_path):
    def noted(network, rng):
        (tmp_path / str(os.getpid())).touch()
        return noisy(network, rng)

    shared, alone = trained(noted, workers=2), trained(noisy)
    assert len({int(each.name) for each in tmp_path.iterdir()} - {os.getpid()}) == 2
    assert shared.history.tobytes() == alone.history.tobytes()
    assert shared.metrics["train_reward"] == shared.series("best_fitness")[-1]
    assert shared.metrics["test_reward"] != shared.metrics["train_reward"]


@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_a_score_that_is_not_finite_ranks_last(fault):
    result = trained(lambda network: fault if network.weights[0] > 0 else lone(network))
    assert result.weights[0] <= 0 and np.isfinite(result.series("avg_fitness")).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda network: np.nan, "No network had a finite reward"),
        (lambda network: None, "must return one number, and it returned None"),
        (lambda network: network(X), r"one number, and it returned the shape \(9, 1\)"),
        (lambda population: 1.0, "for each of the 12 networks"),
        (lambda network: network([1, 2]), r"takes 1 inputs.*test_own_fitness.py, line"),
        (lambda population: population([1]), "population takes rows × 1 inputs"),
        (lambda network: 1 / 0, "raised ZeroDivisionError"),
        (lambda network, size: 1, r"missing a required argument: 'size'.*\+problem.function"),
        ("my.score", "_target_=my.score"),
        (None, "needs your function"),
    ],
)
def test_a_faulty_function_gets_a_message(function, message):
    with pytest.raises(gaexp.UserError, match=message):
        trained(function)


def test_a_function_that_crashes_its_process_gets_a_message():
    with pytest.raises(gaexp.UserError, match="crashed"):
        trained(lambda network: os._exit(3), workers=2)


HANGS = """
import os, pathlib, time
calls = 0
def score(network):
    global calls
    calls += 1
    if pathlib.Path("hang").exists():
        time.sleep(0.01)
        if list(pathlib.Path("runs").rglob("*.npz")):
            pathlib.Path(f"hanging-{os.getpid()}").touch()
            while True:
                pass
    return -abs(network([0.5])[0] - 3)
"""


def test_ctrl_c_ends_a_function_that_hangs_and_the_run_resumes(store, folder):
    (folder / "mine.py").write_text(HANGS)
    (folder / "hang").touch()
    keys = ["problem=fitness", "problem.function._target_=mine.score", "population=10"]
    keys += ["generations=200", "mutation.rate=1"]
    process = subprocess.Popen(
        [*COMMAND, *keys, "workers=2"], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    deadline = time.monotonic() + 200
    while not (hanging := list(folder.glob("hanging-*"))):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    worker = psutil.Process(int(hanging[0].name.partition("-")[2]))
    os.killpg(process.pid, signal.SIGINT)
    message = process.communicate(timeout=60)[1]  # it returns once every child has closed stderr
    assert process.returncode == 130 and "resume=true" in message and "Traceback" not in message
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
    (folder / "hang").unlink()
    cli(*keys, "workers=1", "resume=true")
    (run,) = stored_runs(store)
    straight = plan(*keys, "workers=1").train().metrics
    assert run.data.metrics["train_reward"] == straight["train_reward"]


class Guessing(gymnasium.Env):
    """One step, whose reward is highest if the action follows the observation."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,), np.float64)

    def __init__(self, actions):
        spaces = gymnasium.spaces
        self.action_space = {
            "three": spaces.Discrete(3, start=-1),
            "box": spaces.Box(np.float32([-3, -np.inf]), np.float32([2, np.inf])),
            "several": spaces.MultiDiscrete([2, 2]),
        }[actions]

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.wanted = self.np_random.integers(-1, 2)
        return np.array([1000 + self.wanted / 100, 7.0]), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return np.zeros(2), -np.sum(np.abs(action - self.wanted)), True, False, {}


gymnasium.register("Guessing-v0", Guessing)


@pytest.mark.parametrize("actions", ["three", "box"])
def test_discrete_and_continuous_actions_are_learnt_and_stay_in_their_space(actions):
    task = gaexp.task("gym", env="Guessing-v0", options={"actions": actions}, episodes=12)
    result = gaexp.train(task, gaexp.mlp([3]), gaexp.ES(population=16, generations=50, sigma=0.03))
    assert result.metrics["test_reward"] > -0.4 > result.metrics["random_test_reward"]
    assert "solved" not in result.metrics
    environment = gymnasium.make("Guessing-v0", actions=actions)
    action = result.model.act(environment.reset(seed=0)[0])
    assert environment.action_space.contains(action)


def test_an_environment_without_vector_observations_is_flattened():
    task = gaexp.task("gym", env="FrozenLake-v1", episodes=2, test_episodes=2)
    result = gaexp.train(task, gaexp.mlp([]), gaexp.GA(population=4, generations=2))
    assert len(result.model.inputs) == 16 and "FlattenObservation" in task.notes[0]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "needs an environment"),
        ({"env": "CartPol-v1"}, "Did you mean: `CartPole`"),
        ({"env": "CartPole-v1", "options": {"mass": 2}}, "mass.*problem.options"),
        ({"env": "Guessing-v0", "options": {"actions": "several"}}, "MultiDiscrete"),
    ],
)
def test_an_unusable_environment_gets_a_message(keys, message):
    with pytest.raises(gaexp.UserError, match=message):
        gaexp.task("gym", **keys)


def test_an_environment_that_a_script_registers_works_in_other_processes():
    task = gaexp.task("gym", env="Guessing-v0", options={"actions": "three"}, test_episodes=3)
    alone, shared = (gaexp.train(task, gaexp.mlp([2]), SMALL, workers=n) for n in (1, 2))
    assert alone.history.tobytes() == shared.history.tobytes()


OWN_ENVIRONMENT = """
import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv
class Mine(CartPoleEnv):
    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation, {}, *rest
gymnasium.register("Mine-v0", Mine, max_episode_steps=1)
"""


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_a_run_keeps_the_code_that_it_began_with_and_an_edit_gives_another_digest(folder):
    keys = "problem=gym", "problem.env=my_gym:Mine-v0", "generations=1", "workers=2"
    (folder / "my_gym.py").write_text(OWN_ENVIRONMENT.format(1))
    with plugins.importing_from(folder):
        before = plan(*keys)
        (folder / "my_gym.py").write_text(OWN_ENVIRONMENT.format(222))
        assert before.train().metrics["train_reward"] == 1
        assert plan(*keys).problem.digest() != before.problem.digest()
