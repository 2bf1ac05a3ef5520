"""The spreadsheet formula, as text and as LibreOffice recalculates it."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import cli
from sample_models import (
    AWKWARD_NAMES,
    FORMS,
    FORMULA_FUNCTIONS,
    HIDDEN_LAYERS,
    as_columns,
    law,
    random_model,
    saved,
    typed,
    unit,
    units,
    unscaled,
    with_bad_rows,
    with_labels,
)

from gaexp.errors import UserError
from gaexp.exports.spreadsheet import as_spreadsheet
from gaexp.networks import model_file
from gaexp.tables.description import TableFormat
from gaexp.tables.reading import read

FIXTURES = Path(__file__).parent / "fixtures"
DOUBLING = unscaled([unit("tanh", 1)] + [units(2, activation="tanh")] * 40)


def formulas_of(model):
    return as_spreadsheet(model).split("\n")[-1].split("\t")


def test_the_formula_goes_beside_the_training_table(folder):
    model = law("T", 2, {"a": 1.5, "=m\n": -1})
    names = ("id", "=m\n", *(f"note{i}" for i in range(24)), "a", "T")
    model = replace(model, table_format=TableFormat(names=names, missing=("-9",)))
    assert cli("formula", saved(model, folder / "m"), "--spreadsheet").stdout.splitlines() == [
        "Paste the last line into AC2, and fill it down.",
        "Column AA holds 'a'.",
        r"Column B holds '=m\n'.",
        "Column AC gives 'T'.",
        "=IF(ISNUMBER(AA2) * (AA2 <> -9) * ISNUMBER(B2) * (B2 <> -9), 2 * AA2^(3/2) / B2, NA())",
    ]


def instructions_for(path):
    """The lines for T = 2·a/m, after the table's layout has been through a model.json."""
    model = replace(law("T", 2, {"a": 1, "m": -1}), table_format=read(path).format)
    return as_spreadsheet(model_file.loads(model_file.dumps(model))).splitlines()


@pytest.mark.parametrize("path", ["t.xlsx", "t.csv"])
def test_the_formula_has_the_cells_of_a_table_with_margins_and_a_title(folder, path):
    rows = [["", "", "Rig 2", "", "", "", ""], [""] * 7, ["", "", "a", "", "m", "T", ""]]
    rows += [[""] * 7] * 8 + [["", "", i + 0.5, "", i + 1.5, i + 2.5, ""] for i in range(5)]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([cell or None for cell in row])
    book.save("t.xlsx")
    Path("t.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    assert instructions_for(path) == [
        "Paste the last line into G12, and fill it down.",
        "Column C holds 'a'.",
        "Column E holds 'm'.",
        "Column G gives 'T'.",
        "=IF(ISNUMBER(C12) * ISNUMBER(E12), 2 * C12 / E12, NA())",
    ]


@pytest.mark.parametrize(
    ("top", "cell"),
    [('"two\nlines"\na,m,T\n', "D3"), ("sep=,\na,m,T\n", "D2"), ("a,m,T\n# s,kg,s\n", "D3")],
)
def test_a_text_files_rows_are_counted_as_a_spreadsheet_shows_them(folder, top, cell):
    Path("t.csv").write_text(f"{top}1,2,3\n4,5,6\n7,8,9\n")
    assert f"into {cell}," in instructions_for("t.csv")[0]


def test_a_model_before_version_5_has_its_table_in_the_corner():
    stored = (FIXTURES / "format-5/model.json").read_text()
    earlier = re.sub(r', "first_\w+": \d', "", stored).replace('"version": 5', '"version": 4')
    assert formulas_of(model_file.loads(stored)) == ["=IF(ISNUMBER(B4), 2 * B4^(3/2), NA())"]
    assert formulas_of(model_file.loads(earlier)) == ["=IF(ISNUMBER(A2), 2 * A2^(3/2), NA())"]


def test_the_output_says_how_to_spell_labels():
    text = as_spreadsheet(typed("a*(colour == 'red')")[0])
    assert "Spell 'colour' exactly as one of 'red', 'blue'. Other letter case" in text


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a/(1 + 2/(x - 0.5))", "divides by zero where 'x' is 0.5"),
        ("a/(1 + 2/x)", None),  # 0 is outside the training range
        ("a/(x - 0.5)", None),  # predict has no value either
    ],
)
def test_an_error_that_only_the_spreadsheet_shows_is_announced(text, fault):
    found = re.findall(r"training range, the formula (.*)\. The", as_spreadsheet(typed(text)[0]))
    assert found == ([fault] if fault else [])


def test_no_sign_stands_before_a_power():
    assert "1.3 * EXP(-(A2^2))" in formulas_of(typed("a*exp(-x**2)")[0])[0]


def test_a_formula_too_long_for_one_cell_is_spread_over_several():
    formulas = formulas_of(DOUBLING)
    assert len(formulas) > 40
    assert max(map(len, formulas)) < 8192


def test_a_model_too_large_for_a_spreadsheet_gets_a_message():
    with pytest.raises(UserError, match=r"too large.*--pick"):
        as_spreadsheet(random_model("linear", 0, [f"x{i}" for i in range(600)])[0])


def paste(sheet, model, x):
    """Enter the rows as a user would, and fill the formulas down."""
    columns, formulas = as_columns(model, x), formulas_of(model)
    sheet.append([f"column {i}" for i in range(len(columns))])
    for row, cells in enumerate(zip(*columns.values(), strict=True), 2):
        moved = r'("[^"]*")|(?<=[A-Z])2\b'
        filled = [re.sub(moved, lambda m, row=row: m[1] or str(row), each) for each in formulas]
        sheet.append([*map(entered, cells), *filled])


def entered(cell):
    if isinstance(cell, str):
        return int(cell) if cell.isdigit() else {"True": True, "False": False}.get(cell, str(cell))
    return cell if np.isfinite(cell) else None


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_gives_the_predictions(folder):
    cases = [random_model(family, seed) for seed, family in enumerate([*HIDDEN_LAYERS] * 2)]
    cases.append(random_model("deep", 3, [*AWKWARD_NAMES, *(f"x{i}" for i in range(30))]))
    for labels in ['") & NA() & ("', "a\nB2", "é" * 300], ["0", "1", "07"], ["red", "RED", "r*"]:
        model, x = random_model("tanh", 3)
        cases.append((with_labels(model, labels), x))
    model, x = random_model("tanh", 0)
    cases.append((with_labels(model, ["False", "True"]), x[x[:, 2] < 2]))
    cases = [(model, with_bad_rows(x[:12])) for model, x in cases]
    line = np.r_[np.linspace(-2, 2, 9), -800][:, None]
    cases += [(unscaled([unit(name, 1)]), line) for name in (*FORMULA_FUNCTIONS, "sigmoid")]
    cases += [(model, line[:-1]) for model in (DOUBLING, law("y", 2, {"a": 0}))]
    cases += map(typed, FORMS)

    book = openpyxl.Workbook()
    for model, x in cases:
        paste(book.create_sheet(), model, x)
    book.save("pasted.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", "done", "pasted.xlsx"]
    subprocess.run(["soffice", profile, *convert], check=True, timeout=300)
    sheets = openpyxl.load_workbook("done/pasted.xlsx", data_only=True).worksheets[1:]

    for (model, x), sheet in zip(cases, sheets, strict=True):
        for row, expected in zip(list(sheet.rows)[1:], model.predict(x), strict=True):
            cells = row[-len(model.targets) :]
            if np.isnan(expected[0]):
                assert {cell.data_type for cell in cells} == {"e"}, sheet.title
            elif model.classes:
                assert cells[0].value == model.classes[int(expected[0])], sheet.title
            else:
                found = [cell.value for cell in cells]
                assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), sheet.title
