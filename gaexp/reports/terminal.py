"""Tables in the terminal."""

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable

from gaexp.reports.page import Table

PIPE_WIDTH = 300  # a pipe has no width to fit, so its rows are not wrapped
NAME_WIDTH = 26  # the room that is kept for names; longer ones wrap
GAP = 2  # between columns


def print_table(table: Table, most_rows: int | None = None) -> None:
    """Print the table and its caption. The rows after `most_rows` are left to the page."""
    # Without markup and emoji, a user's names stay as they are.
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    rows, texts = table.rows[:most_rows], range(table.text_columns)
    for place, widths in enumerate(
        _number_columns(table, max(NAME_WIDTH, console.width - NAME_WIDTH))
    ):
        shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
        for index in texts:
            shown.add_column(table.header[index], overflow="fold")
        for index, width in widths.items():
            fixed = width if console.is_terminal else None
            shown.add_column(table.header[index], justify="right", width=fixed, overflow="fold")
        for row in rows:
            if not place or any(row[index] for index in widths):
                shown.add_row(*(row[index] for index in (*texts, *widths)))
        console.line(1 if place else 0)
        console.print(shown)
    if hidden := len(table.rows) - len(rows):
        print(f"The page has {hidden} more rows.")
    if table.caption:
        print(table.caption)


def _number_columns(table: Table, room: int) -> list[dict[int, int]]:
    """The width of each column of numbers, in groups that fit `room` without breaking a number."""
    groups: list[dict[int, int]] = [{}]
    for index in range(table.text_columns, len(table.header)):
        cells = [*table.header[index].split(), *(row[index] for row in table.rows)]
        width = min(room, max(map(cell_len, cells)))
        if groups[-1] and sum(each + GAP for each in (*groups[-1].values(), width)) > room:
            groups.append({})
        groups[-1][index] = width
    return groups
