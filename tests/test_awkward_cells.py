"""Cells that could be misread are read as they were meant, or refused with a cure that works."""

import numpy as np
import pandas as pd
import pytest

from gaexp.errors import UserError
from gaexp.problems.table import load

ROWS = 60
DATA = pd.DataFrame(np.random.default_rng(0).uniform(1, 60, (ROWS, 2)).round(2), columns=["a", "y"])


@pytest.fixture
def loaded(tmp_path):
    def loaded(table, **options):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "t.csv").write_text(text)
        return load(str(tmp_path / "t.csv"), -1, test_fraction=0, validation_fraction=0, **options)

    return loaded


def with_first(cells):
    return pd.concat([pd.Series(cells, name="first"), DATA], axis=1)


@pytest.mark.parametrize("separator", "\t;| ")
def test_a_point_that_may_group_thousands_is_asked_about(loaded, separator):
    text = "x,y\n1.013,2\n987,5\n2.500,3\n".replace(",", separator)
    with pytest.raises(UserError, match=r"1.013 could have decimals.*problem.decimal=comma"):
        loaded(text)
    assert loaded(text, decimal="comma").train.x.tolist() == [[1013], [987], [2500]]
    assert loaded(text.replace("987", "98.7")).train.x[0, 0] == 1.013


@pytest.mark.parametrize(
    ("counts", "labels"),
    [
        ({"AA": 20, "Aa": 30, "aa": 10}, "AA Aa aa"),
        ({"AA": 59, "Aa": 1}, "AA Aa"),
        ({"AA": 40, "Aa": 14, "aa": 1, "unknown": 5}, "AA Aa aa unknown"),
        ({"AABB": 20, "AaBb": 20, "aabb": 10, "CC": 10}, "AABB AaBb CC aabb"),
        ({"mM": 20, "mm": 20, "kg": 20}, "kg mM mm"),
        ({"Yes": 20, "yes": 10, "No": 20, "no": 10}, "No Yes"),
        ({"M": 30, "F": 29, "m": 1}, "F M"),
        ({"AA": 20, "Aa": 20, "Aa.": 1, "aa": 19}, "AA Aa aa"),
    ],
)
def test_letter_case_tells_codes_apart_but_not_words(loaded, counts, labels):
    problem = loaded(with_first(np.repeat(list(counts), list(counts.values()))))
    assert (problem.inputs[0].labels, len(problem.train)) == (tuple(labels.split()), ROWS)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("form", ["#{}", "# {}", "#lot {}"])
def test_a_line_shaped_like_the_data_is_data(loaded, header, form):
    table = with_first([f"W{i}" if i % 3 else form.format(i) for i in range(ROWS)])
    text = table.to_csv(index=False, header=header) + "# checked, in May, 2021\n#,m,kg\n# end\n"
    assert loaded(text).train.x[:, 0].tolist() == DATA.a.tolist()


def test_a_row_of_numbers_can_be_commented_out(loaded):
    assert loaded("x,y\n1,2\n#3,90\n4,5\n6,8\n9,9\n").train.y[:, 0].tolist() == [2, 5, 8, 9]


@pytest.mark.parametrize(("opens", "closes"), [(3, 40), (3, 4), (1, ROWS)])
@pytest.mark.parametrize("separator", ",\t")
def test_stray_quotes_swallow_no_rows(loaded, opens, closes, separator):
    lines = with_first(["ok"] * ROWS).to_csv(index=False, sep=separator).splitlines()
    lines[opens] = lines[opens].replace("ok", '"big')
    lines[closes] = lines[closes].replace("ok", '5 in"')
    with pytest.raises(UserError, match=f"row {opens + 1} is not closed until row {closes + 1}"):
        loaded("\n".join(lines))


@pytest.mark.parametrize("header", ['"Load\n(kN)","Sag\n(mm)"', 'Load (kN),"Sag\n\n(mm)\n"'])
def test_a_wrapped_heading_gives_the_clean_files_table(loaded, header):
    problem = loaded(f"{header}\n1,2\n4,5\n6,8\n9,9\n")
    assert [each.name for each in (*problem.inputs, *problem.targets)] == ["Load (kN)", "Sag (mm)"]
    assert problem.train.y[:, 0].tolist() == [2, 5, 8, 9]
    assert problem.table_format.first_row == 2


def test_a_stray_quote_in_the_header_swallows_no_row(loaded):
    with pytest.raises(UserError):
        loaded('x,"y\n1,2"\n4,5\n6,8\n9,9\n3,7\n')


def test_a_cell_may_still_have_several_lines(loaded):
    assert len(loaded(with_first(["one, two\nthree, 4, five\nsix", "ok"] * 30)).train) == ROWS


@pytest.mark.parametrize("form", ["{} kg", "{}kg", "{} m/s2", "<{}", "USD {}", "{} °C"])
@pytest.mark.parametrize("inputs", [None, ["first"]])
def test_numbers_with_units_are_not_dropped_or_taken_as_labels(loaded, form, inputs):
    with pytest.raises(UserError, match=r"row 2 .* 'first' needs a number.*plain numbers"):
        loaded(with_first([form.format(a) for a in DATA.a]), inputs=inputs)


@pytest.mark.parametrize("share", [2, 4, 10])
def test_ids_of_which_only_some_are_numbers_are_left_out(loaded, share):
    problem = loaded(with_first([f"{i}{'' if i % share else 'A'}" for i in range(ROWS)]))
    assert [column.name for column in problem.inputs] == ["a"]


def test_labels_that_never_repeat_are_not_advised_or_accepted(loaded):
    table = with_first(["PC 17599", *range(1, ROWS)])
    with pytest.raises(UserError, match=r"problem\.inputs") as refusal:
        loaded(table)
    assert "problem.categories" not in str(refusal.value)
    assert len(loaded(table, inputs=["a"]).train) == ROWS
    with pytest.raises(UserError, match="could not predict any new row"):
        loaded(table, categories=["first"])
