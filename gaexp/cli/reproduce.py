"""Run the presets of both papers, redraw their figures, and judge their claims."""

import sys
from argparse import Namespace
from dataclasses import replace

from gaexp.cli.arguments import parse, parser_for
from gaexp.cli.outputs import add_output, check_output

EXPERIMENT = "papers"


def run(arguments: list[str]) -> int:
    """Train every preset and write the page. The exit code is 1 if any run failed."""
    flags = _flags(arguments)

    from gaexp.cli.progress import run_with_progress
    from gaexp.config.grid import variants_for
    from gaexp.papers.evidence import Evidence
    from gaexp.papers.reproduction import PAPERS, reproduction
    from gaexp.reports.publishing import default_path, publish
    from gaexp.reports.terminal import print_table
    from gaexp.reports.wording import counted
    from gaexp.sweeps.sweep import Sweep, new_sweep_name
    from gaexp.tracking.provenance import command_line

    check_output(flags.output, flags.force)
    names = [flags.paper] if flags.paper else list(PAPERS)
    sizes = {"repeats": flags.repeats, "generations": flags.generations}
    resized = [f"{key}={value}" for key, value in sizes.items() if value is not None]
    overrides = [f"tracking.experiment={EXPERIMENT}", f"resume={flags.resume}", *resized]
    overrides += [f"tracking.uri={flags.uri}"] if flags.uri else []
    presets = {
        preset: variants_for(f"experiment={preset}", *overrides)
        for name in names
        for preset in PAPERS[name].presets
    }
    stamp = new_sweep_name()
    sweeps = {preset: f"{stamp}-{preset}" for preset in presets}
    failures = []
    for place, (preset, variants) in enumerate(presets.items(), 1):
        sweep = Sweep(variants, sweeps[preset], command=command_line(["reproduce", *arguments]))
        print(f"{place}/{len(presets)} experiment={preset}: {sweep.size} runs", file=sys.stderr)
        for failed in filter(lambda each: each.error, run_with_progress(sweep)):
            failures.append(failed)
            print(f"Failed: {failed.variant}, seed {failed.seed}: {failed.error}", file=sys.stderr)

    caveat = f"With {' '.join(resized)}, these are not the papers' settings. " if resized else ""
    caveat += f"The results leave out {counted(len(failures), 'failed run')}." if failures else ""
    evidence = Evidence(sweep.store, sweeps)
    page, verdicts = reproduction(evidence, names, caveat.strip())
    for table in verdicts:
        rows = [[says, grade] for says, *_, grade in table.rows]
        print_table(replace(table, header=["claim", "verdict"], rows=rows, text_columns=2))
        print()
    print(page.summary)
    # MLflow has no place for an experiment's files, so a run of the last preset holds the page.
    holder = evidence.sample(list(presets)[-1]).runs[0].stored
    name = "-".join([EXPERIMENT, *filter(None, [flags.paper]), *resized]).replace("=", "-")
    publish(page, flags.output or default_path(EXPERIMENT, ".html"), sweep.store, holder, name)
    return int(bool(failures))


def _flags(arguments: list[str]) -> Namespace:
    parser = parser_for("reproduce", __doc__)
    parser.add_argument("paper", nargs="?", choices=["janson", "seiffert"], help="by default both")
    parser.add_argument(
        "--repeats", type=int, help="seeds for every variant; by default its preset's"
    )
    parser.add_argument("--generations", type=int, help="by default the papers' 500")
    parser.add_argument("--resume", action="store_true", help="keep runs that have finished")
    add_output(parser, ".html")
    return parse(parser, arguments)
