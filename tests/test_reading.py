import numpy as np
import openpyxl
import pytest

from gaexp.errors import UserError
from gaexp.problems import table
from gaexp.problems.problem import Column
from gaexp.tables import matching, reading

CLEAN = "mass,kind,force\n1.5,a b,10\n2.25,c,20.5\n-4,a b,30\n0.125,c,45\n"
SEMICOLONS = CLEAN.replace(",", ";")
SPACES = 'mass  kind force\n 1.5 "a b"  10 \n2.25\tc 20.5\n-4   "a b" 30\n0.125 c 45  '
MASS, KIND = Column("mass"), Column("kind", ("a b", "c"))
X, Y = [[1.5, 0], [2.25, 1], [-4, 0], [0.125, 1]], [[10], [20.5], [30], [45]]


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


@pytest.fixture
def load(save):
    def load(content, target="force", **options):
        return whole(save(content), target, **options)

    return load


def whole(path, target="force", **options):
    return table.load(path, target, **{"test_fraction": 0, "validation_fraction": 0, **options})


def new_rows(path, columns):
    inputs = [column.name for column in columns]
    return matching.read_new_rows(path, None, inputs, inputs, ["column_2"])


def names(problem):
    return [column.name for column in problem.inputs]


def assert_clean(problem):
    assert problem.inputs == (MASS, KIND)
    assert (problem.train.x.tolist(), problem.train.y.tolist()) == (X, Y)


SAVED_AS = {
    "plain": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": '"'
    + SEMICOLONS.replace(".", ",").replace(";", '","').replace("\n", '"\n"')[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "runs of spaces": SPACES,
    "spaces and decimal commas": SPACES.replace(".", ","),
    "padded cells": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace("a b", ' "a b"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("force,", "force"),
    "empty rows": "\n" + CLEAN.replace("10\n", "10\n\n  \n,,\n") + ",,\n\n",
    "comments": "# one, two, three\n" + CLEAN.replace("10\n", "10\n# a\n# a, b, c\n"),
    "many comments": "# licence\n" * 500 + CLEAN,
    "commented header": "# " + CLEAN,
    "title": "Pull test data\n\n" + CLEAN.replace(",", "\t"),
    "padded title": "Pull tests,,\nRows:,4,\n,,\n" + CLEAN,
    "excel's hint": "sep=;\n" + SEMICOLONS,
    "total": CLEAN + "Total,,105.5\n",
    "typeset minus": CLEAN.replace("-", "−"),
    "exponents and signs": CLEAN.replace("1.5", "+15E-1").replace("10", "10."),
    "r's row names": '"mass" "kind" "force"\n"1" 1.5 "a b" 10\n"2" 2.25 c 20.5\n'
    '"3" -4 "a b" 30\n"4" 0.125 c 45\n',
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_however_it_is_saved_it_is_the_same_table(load, content):
    assert_clean(load(content))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "table is empty"),
        ("mass,force\n", {}, "table is empty"),
        (CLEAN, {"target": None}, "problem.target.*mass, kind, force"),
        (CLEAN, {"target": "forse"}, "no column 'forse'. Did you mean 'force'"),
        (CLEAN, {"target": 0}, "from 1 to 3"),
        (CLEAN, {"target": ["force", "kind"]}, "must all be numbers"),
        (CLEAN, {"target": "kind", "task": "regression"}, "row 2 has 'a b'"),
        (CLEAN, {"inputs": ["force"]}, "both problem.target and problem.inputs"),
        (CLEAN, {"task": "clases"}, "Did you mean 'classes'"),
        (CLEAN, {"separator": "tabs"}, "Did you mean 'tab'"),
        (CLEAN, {"encoding": "klingon"}, "problem.encoding=klingon is unknown"),
        (CLEAN, {"header": 40}, "that row is empty"),
        (CLEAN, {"test_fraction": -1}, "problem.test_fraction is -1"),
        (CLEAN.replace("2.25", "heavy"), {}, "row 3 has 'heavy' where column 'mass'"),
        (CLEAN.replace("1.5", "heavy"), {}, "row 2 has 'heavy' where column 'mass'"),
        (CLEAN.replace("2.25", "#DIV/0!"), {}, "row 3 has '#DIV/0!'"),
        (CLEAN.replace("2.25", '"2,25"'), {}, "row 3 has '2,25'.*problem.decimal"),
        (CLEAN.replace("2.25,", ""), {}, "Row 3 has 2 cell"),
        (CLEAN.replace("2.25", "2,25"), {}, "Row 3 has 4 cell"),
        (CLEAN.replace("20.5", '"20.5'), {}, "Row 3 opens a quote"),
        (CLEAN.replace("0.125", '"0.125'), {}, "Row 5 opens a quote"),
        (CLEAN.replace("kind", "mass"), {}, "columns 1 and 2 are both named 'mass'"),
        (CLEAN.replace("force\n", "force\nkg,text,N\n"), {}, "Rows 1 and 2 could each be"),
        ("x,force\n5%,1\n6%,2\n", {}, "row 2 has '5%'.*plain numbers"),
        ("x,force\n5,1\n(6),2\n7-,3\n", {}, r"row 3 has '\(6\)'.*plain numbers"),
        ("x,force\n1,7\n2,7\n", {}, "nothing to learn"),
        ("x,force\n1,\n2,\n", {}, "no complete row"),
        ("force\n1\n2\n", {}, "no column to learn from"),
        ("body mass force\n1 2\n3 5\n", {}, "Row 1 has 3 cell"),
    ],
)
def test_the_message_names_the_cause(load, content, options, message):
    with pytest.raises(UserError, match=message):
        load(content, **options)


@pytest.mark.parametrize(
    ("content", "option", "value", "first_input"),
    [
        ("µ,force\n1,2\n3,5\n".encode("cp1252"), "encoding", "cp1252", 1),
        ("µ,force\n1,2\n3,5\n".encode("utf-16"), "encoding", "utf-16", 1),
        ("x;force\n1,234;2\n3,456;5\n", "decimal", "comma", 1.234),
        ("x;force\n1,234;2\n3,456;5\n", "decimal", "point", 1234),
        ("x;force\n1.234;2\n987;5\n", "decimal", "comma", 1234),
        ("x;force\n1.234,5;2\n3,5;5\n", "decimal", "comma", 1234.5),
        ("x,force\nn.d.,1\n7,2\n3,5\n", "missing", "n.d.", 7),
        ("Pull tests\n7,2\n3,5\n", "header", 0, 7),
        ("0,1,2\n7,2,4\n3,5,6\n", "header", 1, 7),
        ("doors,force\n2,1\n4,2\n5more,3\n", "categories", ["doors"], 0),
    ],
)
def test_the_option_that_the_message_names_is_the_cure(load, content, option, value, first_input):
    with pytest.raises(UserError, match=f"problem.{option}"):
        load(content, -1)
    assert load(content, -1, **{option: value}).train.x[0, 0] == first_input


def test_any_path_is_a_local_file(save):
    assert_clean(whole(save(CLEAN, "é 100%20?, [a] (b).csv.gz")))
    with pytest.raises(UserError, match="Cannot open"):
        whole("file://" + save(CLEAN))


def test_names_keep_their_script_and_match_in_any_case(load):
    problem = load("质量,${oc.env:HOME},Сила тяги\n1,5,2\n3,4,5\n", "СИЛА_ТЯГИ")
    assert names(problem) == ["质量", "${oc.env:HOME}"]
    assert problem.targets == (Column("Сила тяги"),)


def test_an_exact_name_wins(load):
    assert names(load("t,T\n1,2\n3,5\n", "T")) == ["t"]


def test_without_a_header_no_row_is_lost(load):
    problem = load(CLEAN.split("\n", 1)[1], 3)
    assert names(problem) == ["column_1", "column_2"]
    assert problem.train.x.tolist() == X


def test_keel_declares_its_columns(load):
    problem = load(
        "@relation r\n@attribute a real [0, 9]\n@attribute b real\n@attribute Class {1, 2}\n"
        "@inputs a\n@outputs Class\n@data\n1.5, 2, 1\n<null>, 3, 2\n4, 4, 2\n",
        None,
    )
    assert (names(problem), problem.classes) == (["a"], ("1", "2"))
    assert "Left out row 9: 'a' is missing." in problem.notes


def test_workbooks(tmp_path):
    path = str(tmp_path / "book.XLSX")
    book = openpyxl.Workbook()
    for row in ["Pull tests"], [], [None, "mass", "kind", "force"]:
        book.active.append(row)
    for (mass, kind), (force,) in zip(X, Y, strict=True):
        book.active.append([None, mass, KIND.labels[kind], force])
    book.create_sheet("Notes")
    book.save(path)
    assert_clean(whole(path))
    assert_clean(whole(path, decimal="comma"))
    assert reading.read(path).row_numbers.tolist() == [4, 5, 6, 7]

    book["Notes"].append(["Calibrated in May"])
    book.save(path)
    assert_clean(whole(path))
    assert whole(path).notes[0].startswith("Read sheet 'Sheet'")

    book["Notes"].append([1, 2])
    book["Notes"].append([3, 4])
    book.save(path)
    with pytest.raises(UserError, match=r"problem\.sheet.*Sheet, Notes"):
        whole(path)
    assert_clean(whole(path, sheet="sheet"))


def test_rows_are_numbered_as_in_an_editor(save):
    read = reading.read(save('Title\n\na,b\n1,"two\nlines"\n\n# note\n2,x\n3,y\n'))
    assert read.row_numbers.tolist() == [4, 8, 9]
    assert [each.to_pylist() for each in read.columns] == [
        ["1", "2", "3"],
        ["two\nlines", "x", "y"],
    ]


def test_an_accent_is_the_same_in_one_character_or_two(load):
    assert load("k,force\ne\u0301,1\ne\u0301,2\né,3\nb,4\n").inputs[0].labels == ("b", "é")


def test_a_hash_may_begin_a_value(load):
    assert load("colour,force\n#f00,1\n#0f0,2\n#f00,4\n").inputs[0].labels == ("#0f0", "#f00")


def test_notes_say_what_was_left_out_and_why(load):
    problem = load(
        "id,x,name,unit,rare,force\n1,1,ann,1,,2\n2,?,bob,1,,3\n3,inf,cy,1,5,4\n"
        "4,2,di,1,,NA\n5,-999.0,ed,1,,6\n6,7,flo,1,,8\n",
        missing=[-999],
    )
    assert problem.train.x.tolist() == [[1], [7]]
    assert problem.notes == (
        "Left out column 'id': it is a row number or an id.",
        "Left out column 'name': text such as 'ann', too varied for categories.",
        "Left out column 'unit': it never varies.",
        "Left out column 'rare': more than half of it is missing.",
        "Left out rows 3, 6: 'x' is missing.",
        "Left out row 4: 'x' is infinite.",
        "Left out row 5: 'force' is missing.",
        "That leaves out 4 of 6 rows in all.",
    )


@pytest.mark.parametrize(
    ("name", "kept"),
    [("a", True), ("n", True), ("acid", True), ("", False), ("rownames", False), ("No.", False)],
)
def test_a_column_that_counts_up_is_an_input_unless_its_name_says_otherwise(load, name, kept):
    assert len(load(f"{name},x,force\n1,5,1\n2,3,2.8\n3,9,5.2\n").inputs) == 1 + kept


def test_named_inputs_are_used_whatever_they_hold(load):
    problem = load("id,who,k,force\n1,ann,1,2\n2,bob,1,3\n3,cy,1,5\n", inputs=["WHO", "id", "k"])
    assert problem.inputs == (Column("who", ("ann", "bob", "cy")), Column("id"), Column("k"))


def test_spellings_of_a_label_are_merged_unless_it_is_named_as_categories(load):
    content = "kind,force\nash,1\nAsh,2\nash,3\nNA,4\nb,5\nb,6\n"
    assert load(content).inputs[0].labels == ("ash", "b")
    assert "read 'Ash' as 'ash'" in " ".join(load(content).notes)
    assert load(content, categories=["kind"]).inputs[0].labels == ("Ash", "NA", "ash", "b")


@pytest.mark.parametrize(
    ("cells", "task", "classes", "y"),
    [
        ("no yes no", "auto", ("no", "yes"), [0, 1, 0]),
        ("1 0 1.0", "auto", ("0", "1"), [1, 0, 1]),
        ("1 0 1", "regression", (), [1, 0, 1]),
        ("10 9 2", "auto", (), [10, 9, 2]),
        ("10 9 10.0", "classes", ("9", "10"), [1, 0, 1]),
    ],
)
def test_the_task(load, cells, task, classes, y):
    problem = load("x,force\n5,{}\n3,{}\n8,{}\n".format(*cells.split()), task=task)
    assert (problem.classes, problem.train.y[:, 0].tolist()) == (classes, y)


def test_several_targets(load):
    assert load(CLEAN, ["force", 1]).train.y[0].tolist() == [10, 1.5]


def test_default_splits(save):
    problem = table.load(save("a,T\n" + "".join(f"{a},{a**1.5}\n" for a in range(1, 101))), "T")
    assert (len(problem.train), len(problem.validation), len(problem.test)) == (64, 16, 20)


def test_a_test_file_is_matched_by_name(load, save):
    test_path = save("FORCE;kind;mass\n1;c;2,5\n2;new;3\n", "test.csv")
    problem = load(CLEAN, test_path=test_path, test_fraction=0.5)
    assert_clean(problem)
    assert (problem.test.x.tolist(), problem.test.y.tolist()) == ([[2.5, 1]], [[1]])
    assert problem.notes[-1].startswith("Test file: Left out row 3: 'kind' is 'new'")


def test_encode_gives_a_reason_for_each_unusable_row(save):
    read = reading.read(save("KIND,extra,Mass\nC,x, 1.50\nd,x,2\nc,x,\n?,x,lots\nc,x,inf\n"))
    values, reasons = matching.encode(read, (MASS, KIND))
    nan = np.nan
    np.testing.assert_array_equal(values, [[1.5, 1], [2, nan], [nan, 1], [nan, nan], [nan, 1]])
    assert reasons == {
        1: "'kind' is 'd', a label not seen in training",
        2: "'mass' is missing",
        3: "'mass' is 'lots', not a finite number; 'kind' is missing",
        4: "'mass' is 'inf', not a finite number",
    }
    assert read.columns[2][0].as_py() == " 1.50"
    with pytest.raises(UserError, match="Did you mean 'Mass'"):
        matching.encode(read, (Column("mas"),))


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        ("mass\n1.5\n2\n", (MASS,), [[1.5], [2]]),
        ("body mass\n1.5\n", (Column("body mass"),), [[1.5]]),
        ("1.5\n2\n", (MASS,), [[1.5], [2]]),
        ("1.5,c", (MASS, KIND), [[1.5, 1]]),
        ("kind\na b\nc\n", (KIND,), [[0], [1]]),
        ("kind\na b\na b\n", (KIND,), [[0], [0]]),
        ("7,8,9\n", (Column("column_3"), Column("column_1")), [[9, 7]]),
    ],
)
def test_encode_takes_one_column_or_no_header(save, content, columns, expected):
    assert matching.encode(new_rows(save(content), columns), columns)[0].tolist() == expected


def test_encode_does_not_guess_which_nameless_columns_are_meant(save):
    with pytest.raises(UserError, match="no header"):
        new_rows(save("1,5,3\n"), (MASS, KIND))


def test_numbers_round_trip_exactly(save):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=5000) * 10.0 ** rng.integers(-300, 300, 5000)).tolist()
    read = reading.read(save("mass\n" + "\n".join(map(repr, numbers))))
    assert matching.encode(read, (MASS,))[0][:, 0].tolist() == numbers
