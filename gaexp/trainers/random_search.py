"""Random search (Brooks, 1958): the baseline that a method must beat to have learnt anything."""

from typing import Literal, NamedTuple

import numpy as np
from typing_extensions import override

from gaexp.engine.jit import slot
from gaexp.trainers.compiled_search import (
    CompiledSearch,
    GaussianStartTrainer,
    Generation,
    draw,
    loop_of,
)
from gaexp.trainers.trainer import Context, Search


class RandomSearch(GaussianStartTrainer):
    """Draws every generation like the first, and keeps the best individual."""

    kind: Literal["random"] = "random"

    @override
    def search(self, context: Context) -> Search:
        return CompiledSearch(self, context, Cloud(*self.first_cloud(context)), _loop)


class Cloud(NamedTuple):
    """The Gaussian that each weight is drawn from."""

    mean: np.ndarray
    std: np.ndarray


@slot
def _ask(cloud: Cloud, g: Generation, rng: np.random.Generator) -> None:
    draw(cloud.mean, cloud.std, g, rng)


@slot
def _tell(cloud: Cloud, g: Generation, rng: np.random.Generator) -> None:
    """Random search learns nothing."""


_loop = loop_of(_ask, _tell)
