"""Islands: sub-populations that breed apart, and now and then exchange their best individuals."""

from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from gaexp.engine.jit import kernel
from gaexp.settings import Count, Defaulted, PositiveCount, default_values


class CompiledIslands(NamedTuple):
    """The islands of one population, in the form that the kernels take."""

    edges: np.ndarray  # island k has the rows from edges[k] up to edges[k + 1]
    interval: int
    migrants: int


class Islands(Defaulted):
    """How the GA's population is divided. conf/config.yaml explains the keys."""

    count: PositiveCount
    interval: PositiveCount
    migrants: Count

    @classmethod
    @override
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        return default_values()["islands"]

    def compiled(self, population: int) -> CompiledIslands:
        """These settings for a population of this size. The islands differ by one at most."""
        edges = np.arange(self.count + 1) * population // self.count
        return CompiledIslands(edges, self.interval, self.migrants if self.count > 1 else 0)

    def require_room(self, population: int, elitism: int) -> None:
        """Refuse islands that are too small to breed, or to take in their migrants."""
        smallest = population // self.count
        needed = max(2, elitism + 1, 2 * self.migrants)
        if self.count > 1 and smallest < needed:
            raise ValueError(
                f"islands.count={self.count} leaves {smallest} of population={population} on an "
                f"island, and with elitism={elitism} and islands.migrants={self.migrants} each "
                f"needs {needed}. Lower islands.count, or raise population."
            )


@kernel
def choose_migrants(islands: CompiledIslands, order: np.ndarray, origins: np.ndarray) -> None:
    """Fill `origins` so that each island's best replace the worst of the next one in a ring.

    `order` has each island's rows best first, counted from that island's edge.
    """
    edges, count = islands.edges, len(islands.edges) - 1
    for i in range(len(origins)):
        origins[i] = i
    for island in range(count):
        home, start = edges[island], edges[(island + 1) % count]
        end = edges[(island + 1) % count + 1]
        for k in range(islands.migrants):
            origins[start + order[end - 1 - k]] = home + order[home + k]
