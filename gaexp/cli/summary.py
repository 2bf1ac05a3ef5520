"""What the terminal shows after training."""

import sys
from collections import Counter, defaultdict

from gaexp.cli.run_summary import print_run
from gaexp.config.variant import Variant
from gaexp.reports.ranking import rank
from gaexp.reports.scores import Scores
from gaexp.reports.terminal import print_ranking
from gaexp.sweeps.jobs import Outcome
from gaexp.tracking.location import Location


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
        for digest in dict.fromkeys(each.data_digest for each in finished):
            _print_problem([each for each in outcomes if each.data_digest == digest])
        print(f"\nSweep {finished[0].sweep}: {len(finished)} of {len(outcomes)} runs finished.")
        print(f"Who wins:  {location.command('report')}\nOpen them: {location.command('ui')}")
    _print_failures(outcomes)


def _print_problem(outcomes: list[Outcome]) -> None:
    # A seed counts once, as in the report, even if a tuner has tried its variant twice.
    runs: dict[str, dict[int, dict[str, float]]] = defaultdict(dict)
    finished = [each for each in outcomes if not each.error]
    for each in finished:
        runs[each.variant].setdefault(each.seed, each.metrics)
    failures = {(each.variant, each.seed) for each in outcomes if each.error}
    failed = Counter(label for label, seed in failures if seed not in runs.get(label, ()))
    variants = [
        Scores(label, [seeds[n] for n in sorted(seeds)], failed=failed[label])
        for label, seeds in runs.items()
    ]
    print()
    print_ranking(rank(variants))
    stops = Counter(outcome.stop_reason.replace("_", " ") for outcome in finished)
    print(f"Stops: {', '.join(f'{count} {reason}' for reason, count in stops.most_common())}.")


def _print_failures(outcomes: list[Outcome]) -> None:
    failures = defaultdict(list)
    for outcome in outcomes:
        if outcome.error:
            failures[outcome.variant, outcome.error].append(outcome.seed)
    for (variant, error), seeds in failures.items():
        listed = ", ".join(map(str, sorted(set(seeds))))
        print(f"Failed: {variant}, seed {listed}: {error}", file=sys.stderr)
