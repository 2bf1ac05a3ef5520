import numpy as np

from gaexp.tables.writing import csv_of


def test_numbers_stay_numbers_and_text_stays_text():
    rows = [["=1+1", -2.5], ['a, "b"', np.float64(1e-7)], [None, 3], ["caf\udce9", "@x"]]
    assert csv_of(["name", "+y"], rows).decode().splitlines() == [
        "name,'+y",
        "'=1+1,-2.5",
        '"a, ""b""",1e-07',
        ",3",
        "caf?,'@x",
    ]


def test_a_table_without_rows_is_its_header():
    assert csv_of(["a", "b"], []) == b"a,b\n"
