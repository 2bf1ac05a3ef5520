"""The text of `gaexp --help`."""

from textwrap import fill

from gaexp.cli.main import COMMANDS
from gaexp.shipped import GROUPS, options

TEMPLATE = """\
gaexp trains small neural networks with genetic algorithms, and finds out which method wins.

Examples
  gaexp problem=cmos penalty=adjacent
  gaexp -m problem=cmos penalty=adjacent population=30,100 mutation.rate=0.001,0.01 repeats=30
  gaexp -m problem=iris trainer=ga,bp,hybrid repeats=20
  gaexp problem=csv problem.path=hull.csv problem.target=resistance
  gaexp predict latest new.csv

Groups (group=option; each problem brings its own defaults)
{groups}

Keys (key=value; --cfg job shows them all)
  population, generations, elitism, mutation.rate, network.hidden=[6]
  seed, repeats, workers, precision, resume=true
  stop.error, stop.stall, stop.evaluations, stop.seconds
  problem.path, problem.target, problem.test_path, problem.test_fraction
  tracking.uri, tracking.experiment, tracking.sweep

Commands (each has its own --help)
{commands}

Flags
  -m, --multirun         sweep every key that has several values, as in key=a,b
  -cd, --config-dir DIR  also look in DIR for options, and for the code that they name
  -c, --cfg job          print the config and stop
  -sc install=bash       tab completion: eval "$(gaexp -sc install=bash)"
  --version
"""


def help_text() -> str:
    """The help, with the shipped options of each group."""
    groups = [
        fill(
            ", ".join(options(group)),
            100,
            initial_indent=f"  {group:12}",
            subsequent_indent=" " * 14,
        )
        for group in GROUPS
    ]
    commands = [f"  {name:12}{purpose}" for name, purpose in COMMANDS.items()]
    return TEMPLATE.format(groups="\n".join(groups), commands="\n".join(commands))
