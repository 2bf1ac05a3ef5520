"""The page of `gaexp reproduce`: each paper's exhibits, and then the claims of both."""

from collections import Counter
from dataclasses import replace

from gaexp.papers import claims
from gaexp.papers.evidence import Evidence
from gaexp.papers.janson import Janson
from gaexp.papers.seiffert import Seiffert
from gaexp.reports.figures import style
from gaexp.reports.findings import Findings, numbers_csv
from gaexp.reports.page import Page, Section, Table, Verdict

PAPERS: dict[str, type[Janson | Seiffert]] = {"janson": Janson, "seiffert": Seiffert}


@style.styled()
def reproduction(evidence: Evidence, names: list[str], caveat: str) -> tuple[Page, list[Table]]:
    """The page, and its tables of claims."""
    papers = [PAPERS[name](evidence) for name in names]
    sections = [Section(paper.title, list(paper.exhibits())) for paper in papers]
    judged = {paper.title: list(paper.claims()) for paper in papers}
    verdicts = [claims.table(each, _tally(title, each)) for title, each in judged.items()]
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
    markdown = "\n".join(f"{table.caption}\n\n{table.markdown()}" for table in verdicts)
    extras = {
        "claims.md": f"{caveat}\n\n{markdown}".lstrip().encode(),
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
