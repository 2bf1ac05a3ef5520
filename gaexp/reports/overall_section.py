"""The first section of a report on several problems."""

from collections.abc import Iterator, Mapping
from itertools import islice

from gaexp.reports import overall_tables as tables
from gaexp.reports.appearance import MOST_METHODS
from gaexp.reports.attainment import TARGETS
from gaexp.reports.figures import across_problems, curves, style
from gaexp.reports.overall import MeanRanks, Overall
from gaexp.reports.overall_verdict import overall_remarks, overall_verdict
from gaexp.reports.page import Block, Verdict
from gaexp.reports.typesetting import with_files

MOST_PANELS = 30  # in a figure
METHOD = (
    "Across problems we follow Demšar (2006). Methods are ranked on each problem, and the splits "
    "of one data set count as one problem. Friedman's test, with Iman and Davenport's correction, "
    "asks whether the mean ranks differ; a permutation test must agree. Only then does Nemenyi's "
    "test tell pairs apart. Two methods, and each method against the baseline, get Wilcoxon's "
    "signed-rank test, on the difference between their scores divided by their sum. A win is a "
    "better average on one problem, whether significant or not."
)


def overall_blocks(overall: Overall, colours: Mapping[str, int]) -> Iterator[Block]:
    """The verdict, and the tables and figures that it rests on."""
    yield Verdict(overall_verdict(overall))
    yield from overall_remarks(overall)
    yield with_files(tables.results_table(overall), "overall")
    if validation := tables.validation_table(overall):
        yield with_files(validation, "validation")
    if overall.has_several_data_sets:
        yield with_files(tables.baseline_table(overall), "baseline")
    for ranking, suffix in zip(overall.rankings, ("", "-more-methods"), strict=False):
        yield from _ranking_blocks(ranking, colours, suffix)
    if overall.is_brief:
        yield from _panels(overall, colours)


def _ranking_blocks(ranking: MeanRanks, colours: Mapping[str, int], suffix: str) -> Iterator[Block]:
    problems, methods = ranking.ranks.shape
    is_cut = methods > MOST_METHODS
    which = f" Only the best {MOST_METHODS} of {methods} are drawn." if is_cut else ""
    if methods > 2 and problems > 1:
        figure = across_problems.critical_difference(ranking, colours, MOST_METHODS)
        caption = "Mean ranks, of which 1 is the best. A bar joins methods that cannot be told "
        caption += f"apart.{which} {tables.friedman_summary(ranking)}"
        yield style.picture(figure, f"critical-difference{suffix}", caption)
        yield tables.pair_table(ranking)
    caption = (
        f"The share of targets reached, over all runs on {len(ranking.problems)} problems. Each "
        f"problem has {TARGETS} targets for the training error or reward, from where the median "
        f"run starts to the best that any run reached.{which}"
    )
    figure = across_problems.targets_reached(ranking, colours, MOST_METHODS)
    yield style.picture(figure, f"targets{suffix}", caption)


def _panels(overall: Overall, colours: Mapping[str, int]) -> Iterator[Block]:
    problems = overall.problems[:MOST_PANELS]
    drawn = {name: colours[name] for name in islice(overall.methods, MOST_METHODS)}
    rest = ""
    if len(problems) < len(overall.problems) or len(drawn) < len(overall.methods):
        rest = f" Only {len(drawn)} methods on {len(problems)} problems are drawn."
    runs = [run for each in problems for run in each.comparison.runs]
    caption = (
        "The training error or reward of the best so far. Medians, in a band that holds half of "
        f"the runs.{rest}{curves.marks_note(runs)}"
    )
    yield style.picture(across_problems.progress(problems, drawn), "progress", caption)
    caption = f"Each seed or fold, with their average and its 95% interval in black.{rest}"
    yield style.picture(across_problems.spreads(problems, drawn), "spread", caption)
    yield "For all the figures of one problem, add --problem NAME to gaexp report."
