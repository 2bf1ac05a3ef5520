"""A row of data is not mistaken for a header, a total or padding."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gaexp.errors import UserError
from gaexp.problems.table import load
from gaexp.tables.description import Column, TableFormat
from gaexp.tables.matching import encode, read_new_rows
from gaexp.tables.reading import read
from gaexp.tables.summary_rows import without_summary_rows

NUMBERS = "1.5,2\n2.5,7\n4.25,3\n"
LABELS = "low,big,yes\nhigh,big,no\nlow,small,no\nhigh,small,yes\n"


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "t.csv").write_text(text)
        return str(tmp_path / "t.csv")

    return save


@pytest.mark.parametrize("text", ["n.d.,1\n" + NUMBERS, "10.125,<2\n" + NUMBERS, LABELS])
def test_a_first_row_that_looks_like_the_data_is_asked_about(save, text):
    with pytest.raises(UserError, match=r"Row 1 may or may not be the header.*problem.header=0"):
        read(save(text))
    assert (len(read(save(text), header=0)), len(read(save(text), header=1))) == (4, 3)


@pytest.mark.parametrize("text", ["dose,2020\n" + NUMBERS, ("price,size,ok\n" + LABELS) * 2])
def test_a_header_may_hold_a_number_or_be_repeated(save, text):
    assert ",".join(read(save(text)).header) == text.split()[0]


@pytest.mark.parametrize(("top", "rows"), [(100, 10), (1000, 12), (104857.6, 20)])
@pytest.mark.parametrize("step", [1, -1])
def test_a_dilution_series_keeps_its_largest_row_but_not_its_total(save, top, rows, step):
    dose = top / 2.0 ** np.arange(rows)[::step]
    frame = pd.DataFrame({"dose": dose, "y": 3 * dose}).round(1)
    assert len(without_summary_rows(read(save(frame.to_csv(index=False))))) == rows
    frame.loc["Summe"] = frame.sum().round(1)
    assert len(without_summary_rows(read(save(frame.to_csv())))) == rows


def test_an_empty_row_of_a_workbook_keeps_its_place_among_the_predictions(tmp_path):
    book = openpyxl.Workbook()
    for row in ["a", "b"], [1, 2], [], [3, 4]:
        book.active.append(row)
    book.save(tmp_path / "new.xlsx")
    table = read_new_rows(str(tmp_path / "new.xlsx"), None, ["a", "b"], ["a", "b"], ["y"])
    assert table.row_numbers.tolist() == [2, 3, 4]


def test_an_empty_first_column_does_not_shift_the_others(save):
    training = load(save("1,2,3\n4,7,9\n2,9,5\n"), 3, test_fraction=0, validation_fraction=0)
    names = ["column_1", "column_2"]
    table = read_new_rows(save(",5,7\n,6,8\n"), training.table_format, names, names, ["column_3"])
    np.testing.assert_array_equal(encode(table, training.inputs)[0], [[np.nan, 5], [np.nan, 6]])


def test_every_mark_of_a_gap_is_reported_as_missing(save):
    path = save("a\n1\n-\n-999.0\nNA\n")
    table = read_new_rows(path, TableFormat(missing=("-999",)), ["a"], ["a"], ["y"])
    assert encode(table, [Column("a")])[1] == dict.fromkeys([1, 2, 3], "'a' is missing")
