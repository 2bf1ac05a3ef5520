"""What all problems without a table have in common."""

import hashlib
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gaexp.tables.description import Column

Split = Literal["train", "test"]
RECORDED_STEPS = 1000  # the most steps of an episode that are kept for the report


class Episode(NamedTuple):
    """What a policy saw, did and earned, with a row for each step."""

    observations: np.ndarray
    actions: np.ndarray  # a discrete action is its index
    rewards: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """A problem in which a network earns a reward, and has no expected outputs to learn from."""

    name: str
    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]  # the outputs; a discrete action is one column with labels
    centers: np.ndarray  # a network sees (input - center) / spread
    spreads: np.ndarray
    bounds: np.ndarray  # the least and the most of each output, which may be infinite
    target_reward: float | None  # the training reward that ends a run
    threshold: float | None  # the reward from which the task counts as solved
    judged_on: Split = "test"  # the split whose reward must reach the threshold
    splits: tuple[Split, ...] = ("train", "test")
    identity: str  # all else that its rewards depend on
    notes: tuple[str, ...] = ()

    @property
    def is_discrete(self) -> bool:
        """Whether an action is one of a few, and not a vector of numbers."""
        return bool(self.targets[0].labels)

    def digest(self) -> str:
        """A hash that changes with anything that can change a reward, or end a run."""
        content = self.name, self.inputs, self.targets, self.target_reward, self.threshold
        return hashlib.sha256(repr((content, self.identity)).encode()).hexdigest()


def generator(split_seed: int, split: Split) -> np.random.Generator:
    """The source of a split's start states, which is the same for every network and every seed."""
    return np.random.default_rng([split_seed, split == "test"])


def numbered(name: str, count: int) -> tuple[Column, ...]:
    """Columns such as x1, x2 and x3. A lone one has no number."""
    return tuple(Column(f"{name}{n if count > 1 else ''}") for n in range(1, count + 1))
