"""Totals, means and the like are left out by their arithmetic, and rows of data never are."""

import itertools

import numpy as np
import pandas as pd
import pytest

from gaexp.problems.table import load
from gaexp.tables.reading import read
from gaexp.tables.summary_rows import without_summary_rows

DATA = pd.DataFrame(np.random.default_rng(0).uniform(1, 60, (40, 2)).round(3), columns=["a", "b"])
DATA["y"] = (3 * DATA.a + 2 * DATA.b).round(3)
DATA.index = [f"S{i}" for i in range(40)]


def summary(rows=DATA, **statistics):
    return pd.DataFrame({label: rows.agg(name) for label, name in statistics.items()}).T.round(2)


def by_group(**statistics):
    groups = DATA[:12], DATA[12:30], DATA[30:]
    return [part for group in groups for part in (group, summary(group, **statistics))]


TABLES = {
    "total and average": [DATA, summary(Total="sum", Average="mean")],
    "no label": [DATA, summary(**{"": "sum"})],
    "mean and deviation": [DATA, summary(Mittelwert="mean", Streuung="std")],
    "chinese": [DATA, summary(合计="sum")],
    "median": [DATA, summary(Médiane="median")],
    "extremes": [DATA, summary(Мин="min", Макс="max")],
    "describe": [DATA, DATA.describe()],
    "an unknown statistic": [DATA, summary(Media="mean", Asimetría="skew")],
    "some columns": [DATA, summary(Summe="sum").assign(a=np.nan)],
    "sums beside a mean": [DATA, summary(Summe="sum").assign(a=DATA.a.mean())],
    "means beside a sum": [DATA, summary(Gesamt="mean").assign(y=DATA.y.sum())],
    "one sum": [DATA, summary(Gesamt="sum").assign(a=12.3, b=45.6)],
    "at the top": [summary(Gesamt="sum"), DATA],
    "subtotals": [*by_group(Zwischensumme="sum"), summary(Summe="sum")],
    "means of groups": by_group(moyenne="mean", écart="std"),
}
NEED_LABELS = ("median", "extremes", "an unknown statistic", "one sum")


def assert_trains_on_the_data(path):
    problem = load(str(path), "y", test_fraction=0, validation_fraction=0)
    assert np.hstack([problem.train.x, problem.train.y]).tolist() == DATA.to_numpy().tolist()
    assert "a summary of other rows" in " ".join(problem.notes)


@pytest.mark.parametrize("name", TABLES)
def test_summary_rows_are_left_out(tmp_path, name):
    pd.concat(TABLES[name]).to_csv(tmp_path / "t.csv")
    assert_trains_on_the_data(tmp_path / "t.csv")


@pytest.mark.parametrize("name", [n for n in TABLES if n not in (*NEED_LABELS, "describe")])
def test_they_need_no_labels(tmp_path, name):
    pd.concat(TABLES[name]).to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    assert_trains_on_the_data(tmp_path / "t.csv")


def test_a_label_may_stand_in_a_column_of_row_numbers(tmp_path):
    pd.concat([DATA.reset_index(drop=True), summary(Suma="sum")]).to_csv(tmp_path / "t.csv")
    assert_trains_on_the_data(tmp_path / "t.csv")


def ordinary_tables():
    """Small, sorted, designed and repetitive tables, in which coincidences are most likely."""
    grid = np.array(list(itertools.product([1.5, 2.5, 3.5], repeat=4)))
    yield np.column_stack([grid, np.minimum(grid.sum(axis=1), 9)])
    corners = np.array([*itertools.product([-1, 1], repeat=3), (0, 0, 0), (0, 0, 0)])
    yield np.column_stack([corners, corners @ [1, 2, 3] + 10])
    for x in [1, 2, 3], [100, 200, 300], [1, 1, 2, 4, 8, 16], range(1, 200), [5, 5, 10, 20, 40]:
        yield np.column_stack([x, 2.5 * np.array(x)])
    rng = np.random.default_rng(1)
    for _ in range(100):
        shape = rng.choice([4, 6, 10, 30, 200]), rng.integers(2, 6)
        values = rng.normal(rng.choice([0, 100]), rng.choice([0.5, 5]), shape).round(
            rng.integers(3)
        )
        yield np.sort(values, axis=0) if rng.random() < 0.3 else values


def test_rows_of_data_stay(tmp_path):
    for number, values in enumerate(ordinary_tables()):
        frame = pd.DataFrame(values).add_prefix("x")
        if number % 2:
            frame["site"] = np.array([*"abbbbbbbbbcccccccccd"])[20 * frame.index // len(frame)]
        frame.to_csv(tmp_path / "t.csv", index=False)
        assert len(without_summary_rows(read(str(tmp_path / "t.csv")))) == len(values), frame
