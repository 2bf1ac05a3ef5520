"""Reads one sheet of an Excel workbook as rows of text."""

import io
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from gaexp.errors import UserError, suggest


def sheet_rows(content: bytes, sheet: str | int | None, decimal: str) -> list[list[str]]:
    """Numbers are written with `decimal`, so as to match any that the sheet holds as text."""

    def as_text(value: object) -> str:
        if isinstance(value, float):
            return repr(value).replace(".", decimal)
        return "" if value is None else str(value)

    rows = sheet_values(content, sheet)
    width = max(map(len, rows), default=0)
    return [[*map(as_text, row), *[""] * (width - len(row))] for row in rows]


def sheet_values(content: bytes, sheet: str | int | None) -> list[tuple]:
    import openpyxl  # slow to import, and most tables are text

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except (BadZipFile, KeyError, OSError, ParseError):
        raise UserError("This is not a readable workbook. Save it again as .xlsx or CSV.") from None
    for page in book.worksheets:
        page.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    filled = {
        page.title: page
        for page in book.worksheets
        if any(value is not None for row in page.values for value in row)
    }
    if sheet is None:
        if len(filled) > 1:
            raise UserError(f"Several sheets hold data. Set problem.sheet. {suggest('', filled)}")
        return [row for page in filled.values() for row in page.values]
    for title, page in filled.items():
        if title.casefold() == str(sheet).casefold():
            return list(page.values)
    raise UserError(f"problem.sheet: no sheet '{sheet}' holds data. {suggest(str(sheet), filled)}")
