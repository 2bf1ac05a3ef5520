"""Any Gymnasium environment as a task."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from typing_extensions import override

from gaexp import plugins
from gaexp.errors import UserError, command
from gaexp.settings import Plugin
from gaexp.tables.description import Column
from gaexp.tasks.callables import Networks, OneNetwork
from gaexp.tasks.scripted import Judge, ScriptedTask
from gaexp.tasks.settings import Gym
from gaexp.tasks.task import RECORDED_STEPS, Episode, Split, generator, numbered

STEPS_WITHOUT_LIMIT = 1000  # ends the episodes of an environment that has no limit of its own
RANDOM_EPISODES = 5  # of random actions, as the bounds of a space are too wide to scale by
MARGIN = 0.05  # training aims this far above the threshold, as test rewards tend to be lower


@dataclass(frozen=True, eq=False, kw_only=True)
class GymTask(ScriptedTask):
    """A network's mean total reward over episodes that are reset with fixed seeds."""

    settings: Gym
    registered: Any  # its EnvSpec, since another process may not have it in its registry

    @override
    def judge(self) -> Judge:
        environment = _make(self.settings, self.registered)

        def total(network: OneNetwork, seed: int) -> float:
            return sum(step[2] for step in self._steps(environment, network, seed))

        def judge(networks: Networks, split: Split) -> np.ndarray:
            seeds = _seeds(self.settings, split)
            with _explained(self.name):
                return np.array([np.mean([total(each, n) for n in seeds]) for each in networks])

        weakref.finalize(judge, environment.close)
        return judge

    @override
    def episode(self, network: OneNetwork) -> Episode:
        with closing(_make(self.settings, self.registered)) as environment, _explained(self.name):
            steps = self._steps(environment, network, _seeds(self.settings, "test")[0])
            observations, actions, rewards = zip(*islice(steps, RECORDED_STEPS), strict=True)
        taken = np.array(actions, float).reshape(len(rewards), -1)
        first = int(self.targets[0].labels[0]) if self.is_discrete else 0
        return Episode(np.array(observations), taken - first, np.array(rewards))

    def _steps(self, environment: Any, network: OneNetwork, seed: int) -> Iterator[tuple]:
        space, is_discrete = environment.action_space, self.is_discrete

        def act(observation: np.ndarray) -> Any:
            outputs = network(observation)
            if not np.isfinite(outputs.sum()):
                return None
            if is_discrete:
                return int(space.start + (outputs.argmax() if space.n > 2 else outputs[0] > 0.5))
            return outputs.astype(space.dtype).reshape(space.shape)

        return _play(environment, act, seed)


def gym(settings: Gym) -> GymTask:
    """The task of the environment that the settings name."""
    gymnasium, name = _gymnasium(), settings.env
    if not name:
        raise UserError("problem=gym needs an environment. Add problem.env=CartPole-v1, say.")
    modules = tuple(name.split(":")[:-1])
    code = [plugins.refresh(Plugin.model_validate({"_target_": each})) for each in modules]
    with closing(_make(settings, name)) as environment, _explained(name):
        registered = gymnasium.spec(environment.unwrapped.spec.id)
        targets, bounds = _actions_of(environment.action_space, settings)
        seen, earned = _random_episodes(environment, settings)
        threshold = settings.threshold
        threshold = environment.spec.reward_threshold if threshold is None else threshold
        is_flattened = type(environment).__name__ == "FlattenObservation"
    target = settings.target_reward
    if target == "auto":
        target = None if threshold is None else threshold + MARGIN * abs(threshold)
    note = "The observations are not a vector, so a policy takes them from FlattenObservation."
    return GymTask(
        name=name,
        inputs=numbered("x", seen.shape[1]),
        targets=targets,
        centers=seen.mean(axis=0),
        spreads=np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0), 1),
        bounds=bounds,
        target_reward=target,
        threshold=threshold,
        identity=repr((settings.model_dump(), code, seen.sum(axis=0).tolist(), earned)),
        notes=(note,) * is_flattened,
        import_paths=modules,
        settings=settings,
        registered=registered,
    )


def _gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        install = command("install", "gymnasium", module="pip")
        raise UserError(f"problem=gym needs Gymnasium. Install it with: {install}") from None
    return gymnasium


def _make(settings: Gym, name_or_spec: Any) -> Any:
    gymnasium = _gymnasium()
    with _explained(str(settings.env)):
        keys: dict[str, Any] = {"disable_env_checker": True, "max_episode_steps": settings.steps}
        environment = gymnasium.make(name_or_spec, **keys | settings.options)
        if not (environment.spec and environment.spec.max_episode_steps):
            environment = gymnasium.wrappers.TimeLimit(environment, STEPS_WITHOUT_LIMIT)
        space = environment.observation_space
        is_vector = isinstance(space, gymnasium.spaces.Box) and len(space.shape) == 1
        return environment if is_vector else gymnasium.wrappers.FlattenObservation(environment)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        raise UserError(
            f"The environment '{name}' raised {type(error).__name__}: {str(error).rstrip('.')}. "
            "Check problem.env and problem.options, and the environment's code."
        ) from error


def _actions_of(space: Any, settings: Gym) -> tuple[tuple[Column, ...], np.ndarray]:
    """The action's columns, and the bounds of the network's outputs."""
    from gymnasium.spaces import Box, Discrete

    if isinstance(space, Discrete) and space.n > 1:
        labels = tuple(map(str, range(space.start, space.start + space.n)))
        return (Column("action", labels),), np.array([[0.0, 1.0]])
    if isinstance(space, Box) and np.issubdtype(space.dtype, np.floating):
        bounds = np.column_stack([space.low.ravel(), space.high.ravel()]).astype(float)
        return numbered("action", len(bounds)), bounds
    raise UserError(
        f"The actions of '{settings.env}' are {space}. gaexp takes a Discrete space of two or "
        "more, or a Box of floats. Register the environment with a wrapper that makes them so."
    )


def _random_episodes(environment: Any, settings: Gym) -> tuple[np.ndarray, float]:
    """The observations and the total reward of random actions. They give the inputs' scale."""
    space = environment.action_space
    space.seed(settings.split_seed)
    first = _seeds(settings, "train")[0]
    episodes = (
        islice(_play(environment, lambda _: space.sample(), first + 2 * n), RECORDED_STEPS)
        for n in range(RANDOM_EPISODES)
    )
    observations, _, rewards = zip(*chain(*episodes), strict=True)
    seen = np.array(observations)
    if not np.isfinite(seen).all():
        raise UserError(f"'{settings.env}' gives observations that are NaN or infinite. Clip them.")
    return seen, sum(rewards)


def _seeds(settings: Gym, split: Split) -> list[int]:
    """Training's seeds are even and the test's are odd, so the two share none."""
    count = settings.episodes if split == "train" else settings.test_episodes
    drawn = generator(settings.split_seed, split).integers(2**29, size=count)
    return (2 * drawn + (split == "test")).tolist()


def _play(environment: Any, act: Callable[[np.ndarray], Any], seed: int) -> Iterator[tuple]:
    """Each step's observation, action and reward. Without an action, the reward is NaN."""
    observation, has_ended = environment.reset(seed=seed)[0], False
    while not has_ended:
        seen = np.array(observation, float)  # an environment may reuse its array
        if (action := act(seen)) is None:
            yield seen, np.nan, np.nan
            return
        observation, reward, is_terminal, is_truncated, _ = environment.step(action)
        yield seen, action, float(reward)
        has_ended = is_terminal or is_truncated
