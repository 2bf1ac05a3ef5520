"""Tables and rankings in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from gaexp.reports.page import Table
from gaexp.reports.ranking import Ranking
from gaexp.reports.score_tables import ranking_table
from gaexp.reports.verdicts import remarks, verdict

PIPE_WIDTH = 300  # a pipe has no width to fit, so its rows are not wrapped


def print_table(table: Table, most_rows: int | None = None) -> None:
    """Print the table and its caption. The rows after `most_rows` are left to the page."""
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for index, name in enumerate(table.header):
        is_text = index < table.text_columns
        shown.add_column(name, justify="left" if is_text else "right", overflow="fold")
    for row in table.rows[:most_rows]:
        shown.add_row(*row)
    # Without markup and emoji, a user's names stay as they are.
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    console.print(shown)
    if hidden := len(table.rows) - shown.row_count:
        print(f"The page has {hidden} more rows.")
    if table.caption:
        print(table.caption)


def print_ranking(ranking: Ranking, most_rows: int | None = None) -> None:
    """Print a problem's ranking and its verdict."""
    print_table(ranking_table(ranking), most_rows)
    print("", verdict(ranking), *remarks(ranking), sep="\n")
