"""The comparison across problems in words."""

from collections.abc import Iterator
from functools import partial

from gaexp.reports.comparisons import groups, in_a_list
from gaexp.reports.findings import Findings
from gaexp.reports.overall import MeanRanks, Overall, Record
from gaexp.reports.rank_statistics import problems_needed, signed_rank_sum
from gaexp.reports.statistics import ALPHA
from gaexp.reports.uneven_settings import uneven_remarks
from gaexp.reports.verdicts import work_is_unequal
from gaexp.reports.wording import counted, listed, p_text, quoted

MOST_NAMED = 6
_names = partial(quoted, most=MOST_NAMED)


def overall_verdict(overall: Overall) -> str:
    """One sentence that says which method is the best across the problems, and how surely."""
    first, *others = overall.rankings
    clauses = [_outcome(first)]
    for each in others:
        added = _names(name for name in each.methods if name not in first.methods)
        beaten = [name for name in each.methods[1:] if each.differ(each.methods[0], name)]
        clauses.append(
            f"with {added}, on the {counted(len(each.ranks), 'problem')} that all ran on, "
            f"{_leaders(each)} the best mean rank"
            + (f", clearly ahead of {_names(beaten)}" if beaten else ", but no clear lead")
        )
    return f"{'; '.join(clauses)}."


def overall_remarks(overall: Overall) -> Iterator[str]:
    """What was compared on what, and whatever makes the comparison uneven."""
    problems = overall.problems

    def lacking(method: str) -> tuple[str, ...]:
        return tuple(_title(each) for each in problems if method not in each.standings)

    for methods in groups(filter(lacking, overall.methods), lacking):
        titles = listed(lacking(methods[0]), "or", MOST_NAMED)
        yield f"{_names(methods)} {'have' if len(methods) > 1 else 'has'} no result on {titles}."
    for splits in groups(problems, lambda each: each.comparison.data_set):
        if 1 < len(splits) < len(problems):
            titles = listed([*map(_title, splits)])
            yield f"{titles} share their data, so they count as one problem."
    failed = [
        (name, one.scores.failed) for each in problems for name, one in each.standings.items()
    ]
    if failures := sum(count for _, count in failed):
        names = _names(dict.fromkeys(name for name, count in failed if count))
        yield f"{counted(failures, 'run')} of {names} failed. A failed run counts as the worst."
    if uneven := [_title(each) for each in problems if work_is_unequal(each.ranking)]:
        yield f"The work, in evaluations, was unequal on {listed(uneven, most=MOST_NAMED)}."
    yield from uneven_remarks(problems)


def _title(problem: Findings) -> str:
    return in_a_list(problem.comparison.title)


def _outcome(ranking: MeanRanks) -> str:
    problems, methods = ranking.ranks.shape
    if problems == 1:
        return (
            f"Over these {len(ranking.problems)} versions of one data set {_leaders(ranking)} the "
            "best mean rank, but they share their rows, so a test needs problem.folds or more "
            "data sets"
        )
    needed = problems_needed(methods)
    too_few = f"no difference can be significant on fewer than {needed} problems"
    across = f"Across {problems} problems"
    if methods == 2:
        return f"{across} {_duel(ranking, too_few if problems < needed else None)}"
    leader, *rest = ranking.methods
    lead = (
        f"{across} {_leaders(ranking)} the best mean rank of {methods} methods "
        f"({ranking.means[leader]:.2f})"
    )
    if problems < needed:
        return f"{lead}, but {too_few}"
    test = f"Friedman's {p_text(ranking.friedman.p)}"
    if ranking.friedman.p >= ALPHA:
        return f"{lead}, but the methods cannot be told apart ({test})"
    beaten = [each for each in rest if ranking.differ(leader, each)]
    if not beaten:
        return f"{lead}, and the methods differ ({test}), but no two of them can be told apart"
    test += ", then Nemenyi's test of pairs"
    if beaten == rest:
        return f"{lead}, and beats every other ({test})"
    undecided = _names((each for each in rest if each not in beaten), "or")
    who = f"“{leader}” " if len(ranking.leaders) > 1 else ""
    return f"{lead}, and {who}beats {_names(beaten)} but cannot be told from {undecided} ({test})"


def _duel(ranking: MeanRanks, too_few: str | None) -> str:
    first, second = ranking.methods
    if signed_rank_sum(Record.of(first, second, ranking.problems).gains) < 0:
        first, second = second, first
    record = Record.of(first, second, ranking.problems)
    score = "wins {}, ties {} and loses {}".format(*record.counts)
    test = f"Wilcoxon's {p_text(record.p)}"
    if record.p < ALPHA:
        return f"“{first}” beats “{second}”: it {score} ({test})"
    return f"“{first}” {score} against “{second}”, but {too_few or f'that may be chance ({test})'}"


def _leaders(ranking: MeanRanks) -> str:
    """The methods with the best mean rank, and their verb."""
    return f"{_names(ranking.leaders)} {'share' if len(ranking.leaders) > 1 else 'has'}"
