"""Cells that look like something else: dates like numbers, codes like gaps, units like typos."""

import numpy as np
import pandas as pd
import pytest

from gaexp.config.grid import variants_for
from gaexp.errors import UserError
from gaexp.problems.problem import Problem
from gaexp.problems.table import load

A, B, SPARE = np.random.default_rng(0).uniform(1, 10, (3, 60)).round(2)
DAYS = pd.date_range("2023-11-20", periods=60)
MONTHS = pd.date_range("2018-01-01", periods=60, freq="MS")


def loaded(columns, **options):
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    return load("t.csv", "y", **options)


@pytest.mark.parametrize("kind", [str, int])
@pytest.mark.parametrize(
    ("dates", "form"),
    [(DAYS, "%d%m%Y"), (DAYS, "%m%d%Y"), (DAYS, "%Y%m%d"), (DAYS, "%y%m%d"), (MONTHS, "%m%Y")],
)
def test_dates_without_punctuation_are_ordered_by_time(folder, dates, form, kind):
    order, y = dates.strftime(form).astype(kind), np.arange(60.0) ** 2
    for problem in (
        loaded({"d": order, "a": A, "y": y}, order="d"),
        Problem.from_arrays(A, y, order=order),
    ):
        assert problem.test.y[:, 0].tolist() == y[48:].tolist()


@pytest.mark.parametrize("order", [DAYS.strftime("%d%m%y"), ["01022024", "02012024"] * 30])
def test_ambiguous_ones_are_refused(folder, order):
    with pytest.raises(UserError, match="like 2024-03-31"):
        loaded({"d": order, "a": A, "y": B}, order="d")


@pytest.mark.parametrize("units", ["mW MW kW", "MPa mPa Pa", "mg Mg kg"])
def test_a_rare_unit_is_no_slip(folder, units):
    problem = loaded({"a": A, "unit": np.repeat(units.split(), [42, 3, 15]), "y": B})
    assert problem.inputs[1].labels == tuple(sorted(units.split()))


@pytest.mark.parametrize(
    ("cells", "missing", "labels"),
    [("EU NA AS", None, "AS EU NA"), ("EU NA AS", "NA", "AS EU"), ("YES NA NO", None, "NO YES")],
)
def test_na_is_a_label_among_two_letter_codes(folder, cells, missing, labels):
    table = {"a": A, "region": cells.split() * 20, "y": A + [0, 20, 100] * 20}
    assert loaded(table, missing=missing).inputs[1].labels == tuple(labels.split())


@pytest.mark.parametrize("gap", ["", "-"])
def test_a_mostly_empty_column_stays_only_if_it_is_needed(folder, gap):
    table = {"a": A, "b": np.where(np.arange(60) % 5 < 2, B.astype(str), gap)}
    needed = loaded(table | {"y": 3 * A + 2 * B})
    assert [column.name for column in needed.inputs] == ["a", "b"]
    y = 3 * A + SPARE
    assert loaded(table | {"y": y}).digest() == loaded({"a": A, "y": y}).digest()


def test_runs_differ_if_their_models_would_read_new_rows_differently(folder):
    table = pd.DataFrame({"a": A, "y": B})
    table.to_csv("points.csv", sep=";", index=False)
    table.to_csv("plain.csv", index=False)
    table.to_csv("commas.csv", sep=";", decimal=",", index=False)
    plain, points, *others = (
        variants_for("problem=csv", "problem.target=y", *f"problem.path={line}".split())[0]
        for line in (
            *("plain.csv", "points.csv", "commas.csv"),
            *("plain.csv problem.missing=-999", "plain.csv problem.decimal=point"),
        )
    )
    assert plain.digest == points.digest
    assert len({each.digest for each in (plain, *others)}) == 4
    assert {each.data_digest for each in others} == {plain.data_digest}
