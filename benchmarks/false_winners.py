"""How often equal methods are called different: on seeds, across problems and across folds.

Name any of `seeds`, `problems` and `folds` to run only those.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

import gaexp
from gaexp.problems.problem import Column, Problem, Rows
from gaexp.problems.splits import HeldOutFold, split
from gaexp.reports.comparisons import Comparison, Run, Sample
from gaexp.reports.findings import Findings
from gaexp.reports.rank_statistics import Friedman, signed_rank_p
from gaexp.reports.ranking import rank
from gaexp.reports.scores import Scores
from gaexp.reports.statistics import ALPHA
from gaexp.tracking.runs import StoredRun

TRIALS = 2000
SEEDS = range(3, 11)
# The chance of each of a few accuracies.
TIES = {"50/50": [0.5, 0.5], "80/20": [0.8, 0.2], "four values": [0.1, 0.2, 0.3, 0.4]}
PROBLEMS = (3, 6, 10)
TABLES, ROWS = 150, 100


def false_wins(variants: int, seeds: int, chances: list[float]) -> float:
    """The share of trials in which the leader beats every other variant."""
    rng, wins = np.random.default_rng([variants, seeds]), 0
    for trial in rng.choice(len(chances), (TRIALS, variants, seeds), p=chances):
        ranking = rank(
            [
                Scores(str(label), [{"test_accuracy": value / len(chances)} for value in values])
                for label, values in enumerate(trial)
            ]
        )
        leader, *rest = ranking.standings
        wins += all(ranking.differences[leader, each].favours_first for each in rest)
    return wins / TRIALS


def on_seeds() -> None:
    """Variants that differ only in their seeds."""
    print("| Variants | Values |", " | ".join(f"{count} seeds" for count in SEEDS), "|")
    print("|---" * (2 + len(SEEDS)) + "|")
    for variants in (2, 3):
        for name, chances in TIES.items():
            rates = (f"{false_wins(variants, seeds, chances):.1%}" for seeds in SEEDS)
            print(f"| {variants} | {name} |", " | ".join(rates), "|", flush=True)


def across_problems() -> None:
    """Methods whose errors have one distribution. In brackets is the F distribution alone."""
    print("| Methods |", " | ".join(f"{count} problems" for count in PROBLEMS), "|")
    print("|---" * (1 + len(PROBLEMS)) + "|")
    for methods in (2, 3, 9):
        cells = []
        for problems in PROBLEMS:
            trials = np.random.default_rng([methods, problems]).random((TRIALS, problems, methods))
            if methods == 2:
                p = [signed_rank_p((a - b) / (a + b)) for a, b in trials.transpose(0, 2, 1)]
                cells.append(f"{np.less(p, ALPHA).mean():.1%}")
            else:
                tests = [Friedman.of(each) for each in rankdata(trials, axis=2)]
                ours, f_alone = np.less([(each.p, each.f_p) for each in tests], ALPHA).mean(axis=0)
                cells.append(f"{ours:.1%} ({f_alone:.1%})")
        print(f"| {methods} |", " | ".join(cells), "|", flush=True)


def fitted(rows: Rows, fold: HeldOutFold | None, seed: int) -> Run:
    """A small network that the GA has trained on one fold, or on a single split."""
    train, validation, test = (rows[part] for part in split(rows, False, 0.2, 0, 0, fold))
    problem = Problem((Column("x"),), (Column("y"),), train, validation, test)
    result = gaexp.train(
        problem, gaexp.mlp([2]), gaexp.GA(population=30, generations=100), seed=seed
    )
    params = {"problem.kind": "csv", "problem.fold": str(fold and fold.number)}
    return Run(StoredRun("", "", "FINISHED", 0, params, result.metrics, {}), {})


def are_called_different(table: Rows, folds: int | None) -> bool:
    """Compare two methods that each see one of the table's inputs, on folds or on 5 seeds."""
    tests = [HeldOutFold(n + 1, folds) for n in range(folds)] if folds else [None] * 5
    samples = [
        Sample.of(
            str(column),
            [fitted(rows, fold, 100 * column + seed) for seed, fold in enumerate(tests)],
        )
        for column in range(2)
        for rows in [replace(table, x=table.x[:, [column]])]
    ]
    (test,) = Findings.of(Comparison("", samples)).ranking.differences.values()
    return test.p < ALPHA


def across_folds() -> None:
    """Real fits of tables in which both inputs say as much about the target."""
    values = np.random.default_rng(0).normal(size=(TABLES, ROWS, 3))
    tables = [Rows(each[:, :2], each.sum(axis=1, keepdims=True)) for each in values]
    print("| Compared on | Called different |\n|---|---|")
    for name, folds in {"5 folds": 5, "5 seeds on one split": None, "10 folds": 10}.items():
        rate = np.mean([are_called_different(each, folds) for each in tables])
        print(f"| {name} | {rate:.1%} |", flush=True)


if __name__ == "__main__":
    parts = {"seeds": on_seeds, "problems": across_problems, "folds": across_folds}
    for part in sys.argv[1:] or parts:
        parts[part]()
        print()
