"""The page of `gaexp reproduce`: each paper's exhibits, and then the claims of both."""

from collections import Counter
from dataclasses import replace

from gaexp.papers import claims, janson, seiffert
from gaexp.papers.evidence import Evidence
from gaexp.papers.paper import Paper
from gaexp.reports.data_files import numbers_csv
from gaexp.reports.figures import style
from gaexp.reports.findings import Findings
from gaexp.reports.page import Page, Section, Table, Verdict
from gaexp.reports.typesetting import markdown

PAPERS: dict[str, Paper] = {"janson": janson.PAPER, "seiffert": seiffert.PAPER}


@style.styled()
def reproduction(evidence: Evidence, names: list[str], caveat: str) -> tuple[Page, list[Table]]:
    """The page, and its tables of claims."""
    sections, verdicts = [], []
    for paper in (PAPERS[name] for name in names):
        sorted_runs = paper.runs(evidence)
        sections.append(Section(paper.title, list(paper.exhibits(sorted_runs))))
        judged = list(paper.claims(sorted_runs))
        verdicts.append(claims.table(judged, _tally(paper.title, judged)))
    blocks = [
        block
        for table in verdicts
        for block in (Verdict(table.caption), replace(table, caption=""))
    ]
    sections.append(Section("Claims", [claims.RULES, *blocks]))
    comparisons = [
        replace(comparison, title=f"{preset}: {comparison.title}")
        for preset, each in evidence.comparisons.items()
        for comparison in each
    ]
    runs = sum(len(comparison.runs) for comparison in comparisons)
    tables = "\n".join(map(markdown, verdicts))
    extras = {
        "claims.md": f"{caveat}\n\n{tables}".lstrip().encode(),
        "numbers.csv": numbers_csv(list(map(Findings.of, comparisons))),
    }
    summary = f"{runs:,} runs of {len(evidence.comparisons)} presets. {caveat}"
    return Page("The papers, reproduced", summary, sections, extras), verdicts


def _tally(title: str, judged: list[claims.Claim]) -> str:
    count = Counter(claim.grade for claim in judged)
    holds, partly, fails = (count[grade] for grade in claims.Grade)
    return (
        f"{title}: {holds} of {len(judged)} claims hold, {partly} in part, and {fails} not at all."
    )
