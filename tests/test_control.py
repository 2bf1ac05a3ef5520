"""The compiled control tasks, against Gymnasium and against Newton's laws."""

import json
import runpy
from math import radians

import gymnasium
import numpy as np
import pytest
from helpers import cli, plan, series, stored_runs

import gaexp
from gaexp.engine import episodes
from gaexp.exports.python_file import as_python
from gaexp.networks import model_file

GYMNASIUM = {"cartpole": "CartPole-v1", "pendulum": "Pendulum-v1", "acrobot": "Acrobot-v1"}


def objective(name, network=None, **keys):
    return gaexp.objective_for(gaexp.task(name, **keys), network or gaexp.mlp([4]))


def started_at(name, state):
    environment = gymnasium.make(GYMNASIUM[name])
    environment.reset(seed=0)
    environment.unwrapped.state = np.array(state)
    return environment


def observed(name, state):
    """Gymnasium rounds its observations to float32, so they are made from its state here."""
    if name == "cartpole":
        return state
    angles, spins = np.split(np.array(state), 2)
    return [*np.column_stack([np.cos(angles), np.sin(angles)]).ravel(), *spins]


@pytest.mark.parametrize("name", GYMNASIUM)
def test_a_simulator_follows_gymnasium_from_the_same_states_and_actions(name):
    lengths = []
    for seed in range(12):
        played = objective(name, split_seed=seed)
        weights = np.random.default_rng(seed).normal(0, 2, (40, played.size))
        best_or_any = played.rewards(weights).argmax() if seed % 2 else 0
        episode = played.episode(weights[best_or_any])
        environment = started_at(name, played.task.starts["test"][0])
        for step, (seen, action, reward) in enumerate(zip(*episode, strict=True), 1):
            np.testing.assert_allclose(seen, observed(name, environment.unwrapped.state), atol=1e-7)
            _, earned, ended, *_ = environment.step(action if name == "pendulum" else int(*action))
            assert earned == pytest.approx(reward, abs=1e-7)
            assert ended == (step == len(episode.rewards))
            if step == 51:
                break
        lengths.append(len(episode.rewards))
    assert max(lengths) > 50 and (name == "pendulum" or min(lengths) < 500)


def double_pole_rates(state, force):
    """From the Lagrangian: a mass matrix for the cart and two uniform rods."""
    masses, halves = np.array([0.1, 0.01]), np.array([0.5, 0.05])
    angles, spins = state[2::2], state[3::2]
    matrix = np.diag([1 + masses.sum(), *(4 / 3 * masses * halves**2)])
    matrix[0, 1:] = matrix[1:, 0] = masses * halves * np.cos(angles)
    push = force - 5e-4 * np.sign(state[1]) + np.sum(masses * halves * spins**2 * np.sin(angles))
    torques = masses * 9.8 * halves * np.sin(angles) - 2e-6 * spins
    return np.column_stack([state[1::2], np.linalg.solve(matrix, [push, *torques])]).ravel()


def test_the_double_pole_follows_its_equations_of_motion():
    setup = plan("problem=double_pole", "trainer=es", "problem.target_reward=300")
    episode = setup.train().episode
    assert len(episode.rewards) > 50
    state, seconds = setup.problem.starts["test"][0], 0.01
    for seen, (force,) in zip(episode.observations[:50], episode.actions, strict=False):
        np.testing.assert_allclose(seen, state, atol=1e-9)
        for _ in range(2):
            a = double_pole_rates(state, force)
            b = double_pole_rates(state + a * seconds / 2, force)
            c = double_pole_rates(state + b * seconds / 2, force)
            d = double_pole_rates(state + c * seconds, force)
            state = state + (a + 2 * b + 2 * c + d) * seconds / 6


def test_the_double_pole_falls_at_36_degrees_and_starts_at_the_stated_angle():
    played = objective("double_pole", start_angle=4.5)
    assert played.task.starts["train"].tolist() == [[0, 0, radians(4.5), 0, 0, 0]]
    episode = played.episode(np.zeros(played.size))
    angle, spin = np.abs(episode.observations[-1].reshape(3, 2)[1:]).max(axis=0)
    assert radians(36) - 0.03 * spin < angle <= radians(36)
    assert episode.rewards.tolist() == [1] * (len(episode.rewards) - 1) + [0]


@pytest.mark.parametrize("name", GYMNASIUM)
@pytest.mark.parametrize(
    "network",
    [gaexp.mlp([3, 2], activation="relu"), gaexp.network("product", hidden=[2]), gaexp.mlp([])],
    ids=["relu", "product", "linear"],
)
def test_the_model_and_its_export_act_as_the_policy_did_in_training(name, network):
    played = objective(name, network)
    weights = np.random.default_rng(1).normal(size=played.size)
    episode, model = (
        played.episode(weights),
        model_file.loads(model_file.dumps(played.model(weights))),
    )
    exported = {}
    exec(as_python(model), exported)
    for seen, action in zip(episode.observations[:30], episode.actions, strict=False):
        np.testing.assert_allclose(model.act(seen), action, atol=1e-6)
        np.testing.assert_allclose(exported["act"](seen), action, atol=1e-6)
    assert gymnasium.make(GYMNASIUM[name]).action_space.contains(exported["act"](seen))


@pytest.mark.parametrize("name", ["cartpole", "acrobot"])
def test_a_reward_does_not_depend_on_the_other_individuals_or_episodes(name):
    played = objective(name, episodes=7)
    weights = np.random.default_rng(0).normal(0, 2, (37, played.size))
    together = played.rewards(weights)
    assert len(set(together)) > 3
    assert together.tolist() == [played.rewards(each).item() for each in weights]
    totals = np.empty((7, 37, 1))
    for start, each in zip(played.task.starts["train"], totals, strict=True):
        episodes.play(played._arena("float64"), weights, start[None], each, np.empty((0, 0)))
    np.testing.assert_allclose(totals.mean(axis=0)[:, 0], together)


@pytest.mark.parametrize("name", [*GYMNASIUM, "double_pole"])
def test_a_policy_that_overflows_ranks_last_and_harms_no_neighbour(name):
    played = objective(name, gaexp.mlp([2], activation="linear", output_activation="linear"))
    weights = np.random.default_rng(0).normal(size=(9, played.size))
    sound = played.errors(weights)
    weights[2], weights[5] = np.nan, 1e200
    errors = played.errors(weights)
    assert errors[2] == errors[5] == np.inf
    assert np.delete(errors, [2, 5]).tolist() == np.delete(sound, [2, 5]).tolist()


@pytest.mark.parametrize("name", [*GYMNASIUM, "double_pole"])
def test_the_test_has_start_states_that_training_never_saw(name):
    starts = gaexp.task(name).starts
    assert not {*map(tuple, starts["train"])} & {*map(tuple, starts["test"])}


@pytest.mark.parametrize("selection", ["ratio", "roulette selection.normalisation=norm", "rank"])
@pytest.mark.parametrize("name", ["cartpole", "pendulum"])
def test_every_selection_raises_rewards_of_either_sign(name, selection):
    keys = "problem.episodes=2", "problem.target_reward=null", "generations=25", "population=40"
    average = plan(f"problem={name}", *keys, *f"selection={selection}".split()).train()
    rewards = average.series("avg_fitness")
    assert rewards[-5:].mean() > rewards[0] + 100


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("trainer=bp", "needs a gradient.*trainer=ga"),
        ("trainer=hybrid", "needs a gradient"),
        ("network=auto", "need a table"),
        ("penalty=weight_decay", "needs a table"),
        ("init.fit=true", "needs a table"),
        ("solve_output=true", "needs a table"),
        ("stop.error=0.1 problem.target_reward=null", "target_reward"),
        ("problem.episodes=0", "problem.episodes"),
    ],
)
def test_what_needs_a_table_or_a_gradient_is_refused_before_any_run(overrides, message):
    with pytest.raises(gaexp.UserError, match=message):
        plan("problem=cartpole", *overrides.split())


def test_a_policy_is_trained_tracked_exported_and_earns_its_reward_in_gymnasium(store, folder):
    assert "Solved" in cli("problem=acrobot", "problem.episodes=16", "generations=40").stdout
    (run,) = stored_runs(store)
    metrics, best = run.data.metrics, series(store, run, "best_fitness")
    assert metrics["solved"] == 1 and metrics["random_test_reward"] < -300
    assert best[-1][1] == metrics["train_reward"] > series(store, run, "avg_fitness")[-1][1]
    cli("export", "latest", "-o", "policy.py")
    act, environment = runpy.run_path("policy.py")["act"], gymnasium.make("Acrobot-v1")
    total = 0
    for seed in range(10):
        seen, ended = environment.reset(seed=seed)[0], False
        while not ended:
            seen, reward, *ends, _ = environment.step(act(seen))
            total, ended = total + reward, any(ends)
    assert total / 10 > -130
    (episode,) = folder.glob("runs/**/episode.json")
    assert json.loads(episode.read_text())["rewards"][-1] == 0


@pytest.mark.parametrize(
    ("name", "trainer"),
    [("cartpole", "de"), ("pendulum", "es"), ("acrobot", "ga"), ("double_pole", "nsga2")],
)
def test_a_run_is_the_same_when_resumed_and_on_more_workers(name, trainer):
    keys = "problem.target_reward=null", "problem.test_episodes=1", "generations=4", "population=20"
    setup = plan(f"problem={name}", f"trainer={trainer}", *keys)
    straight, cut = setup.train(workers=1), setup.training(0)
    next(cut.steps())
    assert cut.points < 4
    resumed = setup.training(0, workers=3, saved=cut.save())
    list(resumed.steps())
    assert resumed.result().history.tobytes() == straight.history.tobytes()
    assert resumed.result().weights.tolist() == straight.weights.tolist()
