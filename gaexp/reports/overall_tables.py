"""The tables that compare methods across problems."""

from collections.abc import Sequence

from gaexp.reports.findings import Findings
from gaexp.reports.overall import MeanRanks, Overall
from gaexp.reports.page import Table
from gaexp.reports.rank_statistics import signed_rank_needs
from gaexp.reports.ranking import digits_to_tell_apart, validation_metric
from gaexp.reports.statistics import ALPHA, holm
from gaexp.reports.wording import counted, metric_name, number, p_text

MOST_COLUMNS = 12


def results_table(overall: Overall) -> Table:
    """A row for each problem and a column for each method, above the mean ranks."""
    methods = overall.methods[:MOST_COLUMNS]
    rows, best = _results(overall.problems, methods)
    for each in overall.rankings:
        means = each.means
        best |= {(len(rows), n) for n, name in enumerate(methods, 2) if name in each.leaders}
        cells = [f"{means[name]:.2f}" if name in means else "" for name in methods]
        rows.append([counted(len(each.ranks), "problem"), "mean rank", *cells])
    caption = _averages(overall.problems)
    if any("" in row for row in rows):
        caption += " A cell is blank if the method did not run on every problem of its row."
    if len(methods) < len(overall.methods):
        caption += f" These are the best {len(methods)} of {len(overall.methods)} methods."
    return Table(caption, ["problem", "metric", *methods], rows, text_columns=2, best=best)


def validation_table(overall: Overall) -> Table | None:
    """The results on the validation rows, for the problems that have some and rank by the test."""
    problems = [
        Findings.of(each.comparison, metric)
        for each in overall.problems
        if (metric := validation_metric(each.ranking))
    ]
    if not problems:
        return None
    methods = overall.methods[:MOST_COLUMNS]
    rows, best = _results(problems, methods)
    caption = f"{_averages(problems)} Tune on these validation rows, and not on the test."
    return Table(caption, ["problem", "metric", *methods], rows, text_columns=2, best=best)


def baseline_table(overall: Overall) -> Table:
    """Each method's wins, ties and losses against the baseline, and a test if one can tell."""
    records = overall.records
    header = ["method", "wins", "ties", "losses"]
    rows = [[name, *map(str, record.counts)] for name, record in records.items()]
    caption = f"Each method against “{overall.baseline}”, on the problems that both ran on."
    needed = signed_rank_needs(tests=len(records))
    if all(len(each.gains) < needed for each in records.values()):
        caption += (
            f" There are no p-values: for {counted(len(records), 'method')} against a baseline, "
            f"Wilcoxon's test cannot be significant on fewer than {needed} problems."
        )
        return Table(caption, header, rows)
    adjusted = holm([each.p for each in records.values()])
    rows = [[*row, f"{p:.2g}"] for row, p in zip(rows, adjusted, strict=True)]
    caption += (
        " The p-values are those of Wilcoxon's signed-rank test. Cite them for claims against this "
        "baseline."
    )
    if len(records) > 1:
        caption += " Nemenyi's test uses only the mean ranks, so it can disagree with them."
    return Table(caption, [*header, "Holm's p"], rows)


def pair_table(ranking: MeanRanks) -> Table:
    """Nemenyi's test of each pair of methods."""
    means, methods = ranking.means, ranking.methods[:MOST_COLUMNS]
    rows = [
        [a, b, f"{means[b] - means[a]:.2f}", "yes" if ranking.differ(a, b) else "no"]
        for place, a in enumerate(methods, 1)
        for b in methods[place:]
    ]
    caption = f"Nemenyi's test of {counted(len(rows), 'pair')} on {len(ranking.ranks)} problems."
    header = ["A", "B", "lead in mean rank", "A beats B"]
    return Table(caption, header, rows, text_columns=2, folded=True)


def friedman_summary(ranking: MeanRanks) -> str:
    """Friedman's test and the critical difference, as a paper would report them."""
    test, (problems, methods) = ranking.friedman, ranking.ranks.shape
    shuffled = f" ({p_text(test.shuffled_p)} by permutation)" if test.shuffled_p else ""
    return (
        f"For {methods} methods on {problems} problems, Friedman's χ² is "
        f"{number(test.chi_square)}, and Iman and Davenport's F{test.degrees} is {number(test.f)}, "
        f"{p_text(test.f_p)}{shuffled}. The critical difference at {ALPHA:.0%} is "
        f"{ranking.critical_difference:.2f}."
    )


def _results(
    problems: Sequence[Findings], methods: Sequence[str]
) -> tuple[list[list[str]], set[tuple[int, int]]]:
    """The problems' rows, and the places of their best cells."""
    rows, best = [], set()
    for row, problem in enumerate(problems):
        leader, cells, digits = problem.ranking.standings[0], [], _digits(problem)
        for column, name in enumerate(methods, 2):
            each = problem.standings.get(name)
            value = number(each.average, digits, padded=True) if each else ""
            cells.append(value if not each or each.scores.runs else "failed")
            if each and each.key == leader.key:
                best.add((row, column))
        rows.append([problem.comparison.title, metric_name(problem.ranking.metric), *cells])
    return rows, best


def _digits(problem: Findings) -> int:
    """As many significant digits as it takes to see that the runner-up is behind."""
    leader, *rest = problem.ranking.standings
    behind = [each.average for each in rest if each.key != leader.key]
    return digits_to_tell_apart(leader.average, behind[0] if behind else leader.average)


def _averages(problems: Sequence[Findings]) -> str:
    """What the cells are, as in `Medians over 10 seeds, at up to 10,000 evaluations.`"""
    samples = [sample for each in problems for sample in each.comparison.samples]
    counts = {len(each.stored) for each in samples}
    seeds = counted(min(counts), "seed") if len(counts) == 1 else "seeds"
    kinds = {"means over folds" if e.ranking.folds else f"medians over {seeds}" for e in problems}
    (budget, *others) = {each.params.get("stop.evaluations", "None") for each in samples}
    work = f", at up to {int(budget):,} evaluations" if budget.isdecimal() and not others else ""
    return f"{', or '.join(sorted(kinds, reverse=True)).capitalize()}{work}."
