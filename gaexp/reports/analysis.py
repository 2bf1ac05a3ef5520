"""All that is found in a sweep, and how the summary after it and the report both print that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from gaexp.errors import UserError
from gaexp.reports import overall_tables
from gaexp.reports.appearance import MOST_CURVES
from gaexp.reports.comparisons import Comparison
from gaexp.reports.findings import Findings
from gaexp.reports.methods import with_short_names
from gaexp.reports.overall import Overall
from gaexp.reports.overall_verdict import overall_remarks, overall_verdict
from gaexp.reports.page import Table
from gaexp.reports.successes import Target
from gaexp.reports.terminal import print_table
from gaexp.reports.uneven_settings import uneven_table
from gaexp.reports.verdicts import remarks


@dataclass(frozen=True, eq=False)
class Analysis:
    """The findings on each problem, and across them if there are several."""

    problems: list[Findings]  # under the methods' short names
    overall: Overall | None
    printed: list[Findings]  # those that the terminal shows; on one problem, labelled as typed

    @classmethod
    def of(
        cls,
        comparisons: list[Comparison],
        metric: str | None = None,
        target: float | None = None,
        baseline: str | None = None,
        names: Mapping[str, str] | None = None,
    ) -> "Analysis":
        """The arguments are the options of `gaexp report`."""
        named = [Findings.of(each, metric, target) for each in with_short_names(comparisons, names)]
        overall = Overall.of(named, baseline)
        if baseline is not None and overall is None:
            raise UserError(
                "--baseline counts wins across problems, but here no two methods met on two "
                "problems. Leave it out."
            )
        if overall and overall.is_brief:
            return cls(named, overall, [])
        if names or len(comparisons) > 1:
            return cls(named, overall, named)
        return cls(named, overall, [Findings.of(each, metric, target) for each in comparisons])

    @property
    def is_brief(self) -> bool:
        """Whether there are too many problems to show each in full."""
        return self.overall is not None and self.overall.is_brief

    @cached_property
    def colours(self) -> dict[str, int]:
        """The index of each method's colour. The best get the first ones, which differ the most.

        Among those the order is that of the labels, so another --metric changes no colour.
        """
        ranked = [name for each in self.problems for name in each.standings]
        best = list(dict.fromkeys(self.overall.methods if self.overall else ranked))
        labels = (sample.label for each in self.problems for sample in each.comparison.samples)
        leading = [label for label in labels if label in best[:MOST_CURVES]]
        return {name: index for index, name in enumerate(dict.fromkeys([*leading, *best]))}

    def verdict(self) -> str | None:
        """The sentence on all problems together, if they can be compared."""
        return overall_verdict(self.overall) if self.overall else None

    def print(self, most_rows: int | None = None, in_full: bool = False) -> None:
        """Print each problem's ranking and verdict, and then the tables across problems.

        Successes are printed only `in_full`, as they need the runs' histories.
        """
        for each in self.printed:
            if in_full or len(self.printed) > 1:
                print(each.comparison.title)
            print_table(each.ranking_table(), most_rows)
            print("", each.verdict(), *remarks(each.ranking), "", sep="\n")
            if in_full and Target.applies_to(each.comparison):
                print_table(each.success_table(), most_rows)
                print()
        if self.overall:
            _print_overall(self.overall, most_rows)


def _print_overall(overall: Overall, most_rows: int | None) -> None:
    print("All problems")
    print_table(_starred(overall_tables.results_table(overall)))
    if overall.is_brief and (validation := overall_tables.validation_table(overall)):
        print()
        print_table(_starred(validation))
    if overall.has_several_data_sets:
        print()
        print_table(overall_tables.baseline_table(overall), most_rows)
    if uneven := uneven_table(overall.problems):
        print()
        print_table(uneven, most_rows)
    print(*overall_remarks(overall), "", sep="\n")


def _starred(table: Table) -> Table:
    rows = [
        [f"*{cell}" if (row, column) in table.best else cell for column, cell in enumerate(cells)]
        for row, cells in enumerate(table.rows)
    ]
    return replace(table, rows=rows, caption=f"{table.caption} A star marks the best.")
