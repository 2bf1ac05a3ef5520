"""The shapes that are timed, on synthetic rows that every contender gets alike."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

START_STD, MUTATION_STD, MUTATION_RATE, CROSSOVER = 0.5, 0.1, 0.1, 0.8


class Workload(NamedTuple):
    sizes: tuple[int, ...]  # inputs, hidden layers, outputs; the outputs are linear
    rows: int
    population: int
    generations: int
    product: bool = False  # the hidden units are products, not tanh

    @property
    def weights(self) -> int:
        return sum(stop - start for start, stop, _, _ in self.spans())

    def spans(self) -> list[tuple[int, int, int, int]]:
        """Each layer's (first weight, end, units, inputs with the bias)."""
        spans, start = [], 0
        for depth, (inputs, units) in enumerate(pairwise(self.sizes)):
            inputs += not (self.product and depth == 0)
            spans.append((start, start + units * inputs, units, inputs))
            start += units * inputs
        return spans

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        if self.rows == 4:
            return np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]]), np.array(
                [[-1.0], [1], [1], [-1]]
            )
        rng = np.random.default_rng(0)
        x = rng.normal(size=(self.rows, self.sizes[0]))
        y = np.sin(x @ rng.normal(size=(self.sizes[0], self.sizes[-1])) / np.sqrt(self.sizes[0]))
        return np.exp(x / 3) if self.product else x, y


MAIN = {
    "xor": Workload((2, 2, 1), 4, 50, 500),
    "iris": Workload((4, 6, 3), 75, 50, 500),
    "product": Workload((3, 8, 1), 200, 100, 500, product=True),
    "wide": Workload((13, 32, 1), 2000, 200, 50),
}
OTHERS = {
    "odd": Workload((7, 11, 2), 333, 37, 200),
    "deep": Workload((5, 9, 9, 9, 9, 9, 1), 500, 60, 100),
    "long": Workload((8, 10, 1), 100_000, 30, 10),
    "few": Workload((4, 6, 3), 75, 10, 500),
    "many": Workload((4, 6, 1), 75, 5000, 20),
}
WORKLOADS = MAIN | OTHERS


def problem(name: str) -> object:
    """The rows as a gaexp problem, for `_target_`."""
    from gaexp.problems.problem import Column, Problem, Rows

    rows = Rows(*WORKLOADS[name].data())
    inputs, targets = (
        tuple(Column(f"c{i}") for i in range(each.shape[1])) for each in (rows.x, rows.y)
    )
    return Problem(inputs, targets, rows, rows[:0], rows[:0])
