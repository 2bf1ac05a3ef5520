"""All that is found in a sweep, and how the summary after it and the report both print that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gaexp.errors import UserError
from gaexp.reports.comparisons import Comparison
from gaexp.reports.findings import Findings
from gaexp.reports.methods import with_short_names
from gaexp.reports.page import Table
from gaexp.reports.successes import Target
from gaexp.reports.terminal import print_table
from gaexp.reports.verdicts import remarks

if TYPE_CHECKING:  # it imports SciPy's statistics, which one problem need not wait for
    from gaexp.reports.overall import Overall


@dataclass(frozen=True, eq=False)
class Analysis:
    """The findings on each problem, and across them if there are several."""

    problems: list[Findings]  # under the methods' short names
    as_typed: list[Findings]  # under the variants' labels, unless the user has given names
    overall: "Overall | None"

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
        as_typed = named if names else [Findings.of(each, metric, target) for each in comparisons]
        overall = None
        if len(named) > 1:
            from gaexp.reports.overall import Overall

            overall = Overall.of(named, baseline)
        if baseline is not None and overall is None:
            raise UserError(
                "--baseline counts wins across problems, but here no two methods met on two "
                "problems. Leave it out."
            )
        return cls(named, as_typed, overall)

    @property
    def is_brief(self) -> bool:
        """Whether there are too many problems to show each in full."""
        return self.overall is not None and self.overall.is_brief

    def verdict(self) -> str | None:
        """The sentence on all problems together, if they can be compared."""
        if self.overall is None:
            return None
        from gaexp.reports.overall_verdict import overall_verdict

        return overall_verdict(self.overall)

    def print(self, most_rows: int | None = None, in_full: bool = False) -> None:
        """Print each problem's ranking and verdict, and then the tables across problems.

        Successes are printed only `in_full`, as they need the runs' histories.
        """
        for each in [] if self.is_brief else self.as_typed:
            if in_full or self.as_typed[1:]:
                print(each.comparison.title)
            print_table(each.ranking_table(), most_rows)
            print("", each.verdict(), *remarks(each.ranking), "", sep="\n")
            if in_full and Target.applies_to(each.comparison):
                print_table(each.success_table(), most_rows)
                print()
        if self.overall:
            _print_overall(self.overall, most_rows)


def _print_overall(overall: "Overall", most_rows: int | None) -> None:
    from gaexp.reports import overall_tables as tables
    from gaexp.reports.overall_verdict import overall_remarks

    print("All problems")
    print_table(_starred(tables.results_table(overall)))
    if overall.is_brief and (validation := tables.validation_table(overall)):
        print()
        print_table(_starred(validation))
    if overall.has_several_data_sets:
        print()
        print_table(tables.baseline_table(overall), most_rows)
    print(*overall_remarks(overall), "", sep="\n")


def _starred(table: Table) -> Table:
    rows = [
        [f"*{cell}" if (row, column) in table.best else cell for column, cell in enumerate(cells)]
        for row, cells in enumerate(table.rows)
    ]
    return replace(table, rows=rows, caption=f"{table.caption} A star marks the best.")
