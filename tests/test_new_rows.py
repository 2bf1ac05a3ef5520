"""New rows are read as the training table was, and each of them gets one row of output."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli
from sample_models import law, saved

from gaexp.cli import predict as command
from gaexp.errors import UserError
from gaexp.problems.table import load
from gaexp.tables.description import Column
from gaexp.tables.matching import encode
from gaexp.tables.reading import read

HEADERLESS = "6,2,3\n20,4,5\n7,7,1\n"  # the target comes first
GERMAN = "a\tb\ty\n2\t1.013\t2.026\n3\t900\t2.700\n5\t1.100\t5.500\n"
SPECTRA = "400,410,y\n2,3,6\n4,5,20\n7,1,7\n"
PLAIN = "a,b,y\n2.5,3,7.5\n4,5,20\n7,1,7\n"


def model_for(training, target=-1, remembers=True, **options):
    """The model first · second², with the columns and the format of this training table."""
    Path("train").write_bytes(training.encode(options.get("encoding", "utf-8")))
    problem = load("train", target, test_fraction=0, validation_fraction=0, **options)
    model = law("y", 1, dict(zip([each.name for each in problem.inputs], [1, 2], strict=True)))
    table_format = problem.table_format if remembers else None
    return replace(model, targets=problem.targets, table_format=table_format)


@pytest.fixture
def predict(folder, capsys):
    """The command's output rows, for a file's content or for a list of NAME=VALUE."""

    def run(model, rows, *options):
        if not isinstance(rows, list):
            Path("new").write_bytes(rows if isinstance(rows, bytes) else rows.encode())
            rows = ["new"]
        assert command.run([str(saved(model, folder / "model.json")), *rows, *options]) == 0
        return list(csv.reader(io.StringIO(capsys.readouterr().out)))[1:]

    return run


def values(rows):
    return [float(f"{float(row[-1]):.9g}") if row[-1] else None for row in rows]


@pytest.mark.parametrize(
    ("training", "options", "new", "expected"),
    [
        (HEADERLESS, {"target": 1}, "2,3\n4,5\n", [18, 100]),
        (HEADERLESS, {"target": 1}, "9,2,3\n", [18]),
        (HEADERLESS, {"target": 2}, "2,3\n", [18]),
        (HEADERLESS, {"target": 1, "remembers": False}, "2,3\n", [18]),
        (HEADERLESS, {"target": 1, "remembers": False}, "9,2,3\n", [18]),
        (HEADERLESS.replace("\n", ",1\n"), {"target": 1}, "2,3,1\n", [18]),
        ("Tests\n" + HEADERLESS, {"target": 1, "header": 0}, "Tests\n2,3\n4,5\n", [18, 100]),
        (GERMAN, {"decimal": "comma"}, "a\tb\n1.013\t2\n", [4052]),
        (GERMAN, {"decimal": "comma"}, "a;b\n1.013;2\n", [4052]),
        (GERMAN, {"decimal": "comma"}, "a,b\n1.5,2\n", [6]),
        (GERMAN, {"decimal": "comma"}, ["a=1,5", "b=2"], [6]),
        (PLAIN, {}, "a\tb\n1.013\t2\n", [4.052]),
        (PLAIN, {}, "a;b\n1,5;2\n", [6]),
        (PLAIN.replace(",", ";").replace(".", ","), {}, "a;b\n1,013;2\n", [4.052]),
        (PLAIN, {"missing": -999}, "a,b\n-999.0,2\n1,2\n", [None, 4]),
        (PLAIN.replace("a", "µ"), {"encoding": "cp1252"}, "µ,b\n1,2\n".encode("cp1252"), [4]),
        (PLAIN.replace("a", "µ"), {"encoding": "cp1252"}, "µ,b\n1,2\n", [4]),
        (SPECTRA, {"header": 1}, "410,400\n3,2\n", [18]),
        (SPECTRA, {"header": 1, "remembers": False}, "Run 2\n410.0,420.0,400.0\n3,9,2\n", [18]),
        (PLAIN, {}, "a,b\nlow,high\n1,2\n3,1\n", [None, 4, 3]),
    ],
)
def test_new_rows_are_read_as_the_training_table_was(predict, training, options, new, expected):
    assert values(predict(model_for(training, **options), new)) == expected


@pytest.mark.parametrize(
    ("training", "options", "new", "message"),
    [
        (HEADERLESS, {"target": 1}, "1,2,3,4\n", "no header, and 4 column"),
        (HEADERLESS, {"target": 1, "inputs": [3, 2]}, "2,3\n", "its columns could be"),
        (GERMAN, {"decimal": "comma"}, "a,b\n1.013,2\n", "could mean 1013"),
        (GERMAN, {"decimal": "comma"}, ["a=1.013", "b=2"], "could mean 1013"),
        (GERMAN, {"decimal": "comma"}, "a\tb\tversion\n1.013\t2\t1.5\n", "could mean 1013"),
        (GERMAN, {"decimal": "comma", "remembers": False}, "a\tb\n1.013\t2\n", "could mean 1013"),
        (PLAIN, {}, "a;b\n1.013;2\n", "could mean 1013"),
        (PLAIN, {"missing": -999}, ["a=-999", "b=2"], "No row could be predicted"),
        (PLAIN, {}, "a,#\n#1,a\n#,a", "no column"),
        (SPECTRA, {"header": 1}, "400,415\n2,3\n", "row 1 does not name '410'"),
    ],
)
def test_what_could_be_misread_is_refused(predict, training, options, new, message):
    with pytest.raises(UserError, match=message):
        predict(model_for(training, **options), new)


def test_options_take_precedence(predict):
    german, spectra = model_for(GERMAN, decimal="comma"), model_for(SPECTRA, header=1)
    assert values(predict(german, "a\tb\n1.013\t2\n", "problem.decimal=point")) == [4.052]
    assert values(predict(spectra, "2,3\n", "problem.header=0")) == [18]


def test_a_stored_run_remembers_its_table(store):
    rows = "".join(
        f"{2 * b + a:,}\t{a}\t{b:,}\n"
        for a, b in enumerate(range(1500, 900, -15))
        for a in [a * 7 % 11]
    )
    Path("t.tsv").write_text(rows.replace(",", "."))
    Path("new.tsv").write_text("3\t1.200\n3\t-999\n")
    options = "problem.target=1 problem.decimal=comma problem.missing=-999 generations=2"
    cli("problem=csv", "problem.path=t.tsv", *options.split())
    known, gap = values(
        list(csv.reader(io.StringIO(cli("predict", "latest", "new.tsv").stdout)))[1:]
    )
    assert (known, gap) == (pytest.approx(2403, rel=1e-4), None)


@pytest.mark.parametrize(
    ("training", "options", "test", "x"),
    [
        (SPECTRA, {"header": 1}, "Run 2\ny,410,400\n1,8,9\n", [[9, 8]]),
        (PLAIN, {}, "a\tb\ty\n1.013\t2\t9\n", [[1.013, 2]]),
        (GERMAN, {"decimal": "comma"}, "a,b,y\n1.5,2,9\n", [[1.5, 2]]),
    ],
)
def test_a_test_file_is_read_as_the_training_table_was(folder, training, options, test, x):
    Path("train").write_text(training)
    Path("test").write_text(test)
    assert load("train", "y", test_path="test", **options).test.x.tolist() == x


def test_the_decimal_option_is_advised_only_where_it_helps(folder):
    Path("new").write_text('a\n"3,377.20"\n(6.7)\n2.5\n')
    _, reasons = encode(read("new"), (Column("a"),))
    assert ["problem.decimal" in reason for reason in reasons.values()] == [True, False]


IDS = ["#1003", "#", "# 7", "#N/A", "W1", "17", "", "Total", "a, b", 'say "hi"', "two\nlines", "é"]


@pytest.mark.parametrize("seed", range(60))
def test_predict_writes_one_row_for_each_input_row(predict, seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([1, 2, 5, 40, 300])
    a, b = rng.integers(1, 90, (2, count)) / 4
    frame = pd.DataFrame(
        {"id": rng.choice(rng.choice(IDS, 3), count), "a": a, "b": b}, dtype=object
    )
    expected = (a * b**2).tolist()
    for row in rng.permutation(count - 1)[: count // 4]:
        spoiled = [["a"], ["b"], ["id", "a", "b"]][rng.integers(3)]
        frame.loc[row, spoiled] = "" if len(spoiled) > 1 else rng.choice(["", "NA", "lots", "inf"])
        expected[row] = None
    if seed % 5 == 0:  # A summary row is not trained on, but it is still a row of the input.
        frame.loc[count] = "Total", a.sum(), b.sum()
        expected.append(a.sum() * b.sum() ** 2)

    model = law("y", 1, {"a": 1, "b": 2})
    frame = frame[[["id", "a", "b"], ["b", "id", "a"], ["a", "b"]][seed % 3]]
    if seed % 7 == 0:
        content = frame.astype(str).to_parquet()
    else:
        content = frame.to_csv(index=False, sep=rng.choice([*",;\t|"]))
    rows = predict(model, content)
    assert [row[:-1] for row in rows] == frame.astype(str).to_numpy().tolist()
    assert values(rows) == [each and pytest.approx(each) for each in expected]


def test_a_gap_in_a_single_column_keeps_its_row(predict):
    model = law("y", 2, {"x": 1})
    assert values(predict(model, 'x\n1\n""\n\n4\n\n')) == [2, None, None, 8]
