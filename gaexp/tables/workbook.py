"""Reads one sheet of an Excel workbook as rows of text."""

import io
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from gaexp.errors import UserError, suggest

Sheets = dict[str, list[tuple]]


def sheet_rows(
    content: bytes, sheet: str | int | None, decimal: str
) -> tuple[list[list[str]], list[str]]:
    """The sheet's rows, and a note if it was chosen from several.

    Numbers are written with `decimal`, so as to match any that the sheet holds as text.
    """

    def as_text(value: object) -> str:
        if isinstance(value, float):
            return repr(value).replace(".", decimal)
        return "" if value is None else str(value)

    sheets = filled_sheets(content)
    if not sheets:
        return [], []
    title = only_table(sheets) if sheet is None else named(sheets, str(sheet))
    width = max(map(len, sheets[title]))
    rows = [[*map(as_text, row), *[""] * (width - len(row))] for row in sheets[title]]
    note = f"Read sheet '{title}', the only one with rows of numbers; problem.sheet chooses."
    return rows, [note] if sheet is None and len(sheets) > 1 else []


def filled_sheets(content: bytes) -> Sheets:
    import openpyxl  # slow to import, and most tables are text

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for page in book.worksheets:
            page.reset_dimensions()  # some programs record a wrong size, which would cut rows off
        sheets = {page.title: list(page.values) for page in book.worksheets}
    except (BadZipFile, KeyError, OSError, ParseError):
        raise UserError("This is not a readable workbook. Save it again as .xlsx or CSV.") from None
    return {
        title: rows
        for title, rows in sheets.items()
        if any(value is not None for row in rows for value in row)
    }


def only_table(sheets: Sheets) -> str:
    tables = [
        title
        for title, rows in sheets.items()
        if sum(any(isinstance(value, int | float) for value in row) for row in rows) > 1
    ] or list(sheets)
    if len(tables) > 1:
        raise UserError(f"Several sheets hold data. Set problem.sheet. {suggest('', sheets)}")
    return tables[0]


def named(sheets: Sheets, name: str) -> str:
    for title in sheets:
        if title.casefold() == name.casefold():
            return title
    raise UserError(f"problem.sheet: no sheet '{name}' holds data. {suggest(name, sheets)}")
