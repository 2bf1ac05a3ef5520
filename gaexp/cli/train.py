"""The default command: compose the config, run it, and summarise."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from gaexp import __version__
from gaexp.cli.arguments import Parser
from gaexp.cli.help import help_text
from gaexp.errors import UserError, command

if TYPE_CHECKING:
    from gaexp.config.hydra_api import Hydra


def run(arguments: list[str]) -> int:
    """Run the command, and give its exit code."""
    parser = Parser("gaexp", add_help=False, allow_abbrev=False)
    parser.example = "Settings are key=value, as in repeats=3."
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("-c", "--cfg", choices=["job"])
    parser.add_argument("--resolve", action="store_true")  # Hydra's flag; --cfg always resolves
    parser.add_argument("-sc", "--shell-completion", action="store_true")
    flags = parser.parse_intermixed_args(arguments)
    if flags.help or flags.version:
        print(help_text() if flags.help else __version__)
        return 0

    from gaexp.config.hydra_api import hydra_with
    from gaexp.plugins import importing_from

    with hydra_with(flags.config_dir) as hydra, importing_from(flags.config_dir):
        return _train(hydra, flags, arguments)


def _train(hydra: "Hydra", flags: Namespace, arguments: list[str]) -> int:
    # Each import waits until it is needed, so a mistake in the command is reported without delay.
    from gaexp.config import grid

    if flags.shell_completion:
        return _complete(hydra, flags.overrides)
    request = grid.read_command(hydra, flags.overrides, flags.multirun)
    variants = grid.variants(hydra, request)
    if flags.cfg:
        print("---\n".join(variant.yaml(variant.config.seed) for variant in variants), end="")
        return 0

    from gaexp.config.variant import checked

    variants = checked(variants)

    from gaexp.cli.progress import run_with_progress
    from gaexp.cli.summary import resume_note, summarise
    from gaexp.sweeps.sweep import Sweep
    from gaexp.tracking.provenance import command_line

    sweep = Sweep(variants, command=command_line(arguments))
    print(f"Watch it:  {sweep.store.location.command('ui', sweep.name)}", file=sys.stderr)
    if request.sweeper:
        from gaexp.sweeps.tuning import tune

        outcomes = sweep.as_latest(lambda: tune(hydra, request, sweep, flags.config_dir))
    elif request.launcher:
        from gaexp.sweeps.launching import launch

        outcomes = sweep.as_latest(lambda: launch(hydra, request, sweep, flags.config_dir))
    else:
        outcomes = run_with_progress(sweep)
    # A tuner chooses its trials afresh, and its outcomes do not say which were skipped.
    if any(each.config.resume for each in variants) and not request.sweeper:
        print(resume_note(outcomes, sweep.store))
    summarise(variants, outcomes, sweep.store.location)
    if sweep.has_summary:
        from gaexp.reports.ui_pages import update_summary

        update_summary(sweep.store, sweep.name)
    return int(any(outcome.error for outcome in outcomes))


def _complete(hydra: "Hydra", overrides: list[str]) -> int:
    """Serve the shell's tab completion."""
    verb, _, shell = " ".join(overrides).partition("=")
    if verb not in ("install", "uninstall", "query") or shell not in ("bash", "zsh", "fish"):
        install = command("-sc", "install=bash")
        raise UserError(f'For tab completion, run: eval "$({install})" (or zsh, or fish).')
    sys.argv[0] = "gaexp"  # Hydra completes the command of this name
    hydra.complete(overrides)
    return 0
