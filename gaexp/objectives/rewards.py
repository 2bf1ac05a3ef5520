"""Minus a network's reward in a task, as an objective."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import override

from gaexp.engine import episodes
from gaexp.engine.policies import Policy
from gaexp.engine.program import Program
from gaexp.engine.scoring import ERROR, NORMALISED, OBJECTIVE
from gaexp.networks.lowering import lower
from gaexp.networks.model import Model
from gaexp.networks.network import Network
from gaexp.networks.policy import policy_of, prepare_policy
from gaexp.networks.scaling import Scaling
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives import parallel
from gaexp.objectives.objective import NetworkObjective
from gaexp.objectives.processes import Processes
from gaexp.tasks.callables import Networks, OneNetwork, Responder
from gaexp.tasks.scripted import ScriptedTask
from gaexp.tasks.simulated import SimulatedTask
from gaexp.tasks.task import RECORDED_STEPS, Episode, Split, Task

EPISODES_PER_THREAD = 200  # fewer than this do not repay waking a thread
EPISODES_PER_BATCH = 20_000  # a time limit is checked at least this often
RANDOM_NETWORKS = 5
_STARTING = threading.Lock()

Rewards = Callable[[np.ndarray, Split], np.ndarray]  # of each row of a matrix of weights
T = TypeVar("T", bound=Task)


@dataclass(frozen=True, eq=False)
class RewardObjective(NetworkObjective, Generic[T]):
    """A network in a task. Threads can share one."""

    task: T
    network: Network
    scaling: Scaling
    precision: str
    cores: int  # how many all its runs together may use

    @override
    def model(self, weights: ArrayLike) -> Model:
        columns, vector = (self.task.inputs, self.task.targets), self._vector_of(weights)
        return Model(*columns, self.network, vector, self.scaling, softmax=False, is_policy=True)

    def rewards(self, weights: ArrayLike, split: Split = "train") -> np.ndarray:
        """The reward of each row of weights, in float64. One that is not finite is -infinity."""
        return _finite_or_worst(self._rewarder("float64")(self._matrix_of(weights), split))

    @override
    def errors(self, weights: ArrayLike) -> np.ndarray:
        return -self.rewards(weights)

    @abstractmethod
    def episode(self, weights: ArrayLike) -> Episode | None:
        """The first test episode with these weights, if the task has episodes."""

    @cached_property
    def random_rewards(self) -> dict[Split, float]:
        """For each split, the median reward of a few networks with random weights."""
        weights = np.random.default_rng(0).normal(size=(RANDOM_NETWORKS, self.size))
        return {each: float(np.median(self.rewards(weights, each))) for each in self.task.splits}

    @property
    @override
    def is_reward(self) -> bool:
        return True

    @property
    @override
    def why_no_gradient(self) -> str:
        return "a reward has none"

    @property
    @override
    def error_of_range(self) -> float:
        return abs(self.task.target_reward or self.task.threshold or 1.0)

    @override
    def scorer(
        self, population: int, workers: int, solve: bool, out_of_time: Callable[[], bool] | None
    ) -> Any:
        threads, batch = self._portions(population, workers)
        threaded = parallel.on_threads([self._lone_scorer() for _ in range(threads)], 1)
        return parallel.until(out_of_time, threaded, batch) if out_of_time else threaded

    def _lone_scorer(self) -> parallel.Score:
        rewarder, target = self._rewarder(self.precision), self.task.target_reward

        def score(weights: np.ndarray, which: np.ndarray, scores: np.ndarray) -> None:
            if len(which):
                errors = -_finite_or_worst(rewarder(weights[which], "train"))
                shortfalls = np.nan if target is None else np.maximum(target + errors, 0)
                scores[OBJECTIVE, which] = scores[ERROR, which] = errors
                scores[NORMALISED, which] = shortfalls / self.error_of_range

        return score

    @abstractmethod
    def _rewarder(self, precision: str) -> Rewards:
        """What one thread computes rewards with."""

    @abstractmethod
    def _portions(self, population: int, workers: int) -> tuple[int, int]:
        """How many threads share a generation, and how many individuals make a batch."""

    @cached_property
    def program(self) -> Program:
        """The network as the steps that the kernels interpret."""
        return lower(self.network, self.scaling.features)

    def _policy(self, precision: str) -> Policy:
        return policy_of(self.program, self.scaling, precision)


class SimulatedObjective(RewardObjective[SimulatedTask]):
    """The mean total reward over a split's start states, in a compiled simulator."""

    @override
    def _rewarder(self, precision: str) -> Rewards:
        arena, no_record = self._arena(precision), np.empty((0, 0))

        def rewards(weights: np.ndarray, split: Split) -> np.ndarray:
            starts = self.task.starts[split]
            totals = np.empty((len(weights), len(starts)))
            episodes.play(arena, weights, starts, totals, no_record)
            return totals.mean(axis=1)

        return rewards

    @override
    def _portions(self, population: int, workers: int) -> tuple[int, int]:
        each = len(self.task.starts["train"])
        threads = max(1, min(workers, population * each // EPISODES_PER_THREAD))
        return threads, threads * max(8, EPISODES_PER_BATCH // (each * self.size))

    @override
    def episode(self, weights: ArrayLike) -> Episode:
        arena, start = self._arena("float64"), self.task.starts["test"][:1]
        record = np.zeros((RECORDED_STEPS, len(arena.tiles)))
        episodes.play(arena, self._vector_of(weights)[None], start, np.empty((1, 1)), record)
        steps = record[: np.count_nonzero(record[:-1, episodes.STEPS_LEFT]) + 1]
        actions = steps[:, [episodes.ACTION]]
        actions = actions if self.task.is_discrete else actions.clip(*self.task.bounds[0])
        return Episode(steps[:, episodes.OBSERVATION :], actions, steps[:, episodes.REWARD])

    def _arena(self, precision: str) -> episodes.Arena:
        task, policy = self.task, self._policy(precision)
        return episodes.arena(policy, task.name, len(task.inputs), task.is_discrete, task.steps)


class ScriptedObjective(RewardObjective[ScriptedTask]):
    """The reward that Python code gives. With several cores, that code runs in other processes."""

    @override
    def _rewarder(self, precision: str) -> Rewards:
        if self.cores == 1:
            return self._local_rewarder()
        with _STARTING:  # the threads of a sweep must find the same processes
            return self._processes

    @cached_property
    def _processes(self) -> Processes:
        plain = replace(self)  # a copy, without what is cached
        return Processes(plain._local_rewarder, self.task.import_paths)

    def _local_rewarder(self) -> Rewards:
        judge = self.task.judge()
        responder = self._responder(self.cores if self.task.takes_whole_population else 1)
        return lambda weights, split: judge(Networks(responder, weights), split)

    @override
    def _portions(self, population: int, workers: int) -> tuple[int, int]:
        if self.task.takes_whole_population:
            return 1, 2**62
        return min(workers, population), workers

    @override
    def episode(self, weights: ArrayLike) -> Episode | None:
        return self.task.episode(OneNetwork(self._responder(1), self._vector_of(weights)))

    def _responder(self, threads: int) -> Responder:
        policies = [self._policy("float64") for _ in range(threads)]
        bounds = np.array([each.clip or (-np.inf, np.inf) for each in self.scaling.outputs])
        return Responder(policies, len(self.task.inputs), bounds)


def reward_objective(task: Task, spec: NetworkSpec, precision: str, cores: int) -> RewardObjective:
    """Build the network for the task."""
    kind: Any = SimulatedObjective if isinstance(task, SimulatedTask) else ScriptedObjective
    return kind(task, *prepare_policy(spec, task), precision, cores)


def _finite_or_worst(rewards: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(rewards), rewards, -np.inf)
