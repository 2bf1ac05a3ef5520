"""What a sweep compared, in a title, and how it was run: its commands and shared settings."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gaexp.reports.comparisons import BOOKKEEPING, in_a_list
from gaexp.reports.findings import Findings
from gaexp.reports.page import Block, Code, Table
from gaexp.reports.uneven_settings import uneven_table
from gaexp.reports.wording import counted, listed
from gaexp.tracking.provenance import commands_of

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun

LONGEST_LIST = 60  # characters; longer lists of names are only counted
MOST_COMMANDS = 10


def title_of(problems: Sequence[Findings]) -> str:
    """The methods and the problems, as in `ga and bp on iris` or `9 trainers on 12 problems`."""
    samples = [sample for each in problems for sample in each.comparison.samples]
    methods = list(dict.fromkeys(each.label for each in samples))
    keys = {key: None for each in samples for key in each.varied if not key.startswith("problem")}
    if list(keys) == ["trainer"]:
        count = counted(len(methods), "trainer")
    elif keys:
        count = f"{counted(len(methods), 'setting')} of {listed(list(keys))}"
    else:
        count = counted(len(methods), "variant")
    titles = [each.comparison.title for each in problems]
    several = _short_list([*map(in_a_list, titles)], counted(len(titles), "problem"))
    where = several if len(titles) > 1 else titles[0]
    if all(len(each.comparison.samples) == 1 for each in problems):
        return f"Runs on {where}"
    return f"A comparison of {_short_list(methods, count)} on {where}"


def setup_blocks(runs: Sequence["StoredRun"], problems: Sequence[Findings]) -> Iterator[Block]:
    """The commands that made these runs, the settings that differ by problem, and the shared."""
    commands = commands_of(runs)
    yield from map(Code, commands[:MOST_COMMANDS])
    if more := commands[MOST_COMMANDS:]:
        yield f"The runs' tag “command” has {counted(len(more), 'more command')}."
    if uneven := uneven_table(problems):
        yield uneven
    rows = [
        [key, value]
        for key, value in sorted(runs[0].params.items())
        if value != "None"
        and not key.startswith(BOOKKEEPING)
        and all(run.params.get(key) == value for run in runs)
    ]
    caption = f"The {counted(len(rows), 'setting')} that all runs share."
    yield Table(caption, ["key", "value"], rows, text_columns=2, folded=True)


def _short_list(names: list[str], count: str) -> str:
    text = listed(names, most=len(names))
    return text if len(text) <= LONGEST_LIST else count
