"""Benchmark problems that come from a rule."""

from dataclasses import replace
from itertools import product

import numpy as np

from gaexp.problems.problem import Column, Problem, Rows


def _problem(train: Rows, test: Rows, target: Column) -> Problem:
    inputs = tuple(Column(f"x{i + 1}") for i in range(train.x.shape[1]))
    return Problem(inputs, (target,), train, train[:0], test)


def parity(bits: int) -> Problem:
    """Are an odd number of inputs -1? The truth table is all there is, so it is the test too."""
    x = np.array(list(product((1.0, -1.0), repeat=bits)))
    rows = Rows(x, (x < 0).sum(axis=1, keepdims=True) % 2.0)
    return _problem(rows, rows, Column("odd", ("0", "1")))


def xor() -> Problem:
    """Exclusive or of two inputs that are 0 or 1. Its four rows are the test too."""
    two_bits = parity(2)
    rows = replace(two_bits.train, x=(1 - two_bits.train.x) / 2)
    return _problem(rows, rows, Column("xor", ("0", "1")))


def continuous_xor(rows: int) -> Problem:
    """a + b - 2ab on the unit square, which is XOR at its corners."""
    x = np.random.default_rng(0).random((2 * rows, 2))
    both = Rows(x, (x.sum(axis=1) - 2 * x.prod(axis=1))[:, None])
    return _problem(both[:rows], both[rows:], Column("xor"))


def spirals() -> Problem:
    """Lang & Witbrock's two spirals, of 97 points each. The test points lie midway between."""

    def both_arms(steps: np.ndarray) -> Rows:
        angle, radius = steps * np.pi / 16, 6.5 * (104 - steps) / 104
        arm = radius[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
        return Rows(np.vstack([arm, -arm]), np.repeat([[0.0], [1.0]], len(steps), axis=0))

    return _problem(
        both_arms(np.arange(97)), both_arms(np.arange(96) + 0.5), Column("arm", ("0", "1"))
    )
