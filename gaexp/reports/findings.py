"""All that a report finds on one problem, in sentences and tables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaexp.reports import verdicts
from gaexp.reports.comparisons import Comparison, Sample
from gaexp.reports.cross_validation import fold_table, rank_folds
from gaexp.reports.page import Table
from gaexp.reports.ranking import Ranking, Standing, rank
from gaexp.reports.score_tables import ranking_table
from gaexp.reports.scores import sign_of
from gaexp.reports.successes import Target
from gaexp.reports.wording import counted, metric_name, number, quoted


@dataclass(frozen=True, eq=False)
class Findings:
    """One problem's stored runs, with their ranking and their target for success."""

    comparison: Comparison
    ranking: Ranking[Sample]
    given_target: float | None = None

    @classmethod
    def of(
        cls, comparison: Comparison, metric: str | None = None, target: float | None = None
    ) -> "Findings":
        """Rank by `metric` and count successes at `target`. Each has a default."""
        has_folds = any(len(each.folds) > 1 for each in comparison.samples)
        ranking = (rank_folds if has_folds else rank)(comparison.samples, metric)
        return cls(comparison, ranking, target)

    @cached_property
    def target(self) -> Target:
        """What counts as a success. It needs the runs' histories."""
        return Target.of(self.comparison, self.given_target)

    @cached_property
    def standings(self) -> dict[str, Standing[Sample]]:
        """Each variant's standing by its label. Those whose every run failed come last."""
        ranked, worst = self.ranking.standings, np.array([sign_of(self.ranking.metric) * np.inf])
        last = (
            Standing(len(ranked) + 1, each, worst, (np.inf,) * 3)
            for each in self.comparison.crashed
        )
        return {each.scores.label: each for each in (*ranked, *last)}

    def verdict(self) -> str:
        """Who wins, and what limits that conclusion, with a line for each point."""
        ranking, lines = self.ranking, [verdicts.verdict(self.ranking)]
        if crashed := [each.label for each in self.comparison.crashed]:
            lines.append(f"Every run of {quoted(crashed)} failed.")
        first = ranking.variants[0]
        if ranking.differences and not ranking.folds and not first.has_rewards:
            can_fold = "problem.split_seed" in first.params and not first.folds
            has_file = first.params.get("problem.test_path", "None") != "None"
            lines.append("All seeds share one split of the rows, and another split may differ.")
            if can_fold and not has_file:
                lines[-1] += " To compare on five splits, use problem.folds=5."
        return "\n".join(lines)

    def ranking_table(self) -> Table:
        """A row for each variant, best first, and then the baselines."""
        table = (fold_table if self.ranking.folds else ranking_table)(self.ranking)
        standings = self.ranking.standings
        best = {(row, 2) for row, each in enumerate(standings) if each.key == standings[0].key}
        return replace(table, best=best if standings[1:] else ())

    def success_table(self) -> Table:
        """Each variant's share of successes, and the evaluations that one success takes."""
        rows = [
            [
                each.label,
                f"{self.target.success_rate(each):.0%}",
                number(self.target.expected_evaluations(each)),
            ]
            for each in self.ranking.variants
        ]
        share = f"at most {self.target.error:.3g} of"
        if not self.ranking.variants[0].has_rewards:
            success = f"a mean absolute training error of {share} the target's range"
        elif self.target.error:
            success = f"a training reward that falls short of the target by {share} it"
        else:
            success = "a training reward that meets the target"
        caption = f"A success is {success} ({self.target.origin})."
        return Table(caption, ["variant", "success", "expected evaluations"], rows)

    def difference_table(self) -> Table:
        """The test of each pair of variants."""
        rows = [
            [a.name, b.name, f"{t.a12:.2f}", f"{t.p:.2g}", "yes" if t.favours_first else "no"]
            for (a, b), t in self.ranking.differences.items()
        ]
        meaning = (
            "the share of folds on which A is better than B"
            if self.ranking.folds
            else "the chance that a run of A is better than a run of B"
        )
        caption = (
            f"{counted(len(rows), 'pair')} of variants, by {metric_name(self.ranking.metric)}. "
            f"A12 is {meaning}."
        )
        header = ["A", "B", "A12", "Holm's p", "A beats B"]
        return Table(caption, header, rows, text_columns=2, folded=len(rows) > 10)
