"""What the terminal shows after training."""

import shlex
from collections import Counter, defaultdict

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from gaexp.config.variant import Variant
from gaexp.errors import redacted
from gaexp.exports.formula import as_text
from gaexp.networks.model import Model
from gaexp.problems.problem import Problem
from gaexp.sweeps.jobs import Outcome
from gaexp.tracking.location import RUNS, Location
from gaexp.trainers.result import STOP_REASONS, Result

SAMPLE_ROWS = 8
LONGEST_FORMULA = 1000


def _console(stderr: bool = False) -> Console:
    # Without markup, a column's name stays text. A pipe has no width to fit.
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    return console


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column(first, overflow="fold")
    for name in others:
        table.add_column(name, justify="right", overflow="fold")
    return table


def summarise(variants: list[Variant], outcomes: list[Outcome], location: Location) -> None:
    for note in dict.fromkeys(note for variant in variants for note in variant.problem.notes):
        print(note)
    finished = [outcome for outcome in outcomes if not outcome.error]
    by_problem = defaultdict(list)
    for outcome in finished:
        by_problem[outcome.data_digest].append(outcome)
    if len(outcomes) == len(finished) == 1:
        _one_run(variants[0].problem, finished[0])
    else:
        for members in by_problem.values():
            _ranking(members)
    elsewhere = location != Location.sqlite(RUNS / "mlflow.db")
    uri = f" --uri {shlex.quote(redacted(location.uri))}" if elsewhere else ""
    if len(outcomes) == 1 and finished:
        print(f"\nRun {finished[0].run_id}\nOpen it:  python -m gaexp ui {finished[0].run_id}{uri}")
    elif finished:
        print(f"\nSweep {finished[0].sweep}: {len(finished)} of {len(outcomes)} runs finished.")
        print(f"Who wins:  python -m gaexp report{uri}\nOpen them: python -m gaexp ui{uri}")
    failures = defaultdict(list)
    for outcome in outcomes:
        if outcome.error:
            failures[outcome.variant, outcome.error].append(outcome.seed)
    for (variant, error), seeds in failures.items():
        text = f"Failed: {variant}, seed {', '.join(map(str, sorted(seeds)))}: {error}"
        _console(stderr=True).print(text, soft_wrap=True)


def _error_columns(metrics: dict[str, float]) -> dict[str, str]:
    keys = [
        f"{split}_{kind}"
        for kind in ("rmse", "accuracy")
        for split in ("train", "validation", "test")
    ]
    return {key: key.replace("_", " ").replace("rmse", "RMSE") for key in keys if key in metrics}


def _add_baselines(table: Table, metrics: dict[str, float], keys: list[str]) -> None:
    for baseline, name in (("linear", "linear regression"), ("mean", "always the mean")):
        table.add_row(
            name, *(_number(metrics.get(f"{baseline}_{key}")) for key in keys), style="dim"
        )


def _number(value: float | None) -> str:
    return "" if value is None or not np.isfinite(value) else f"{value:.4g}"


def _no_better_than_mean(metrics: dict[str, float]) -> bool:
    key = "test_rmse" if "test_rmse" in metrics else "train_rmse"
    return metrics.get(key, np.inf) >= 0.99 * metrics.get(f"mean_{key}", np.inf)


def _one_run(problem: Problem, outcome: Outcome) -> None:
    metrics, result = outcome.metrics, outcome.result
    columns = _error_columns(metrics)
    table = _table("", *columns.values())
    table.add_row("model", *(_number(metrics[key]) for key in columns))
    _add_baselines(table, metrics, list(columns))
    print()
    _console().print(table)
    rows = problem.merged() if "choice_seconds" in metrics else problem
    caution = (
        " So few test rows say little."
        if 0 < len(rows.test) < 10 and rows.test is not rows.train
        else ""
    )
    print(f"Trained on {len(rows.train):,} rows, and tested on {len(rows.test):,}.{caution}")
    if _no_better_than_mean(metrics):
        print("\nThis model is no better than predicting the mean.")
    if count := metrics.get("test_unpredictable"):
        print(f"\n{count:.0f} test rows cannot be predicted, and are not in the model's errors.")
    if result is None:
        print("\nThis run had already finished, so it was skipped.")
    else:
        _samples(problem, result.model)
        _model(result, outcome.run_id)
    seconds = metrics["train_seconds"] + metrics.get("choice_seconds", 0)
    print(
        f"Stopped after {metrics['evaluations']:,.0f} evaluations and {seconds:.3g} s: "
        f"{STOP_REASONS[outcome.stop_reason]}."
    )


def _samples(problem: Problem, model: Model) -> None:
    name, rows = ("test", problem.test) if len(problem.test) else ("training", problem.train)
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, SAMPLE_ROWS).astype(int))]

    def show(values: np.ndarray) -> str:
        if np.isnan(values).any():
            return "none"
        return (
            problem.classes[int(values[0])]
            if problem.classes
            else ", ".join(f"{each:.5g}" for each in values)
        )

    table = _table(f"some {name} rows", "expected", "calculated")
    targets = ", ".join(column.name for column in problem.targets)
    for expected, calculated in zip(rows.y, model.predict(rows.x), strict=True):
        table.add_row(targets, show(expected), show(calculated))
    print()
    _console().print(table)


def _model(result: Result, run_id: str | None) -> None:
    network, formula = result.model.network, as_text(result.model)
    if len(formula) > LONGEST_FORMULA:
        formula = f"The formula is long. To see it:  python -m gaexp formula {run_id}"
    size = f"The network has {network.weight_count} weights, {network.free_count} of them free."
    print("", formula, "", *result.notes, size, sep="\n")


def _ranking(outcomes: list[Outcome]) -> None:
    """One problem's variants, by their median error on held-out rows if there are any."""
    variants = defaultdict(list)
    for outcome in outcomes:
        variants[outcome.variant].append(outcome)
    columns = _error_columns(outcomes[0].metrics)
    keys = [*columns, "evaluations", "train_seconds", "mean_train_rmse", "mean_test_rmse"]
    medians = {
        variant: {
            key: float(np.median([each.metrics.get(key, np.inf) for each in members]))
            for key in keys
            if key in outcomes[0].metrics
        }
        for variant, members in variants.items()
    }
    ranked_by = "test_rmse" if "test_rmse" in columns else "train_rmse"
    table = _table(
        f"medians, ranked by {columns.get(ranked_by)}",
        *columns.values(),
        "evaluations",
        "seconds",
        "runs",
    )
    ranking = sorted(medians, key=lambda variant: medians[variant].get(ranked_by, np.inf))
    for place, variant in enumerate(ranking, 1):
        found = medians[variant]
        errors = (_number(found[key]) for key in columns)
        table.add_row(
            f"{place}. {variant}",
            *errors,
            f"{found['evaluations']:,.0f}",
            f"{found['train_seconds']:.2g}",
            str(len(variants[variant])),
        )
    _add_baselines(table, outcomes[0].metrics, list(columns))
    print()
    _console().print(table)
    for variant in filter(lambda variant: _no_better_than_mean(medians[variant]), ranking):
        print(f"{variant} is no better than predicting the mean.")
    stops = Counter(outcome.stop_reason.replace("_", " ") for outcome in outcomes)
    print(f"Stops: {', '.join(f'{count} {reason}' for reason, count in stops.most_common())}.")
