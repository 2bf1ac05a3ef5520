"""Reads one sheet of a workbook: .xlsx, .xlsm, .xlsb, .xls or .ods."""

import io
import re
from datetime import date, datetime, time
from itertools import islice
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

import python_calamine as calamine

from gaexp.errors import UserError, suggest
from gaexp.tables.cells import UNCALCULATED

Grid = list[list[object]]  # a sheet's values from cell A1 on, with "" for an empty cell


def read_sheet(content: bytes, sheet: str | int | None) -> tuple[Grid, list[str]]:
    """The sheet's values, and a note if it was chosen from several."""
    try:
        # The other sheets are read only to choose among them, or to offer them in a message.
        sheets = _filled_sheets(content, only=str(sheet)) if sheet is not None else {}
        sheets = sheets or _filled_sheets(content)
        if not sheets:
            return [], []
        title = _only_table(sheets) if sheet is None else _named(sheets, str(sheet))
        if is_zipfile(io.BytesIO(content)):
            _add_what_calamine_omits(sheets[title], ZipFile(io.BytesIO(content)), title)
    except calamine.PasswordError:
        raise UserError("This workbook needs a password. Save a copy without one.") from None
    except (calamine.CalamineError, OSError, BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise UserError(
            f"This workbook is damaged, or is not a workbook ({error}). Save it again as .xlsx or "
            "CSV. If it is a zip archive, unpack it."
        ) from None
    note = f"Read sheet '{title}', the only one with rows of numbers; problem.sheet chooses."
    return sheets[title], [note] if sheet is None and len(sheets) > 1 else []


def as_text(value: object, decimal: str) -> str:
    """A cell as a CSV file would hold it, with `decimal` as the decimal mark."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    if isinstance(value, calamine.CellError):
        return value.value
    if type(value) is date:  # Midnight is written like any other time of day.
        value = datetime.combine(value, time())
    return str(value)


def _filled_sheets(content: bytes, only: str | None = None) -> dict[str, Grid]:
    book = calamine.load_workbook(io.BytesIO(content))
    has_merges = b"opendocument.spreadsheet" not in content[:100]  # calamine has none for .ods
    sheets = {}
    for about in book.sheets_metadata:
        is_wanted = only is None or about.name.casefold() == only.casefold()
        if about.typ != calamine.SheetTypeEnum.WorkSheet or not is_wanted:
            continue
        page = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
        rows = page.to_python(skip_empty_area=False, preserve_errors=True)
        grid: Grid = [list(row) for row in rows]
        for (top, left), (bottom, _) in page.merged_cell_ranges if has_merges else []:
            _fill_down(grid, top, bottom, left)
        if any(value != "" for row in grid for value in row):
            sheets[about.name] = grid
    return sheets


def _fill_down(grid: Grid, top: int, bottom: int, column: int) -> None:
    """A merged cell's value belongs to every row that it spans, but is stored in the first."""
    for row in grid[top + 1 : bottom + 1]:
        row[column : column + 1] = grid[top][column : column + 1]


def _add_what_calamine_omits(grid: Grid, archive: ZipFile, title: str) -> None:
    """Fill in the cells that would otherwise pass for empty ones."""
    if "xl/workbook.xml" in archive.namelist():
        for row, column in _uncalculated_formulas(archive, title):
            if row < len(grid) and column < len(grid[row]):
                grid[row][column] = UNCALCULATED
    elif "content.xml" in archive.namelist():
        for top, bottom, column in _ods_merges(archive, title):
            _fill_down(grid, top, bottom, column)


def _uncalculated_formulas(archive: ZipFile, title: str) -> list[tuple[int, int]]:
    """Where an .xlsx sheet has formulas without results, as in a file that a program wrote."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    link = {
        _attributes(each)["name"]: _attributes(each)["id"] for each in book.iterfind("*/{*}sheet")
    }
    target = {each.get("Id"): each.get("Target", "") for each in links}[link[title]]
    xml = archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))
    if not re.search(rb"f(?<=[<:]f)[ >/]", xml):  # With the f first, the search is quick.
        return []
    results = {
        cell.get("r", ""): cell.findtext("{*}v")
        for cell in ElementTree.fromstring(xml).iterfind(".//{*}c[{*}f]")
        if cell.get("r") and cell.get("t", "n") == "n"
    }
    # Some programs store 0 for every result, and ask the spreadsheet to calculate on opening.
    calculates_on_opening = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
    placeholders = calculates_on_opening and set(results.values()) == {"0"}
    return [_position(name) for name, result in results.items() if placeholders or not result]


def _position(name: str) -> tuple[int, int]:
    """The row and the column, from 0, of a cell name such as AB12."""
    letters = name.rstrip("0123456789")
    column = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters[::-1]))
    return int(name[len(letters) :]) - 1, column - 1


def _ods_merges(archive: ZipFile, title: str) -> list[tuple[int, int, int]]:
    """The first row, the last row and the column of each merged cell in an .ods sheet."""
    tables = ElementTree.fromstring(archive.read("content.xml")).iterfind(".//{*}table")
    table = {_attributes(each).get("name"): each for each in tables}[title]
    merges, top = [], 0
    for row in table.iterfind(".//{*}table-row"):
        column = 0
        for cell in map(_attributes, row):
            if (height := int(cell.get("number-rows-spanned", 1))) > 1:
                merges.append((top, top + height - 1, column))
            column += int(cell.get("number-columns-repeated", 1))
        top += int(_attributes(row).get("number-rows-repeated", 1))
    return merges


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    """An element's attributes without their namespaces, which differ between programs."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _only_table(sheets: dict[str, Grid]) -> str:
    tables = [title for title, grid in sheets.items() if _has_rows_of_numbers(grid)] or list(sheets)
    if len(tables) > 1:
        raise UserError(f"Several sheets hold data. Set problem.sheet. {suggest('', sheets)}")
    return tables[0]


def _has_rows_of_numbers(grid: Grid) -> bool:
    numeric = (row for row in grid if any(isinstance(value, int | float) for value in row))
    return len(list(islice(numeric, 2))) == 2


def _named(sheets: dict[str, Grid], name: str) -> str:
    for title in sheets:
        if title.casefold() == name.casefold():
            return title
    raise UserError(f"problem.sheet: no sheet '{name}' holds data. {suggest(name, sheets)}")
