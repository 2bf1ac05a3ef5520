"""Copies in all but rounding or a timestamp stay together, and mere neighbours do not."""

import itertools

import numpy as np
import pandas as pd
import pytest

from gaexp.problems.problem import Problem
from gaexp.problems.table import load

ROWS = np.random.default_rng(0).normal(size=(50, 4))
TIMES = 1.7e9 + 60 * np.arange(200)


def significant(values, digits):
    return np.char.mod(f"%.{digits}g", values).astype(float)


COPIES = {
    "decimals": np.vstack([ROWS, ROWS.astype(np.float32), ROWS.round(6), ROWS.round(2)]),
    "digits": np.vstack([significant(ROWS * [1e6, 1, 1e-6, 9], n) for n in (3, 4, 5, 17)]),
    "a few": np.vstack([ROWS, ROWS[:8].round(3)]),
    "wide": np.vstack([np.random.default_rng(0).random((50, 40)).round(n) for n in (2, 5)]),
    "timestamp": np.c_[TIMES, np.tile(ROWS, (4, 1))],
    "timestamp and classes": np.c_[TIMES, np.tile(np.c_[ROWS, ROWS[:, 0] > 0], (4, 1))],
}


@pytest.mark.parametrize("name", COPIES)
def test_near_copies_stay_on_one_side(name):
    values = COPIES[name]
    origin = np.arange(len(values)) % 50
    # The weights tell which row went where.
    problem = Problem.from_arrays(values[:, :-1], values[:, -1], weights=1 + origin)
    for rows in problem.train, problem.test:
        assert len(set(zip(rows.groups, rows.weights, strict=True))) == len(set(rows.groups))
    assert len(set(problem.train.groups)) + len(set(problem.test.groups)) == 50
    assert "apart from" in problem.notes[0]


def neighbours(seed):
    rng = np.random.default_rng(seed)
    for size in 30, 300, 5000:
        a, b = rng.uniform(1, 10, (2, size))
        for x in a, np.unique(a.round(2)), np.arange(size) / 2, 1.7e9 + np.unique(a * 1e4 // 1):
            yield from ((x, y) for y in (x + 3, np.sin(x).round(2), x > np.median(x)))
        age = rng.integers(18, 80, size)
        yield from ((np.c_[a, age], y) for y in (b > 9.7, age > 50, a > 5, (a + age).round()))
        yield from ((np.c_[a, b], a * b), (100**-a, 1000**-a))
    grid = np.array(list(itertools.product(np.arange(40) / 4, [1, 2, 5], [0.1, 0.15])))
    yield from ((grid, y) for y in (grid.prod(axis=1), grid[:, 1], grid[:, 0] > 4))
    doses = np.tile(grid[:6], (20, 1))
    yield np.c_[TIMES[:120], doses], doses.prod(axis=1)


@pytest.mark.parametrize("seed", range(2))
def test_dense_gridded_and_coarse_tables_have_no_near_copies(seed):
    for x, y in neighbours(seed):
        assert Problem.from_arrays(x, y).train.groups is None


def test_a_test_file_loses_its_rounded_copies_of_training_rows(folder):
    table = pd.DataFrame(ROWS, columns=list("abcy"))
    table[:40].to_csv("train.csv", index=False)
    table[20:].round(3).to_csv("test.csv", index=False)
    assert load("train.csv", "y", test_path="test.csv").test.x.tolist() == (
        ROWS[40:, :3].round(3).tolist()
    )


def test_an_unneeded_column_with_gaps_hides_no_copies(folder):
    table = pd.DataFrame(COPIES["decimals"], columns=list("abcy"))
    table["spare"] = np.where(np.arange(200) % 3, np.random.default_rng(1).random(200), np.nan)
    table.drop(columns="a").assign(y=table.b).to_csv("t.csv", index=False)
    problem = load("t.csv", "y")
    assert [column.name for column in problem.inputs] == ["b", "c"]
    assert not set(problem.train.groups) & set(problem.test.groups)
