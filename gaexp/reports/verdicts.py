"""A ranking in words: who wins, and what a reader must know before trusting that."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gaexp.reports import statistics
from gaexp.reports.comparisons import Sample
from gaexp.reports.overfitting import overfitting_remark
from gaexp.reports.ranking import Ranking, Standing, digits_to_tell_apart, validation_metric
from gaexp.reports.scores import Scores, baseline_of, ranking_metric, sign_of, split_of
from gaexp.reports.wording import counted, metric_name, number, quoted
from gaexp.tracking.upgrading import SPLITS

EQUAL_WORK = 1.1  # the ratio of evaluations up to which two variants did the same work
CLEAR_GAIN = 0.01  # the share of the baseline's score by which a model must beat it
LIMITS = {  # the key behind each of these reasons to stop
    "generation_limit": "generations",
    "iteration_limit": "trainer.iterations",
    "time_budget": "stop.seconds",
}
MISSING_ROWS = (
    "Such a row gets the worst possible score, and a partial score covers only the other rows."
)


def verdict(ranking: Ranking) -> str:
    """Who wins, if anyone does, and whatever makes the comparison uneven, each on its own line.

    What puts the whole ranking in doubt comes before the winner.
    """
    return "\n".join(
        [
            *_cut_selection(ranking),
            *_unequal_starts(ranking),
            _outcome(ranking),
            *_failures(ranking),
            *_missing_rows(ranking),
            *_unequal_work(ranking),
        ]
    )


def remarks(ranking: Ranking) -> Iterator[str]:
    """Sentences on variants that are not ranked, or that have learnt nothing."""
    if ranking.unranked:
        metric = metric_name(ranking.metric)
        if ranking.folds:
            yield f"Not ranked: {_names(ranking.unranked)}, for lack of a {metric} on every fold."
        else:
            yield f"Not ranked: no run of {_names(ranking.unranked, 'or')} has a {metric}."
    if poor := [each for each in ranking.variants if has_learnt_nothing(each)]:
        verb = "are" if len(poor) > 1 else "is"
        yield f"{_names(poor)} {verb} no better than {trivial_prediction(poor[0])}."
    if ranking.differences and (validation := validation_metric(ranking)):
        yield (
            f"Tune on the {metric_name(validation)} (gaexp report --metric {validation}). A test "
            "score is too optimistic once it has been used to choose."
        )


def model_remarks(run: Scores) -> Iterator[str]:
    """Sentences on one run's model, if it has learnt nothing, overfitted or missed some rows."""
    if has_learnt_nothing(run):
        yield f"This model is no better than {trivial_prediction(run)}."
    if remark := overfitting_remark(run):
        yield remark
    for split in SPLITS:
        if count := int(run.median(f"{split}_unpredictable")):
            yield f"{counted(count, f'{split} row')} cannot be predicted. {MISSING_ROWS}"


def work_is_unequal(ranking: Ranking) -> bool:
    """Whether some variants had more evaluations than others, or may have had."""
    return any(_unequal_work(ranking))


def has_learnt_nothing(scores: Scores) -> bool:
    """Whether its median does not clearly beat the baseline that ignores the inputs."""
    metric = ranking_metric([scores])
    ours, baseline = scores.median(metric), scores.median(baseline_of(metric))
    gain = sign_of(metric) * (baseline - ours)
    return math.isfinite(gain) and gain <= CLEAR_GAIN * abs(baseline)


def trivial_prediction(scores: Scores) -> str:
    """What the baseline that ignores the inputs does."""
    if scores.has("train_reward"):
        return "a network with random weights"
    return f"predicting the {'commonest class' if scores.has('train_accuracy') else 'mean'}"


def _outcome(ranking: Ranking) -> str:
    leader, *rest = ranking.standings
    name = _names([leader.scores])
    metric = metric_name(ranking.metric)
    average = f"{ranking.average} {metric} {number(leader.average)}"
    if not rest:
        return f"There is one variant, so nothing to compare: {name} has {average}."
    tests = {each.scores: ranking.differences[leader, each] for each in rest}
    beaten = [each for each, test in tests.items() if test.favours_first]
    if undecided := [each for each, test in tests.items() if not test.favours_first]:
        trials = f"{ranking.folds} folds" if ranking.folds else "seeds"
        sentence = f"These {trials} cannot tell {name} ({average}) from {_names(undecided, 'or')}."
        if beaten:
            return f"{sentence} It beats {_names(beaten)}."
        if ranking.folds:
            return sentence
        return " ".join([sentence, *_too_few_seeds(ranking.standings)])
    second, p = rest[0], max(test.p for test in tests.values())
    runner_up = "the runner-up, " if len(rest) > 1 else ""
    significance = f"p ≤ {p:.2g} against every other" if len(rest) > 1 else f"p = {p:.2g}"
    digits = digits_to_tell_apart(leader.average, second.average)
    ours, theirs = number(leader.average, digits), number(second.average, digits)
    pairs = f"the {ranking.folds} folds" if ranking.folds else "their pairs of runs"
    return (
        f"{name} wins, with {ranking.average} {metric} {ours} against {theirs} for {runner_up}"
        f"{_names([second.scores])}. It is the better in {tests[second.scores].a12:.0%} of "
        f"{pairs} ({significance}).{_lead_in_rows(ranking)}"
    )


def _lead_in_rows(ranking: Ranking) -> str:
    """All seeds share their test rows, so a lead in accuracy can rest on very few of them."""
    first, second, *_ = ranking.standings
    rows = first.scores.metrics[0].get("test_rows")
    lead = first.median - second.median
    if ranking.folds or ranking.metric != "test_accuracy" or not rows or not 0 < lead < math.inf:
        return ""
    return f" Its lead is {number(lead * rows, digits=2)} of the {rows:,.0f} test rows."


def _too_few_seeds(variants: Sequence[Standing]) -> Iterator[str]:
    *_, fewer, most = sorted(len(each.values) for each in variants)
    if statistics.least_p(fewer, most) * math.comb(len(variants), 2) >= statistics.ALPHA:
        yield (
            f"With {counted(fewer, 'seed')} no difference can be significant. "
            f"Use repeats={statistics.seeds_needed(len(variants))} or more."
        )


def _failures(ranking: Ranking) -> Iterator[str]:
    if failing := [each for each in ranking.variants if each.failed]:
        runs = counted(sum(each.failed for each in failing), "run")
        yield f"{runs} of {_names(failing)} failed. A failed run counts as the worst."


def _cut_selection(ranking: Ranking) -> Iterator[str]:
    if cut := [each for each in ranking.variants if each.has("choice_cut_short")]:
        who = "every variant" if len(cut) == len(ranking.variants) > 1 else _names(cut)
        yield (
            f"The budget cut model selection short for {who}, so a better model may have been "
            "missed. Raise the budget, or leave all of it to the trainer by fixing the network: "
            "network=mlp network.hidden=[6] penalty=none."
        )


def _missing_rows(ranking: Ranking) -> Iterator[str]:
    split = split_of(ranking.metric)
    missed = {each: each.values(f"{split}_unpredictable").max() for each in ranking.variants}
    if failing := [each for each, count in missed.items() if count]:
        rows = counted(int(max(missed.values())), f"{split} row")
        yield f"{_names(failing)} had no prediction for up to {rows}. {MISSING_ROWS}"


def _unequal_work(ranking: Ranking) -> Iterator[str]:
    if len(ranking.standings) < 2 or ranking.metric == "evaluations":
        return
    work = {each: each.median("evaluations") for each in ranking.variants}
    # A method that solves a task has no use for the rest of its budget.
    work |= {each: max(work.values()) for each in work if _has_met_target_reward(each)}
    least, most = min(work, key=work.__getitem__), max(work, key=work.__getitem__)
    if work[most] > EQUAL_WORK * work[least]:
        yield (
            f"The work was unequal: from {number(work[least])} evaluations for "
            f"{_names([least])} to {number(work[most])} for {_names([most])}. "
            f"{_cure_for_unequal_work(ranking.variants)}"
        )
    if any(np.isinf(each.values("choice_evaluations")).any() for each in work):
        yield "The work may be unequal, as release 0.1.0 did not count that of model selection."


def _cure_for_unequal_work(variants: Sequence[Scores]) -> str:
    """One budget for all, and no other rule that ends a run before it is used up."""
    runs = [run.stored for each in variants if isinstance(each, Sample) for run in each.runs]
    stops = {run.tags.get("stop_reason") for run in runs}
    if variants[0].has("train_reward"):  # a task's target is not stop.error, and is worth meeting
        stops.discard("error_target")
    budgets = {run.params.get("stop.evaluations", "None") for run in runs}
    # Once one of these two is off, the other may end the run.
    keys = ["stop.stall", "stop.error"] if stops & {"stall", "error_target"} else []
    has_budget = len(budgets) == 1 and "None" not in budgets
    if has_budget:  # a budget lifts the default limits, so these are the user's own
        keys += [key for stop, key in LIMITS.items() if stop in stops]
    off = " ".join(f"{key}=null" for key in keys)
    if not has_budget:
        return f"For equal work, give all runs one stop.evaluations{off and f', with {off}'}."
    if off:
        return f"Some runs stopped before stop.evaluations. For equal work, set {off}."
    if "converged" in stops:
        return "Some runs converged before they had used stop.evaluations."
    return "A run stops when its next step does not fit in stop.evaluations, so raise that."


def _has_met_target_reward(scores: Scores) -> bool:
    if not (isinstance(scores, Sample) and scores.has_rewards):
        return False
    stops = [run.tags.get("stop_reason") for run in scores.stored]
    return 2 * stops.count("error_target") >= len(stops)


def _unequal_starts(ranking: Ranking) -> Iterator[str]:
    """Within one sweep all start alike, but a report can gather the runs of several commands."""
    known = [each for each in ranking.variants if each.has("from_chosen_weights")]
    ahead = [each for each in known if each.median("from_chosen_weights") == 1]
    if 0 < len(ahead) < len(known):
        yield (
            f"This is not a fair comparison of trainers: only {_names(ahead)} started from the "
            "weights that model selection fitted. Sweep the trainers in one command."
        )


def _names(variants: Sequence[Scores], joiner: str = "and") -> str:
    return quoted((each.label for each in variants), joiner)
