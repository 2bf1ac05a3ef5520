"""Workbooks, Parquet files and compressed text give the same table as plain text."""

import bz2
import gzip
import io
import lzma
import re
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from gaexp.errors import UserError
from gaexp.problems.table import load

FRAME = pd.DataFrame({"kind": [*"AAABBB"], "a": [1.013, 2.5, 4, 8, 3, 7], "y": [2, 9, 4, 1, 7, 3]})
TEXT = FRAME.to_csv(index=False).encode()
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def loaded(tmp_path):
    def loaded(content, name="table", **options):
        (tmp_path / name).write_bytes(content)
        return load(str(tmp_path / name), "y", test_fraction=0, validation_fraction=0, **options)

    return loaded


def assert_whole(problem):
    assert [(each.name, each.labels) for each in problem.inputs] == [
        ("kind", ("A", "B")),
        ("a", ()),
    ]
    assert problem.train.x.tolist() == [[kind == "B", a] for kind, a, _ in ROWS[1:]]


def xlsx(*merges, **cells):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    for name, value in cells.items():
        book.active[name] = value
    for merge in merges:
        book.active.merge_cells(merge)
    book.save(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content, None if name == "mimetype" else ZIP_DEFLATED)
    return file.getvalue()


def edited(workbook, part, pattern, replacement):
    archive = ZipFile(io.BytesIO(workbook))
    parts = {name: archive.read(name) for name in archive.namelist()}
    parts[part], changes = re.subn(pattern, replacement, parts[part])
    assert changes
    return zipped(parts)


def ods_with_merged_kinds():
    def text(value, span=""):
        return f'<table:table-cell {span} office:value-type="string"><text:p>{value}</text:p></table:table-cell>'  # noqa: E501

    rows = ["".join(map(text, ROWS[0]))]
    for number, (kind, *numbers) in enumerate(ROWS[1:]):
        merged = text(kind, 'table:number-rows-spanned="3"')
        cells = (
            f'<table:table-cell office:value-type="float" office:value="{n}"/>' for n in numbers
        )
        rows.append(("<table:covered-table-cell/>" if number % 3 else merged) + "".join(cells))
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


FORMULAS = xlsx(**{f"B{row}": f"=C{row}/2" for row in range(2, 8)})
READABLE = {
    "t.csv.gz": gzip.compress(TEXT),
    "t.csv.bz2": bz2.compress(TEXT),
    "t.csv.xz": lzma.compress(TEXT),
    "t.csv.zst": pa.compress(TEXT, "zstd", asbytes=True),
    "t.parquet": FRAME.to_parquet(),
    "typed.parquet": FRAME.astype({"kind": "category", "a": "float32"})
    .set_axis([9, 4, 7, 1, 3, 2])
    .assign(tags=[[1]] * 6)
    .to_parquet(),
    "text named as a workbook.xls": TEXT,
    "merged.xlsx": xlsx("A2:A4", "A5:A7"),
    "merged.ods": ods_with_merged_kinds(),
    "a number as text.xlsx": xlsx(B3="2,5"),
    "odd fill.xlsx": edited(xlsx(), "xl/styles.xml", rb"<fill>.*?</fill>", b"<fill/>"),
    "odd colour.xlsx": edited(xlsx(), "xl/styles.xml", rb'theme="1"', b'rgb="red"'),
    "strict.xlsx": edited(
        xlsx(),
        SHEET,
        rb"schemas.openxmlformats.org/spreadsheetml/2006/main",
        b"purl.oclc.org/ooxml/spreadsheetml/main",
    ),
    "saved formula.xlsx": edited(xlsx(B3="=5/2"), SHEET, rb"<v ?/>|<v></v>", b"<v>2.5</v>"),
}


@pytest.mark.parametrize("name", READABLE)
def test_each_kind_of_file_gives_the_same_table(loaded, name):
    assert_whole(loaded(READABLE[name], name))


REFUSED = {
    "cut workbook": (xlsx()[:-300], "workbook is damaged"),
    "scrambled workbook": (
        re.sub(rb"(?s)(sheet1.xml).{40}", rb"\1" + b"\xff" * 40, xlsx(), count=1),
        "damaged",
    ),
    "zip archive": (zipped({"t.csv": TEXT}), "unpack it"),
    "cut gzip": (gzip.compress(TEXT)[:-20], "damaged gzip"),
    "cut xz": (lzma.compress(TEXT)[:-20], "damaged xz"),
    "cut parquet": (FRAME.to_parquet()[:-20], "Parquet file is damaged"),
    "error cell": (xlsx(B3="#DIV/0!"), "row 3 has '#DIV/0!'"),
    "formulas": (FORMULAS, "row 2 has a formula without a saved result where column 'a'"),
    "formulas stored as 0": (edited(FORMULAS, SHEET, rb"<v ?/>|<v></v>", b"<v>0</v>"), "a formula"),
    "thousands as text": (xlsx(B3="2.500"), "2.500 could have decimals, or could mean 2500"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_gets_its_cause(loaded, name):
    content, message = REFUSED[name]
    with pytest.raises(UserError, match=message):
        loaded(content)


def test_formulas_without_results_matter_only_if_they_are_used(loaded):
    assert len(loaded(FORMULAS, inputs=["kind"]).train) == 6
