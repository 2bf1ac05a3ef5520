"""What the terminal shows after training."""

import sys
from collections import Counter, defaultdict

from gaexp.cli.run_summary import print_run
from gaexp.config.variant import Variant
from gaexp.reports.analysis import Analysis
from gaexp.reports.comparisons import Run
from gaexp.reports.gathering import compare
from gaexp.reports.wording import counted
from gaexp.sweeps.jobs import Outcome
from gaexp.tracking.location import Location
from gaexp.tracking.provenance import RESUMED_TAG
from gaexp.tracking.runs import StoredRun
from gaexp.tracking.store import Store


def summarise(variants: list[Variant], outcomes: list[Outcome], location: Location) -> None:
    """Print the notes on the data, then one run's model or a sweep's ranking, and any failures."""
    for note in dict.fromkeys(note for variant in variants for note in variant.problem.notes):
        print(note)
    finished = [outcome for outcome in outcomes if not outcome.error]
    if len(outcomes) == len(finished) == 1:
        (run,) = finished
        print_run(variants[0].problem, run, location)
        print(f"\nRun {run.run_id}\nOpen it:  {location.command('ui', run.run_id)}")
    elif finished:
        _print_sweep(variants, outcomes, location)
    _print_failures(outcomes)


def resume_note(outcomes: list[Outcome], store: Store) -> str:
    """What resume=true did: how many runs it skipped, continued and trained anew."""
    skipped = sum(each.skipped for each in outcomes)
    trained = {each.run_id for each in outcomes if not each.skipped}
    taken_over = store.search(f"tags.`{RESUMED_TAG}` LIKE '%'", only_tags=True) if trained else ()
    continued = sum(run.id in trained for run in taken_over)
    anew = len(outcomes) - skipped - continued
    if skipped or continued:
        return (
            f"resume=true skipped {counted(skipped, 'finished run')}, continued {continued:,} and "
            f"trained {anew:,} anew."
        )
    return (
        "resume=true found no earlier run with the same settings, seed, data and plug-in code, so "
        f"it trained {counted(anew, 'run')} anew."
    )


def _print_sweep(variants: list[Variant], outcomes: list[Outcome], location: Location) -> None:
    runs = _as_stored(variants, outcomes)
    finished = [Run(run, {}) for run in runs if run.is_finished]
    failed = [run for run in runs if not run.is_finished]
    analysis = Analysis.of(compare(finished, failed))
    print()
    (trainer, *others) = {each.choices.get("trainer") for each in variants}
    if trainer and not others:  # no label names it, and the problem may have chosen it
        print(f"Every run used trainer={trainer}.")
    analysis.print()
    stops = Counter(_stop_in_words(each) for each in outcomes if not each.error)
    reasons = ", ".join(f"{reason} ({count})" for reason, count in stops.most_common())
    print(f"Why the runs stopped: {reasons}.")
    print(f"Sweep {outcomes[0].sweep}: {len(finished)} of {len(outcomes)} runs finished.")
    print(f"Who wins:  {location.command('report')}")
    print(f"Open them: {location.command('ui', outcomes[0].sweep)}")
    if verdict := analysis.verdict():
        print(f"\n{verdict}")


def _stop_in_words(outcome: Outcome) -> str:
    words = outcome.stop_reason.replace("_", " ")
    return words.replace("error", "reward") if "train_reward" in outcome.metrics else words


def _as_stored(variants: list[Variant], outcomes: list[Outcome]) -> list[StoredRun]:
    """The outcomes as the report will find them in the store. This saves reading them back."""
    by_label = {(each.label, each.data_digest): each for each in variants}
    # A tuner's trials are not among the variants, but one on the same rows has their problem.
    by_rows = {each.data_digest: each for each in variants}

    def stored(outcome: Outcome) -> StoredRun:
        label, rows = outcome.variant, outcome.data_digest
        variant = by_label.get((label, rows)) or by_rows.get(rows)
        tags = {"sweep": outcome.sweep, "variant": label, "seed": str(outcome.seed)}
        tags |= {"data_digest": rows, "config_digest": label}  # in one sweep, a label is a config
        tags["stop_reason"] = outcome.stop_reason
        if variant and "folds_data_digest" in variant.digests:
            tags["folds_data_digest"] = variant.digests["folds_data_digest"]
        tags["varied"] = " ".join(variant.varied) if (label, rows) in by_label and variant else ""
        status = "FAILED" if outcome.error else "FINISHED"
        params = variant.params if variant else {}
        return StoredRun(outcome.run_id or "", "", status, 0, params, outcome.metrics, tags)

    return list(map(stored, outcomes))


def _print_failures(outcomes: list[Outcome]) -> None:
    failures = defaultdict(list)
    for outcome in outcomes:
        if outcome.error:
            failures[outcome.variant, outcome.error].append(outcome.seed)
    for (variant, error), seeds in failures.items():
        listed = ", ".join(map(str, sorted(set(seeds))))
        print(f"Failed: {variant}, seed {listed}: {error}", file=sys.stderr)
