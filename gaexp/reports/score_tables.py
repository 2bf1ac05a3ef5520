"""The tables of final metrics, which the summary after training and the report both show."""

import math
from collections.abc import Sequence

from gaexp.reports.page import Table
from gaexp.reports.ranking import Ranking, Standing
from gaexp.reports.scores import (
    Scores,
    chosen_kind,
    error_kinds,
    known_metrics,
    partial_of,
    split_of,
)
from gaexp.reports.wording import metric_name, number
from gaexp.tracking.upgrading import SPLITS


def ranking_table(ranking: Ranking) -> Table:
    """A row for each variant, best first, and then the baselines."""
    metric, others = ranking.metric, _other_metrics(ranking)
    header = ["variant", "runs", metric_name(metric), "95% interval", *map(metric_name, others)]
    rows = [
        [
            each.name,
            str(len(each.values)),
            number(each.median),
            _interval(each),
            *(_share_or_median(each.scores, key) for key in others),
            number(each.scores.median("evaluations")),
            number(each.scores.seconds, digits=2),
        ]
        for each in ranking.standings
    ]
    for name, (first, *rest) in _baselines(ranking.variants, [metric, *others], digits=3).items():
        rows.append([name, "", first, "", *rest, "", ""])
    caption = f"Medians over seeds, ranked by {metric_name(metric)}."
    if "solved" in others:
        caption += " Solved is the share of seeds that reached the task's target."
    return Table(caption, [*header, "evaluations", "seconds"], rows)


def run_table(run: Scores) -> Table:
    """One run's errors on every split, above those of the baselines."""
    known = known_metrics([run])
    main, beside = error_kinds(known)
    chosen = chosen_kind([run])
    kinds = (chosen, main, f"partial_{main}") if chosen else (main, f"partial_{main}", beside)
    keys = [f"{split}_{kind}" for kind in kinds for split in SPLITS]
    keys = [key for key in dict.fromkeys([*keys, "solved"]) if key in known]
    solved = "yes" if run.share_solved else "no"
    cells = [solved if key == "solved" else _cell(run, key, digits=4) for key in keys]
    rows = {"model": cells} | _baselines([run], keys, 4)
    return Table("", ["", *map(metric_name, keys)], [[name, *row] for name, row in rows.items()])


def _other_metrics(ranking: Ranking) -> list[str]:
    known, split = known_metrics(ranking.variants), split_of(ranking.metric)
    main, beside = error_kinds(known)
    judged = "test" if f"test_{main}" in known else "train"
    keys = [f"{judged}_{main}", f"{judged}_{beside}", "solved"]
    fitted = chosen_kind(ranking.variants) or main
    keys += [f"train_{fitted}", f"validation_{fitted}"]
    keys += [f"{split}_unpredictable", partial_of(ranking.metric)]
    shown = {ranking.metric, ranking.metric.replace("_partial", "")} - {"solved"}
    return [key for key in dict.fromkeys(keys) if key in known and key not in shown]


def _baselines(variants: Sequence[Scores], keys: list[str], digits: int) -> dict[str, list[str]]:
    trivial = "the commonest class" if variants[0].has("train_accuracy") else "the mean"

    def cell(key: str) -> str:
        measured = next((each for each in variants if key in each.metrics[0]), None)
        return _cell(measured, key, digits) if measured else ""

    names = {"linear": "linear regression", "mean": f"always {trivial}", "random": "random weights"}
    rows = {name: [cell(f"{prefix}_{key}") for key in keys] for prefix, name in names.items()}
    return {name: cells for name, cells in rows.items() if any(cells)}


def _cell(scores: Scores, metric: str, digits: int = 3) -> str:
    measured = scores.measured(metric)
    return number(measured.median(metric) if measured.metrics else math.nan, digits)


def _share_or_median(scores: Scores, metric: str) -> str:
    is_share = metric == "solved" and scores.has(metric)
    return f"{scores.share_solved:.0%}" if is_share else _cell(scores, metric)


def _interval(standing: Standing) -> str:
    low, high = map(number, standing.interval)
    return low if low == high else f"{low} to {high}"
