"""What the commands' parsers share."""

import argparse
from typing import NoReturn

from gaexp.errors import UserError, command


class Parser(argparse.ArgumentParser):
    """An argument parser that reports mistakes as a UserError."""

    example = ""  # a sentence that is added to each such message

    def error(self, message: str) -> NoReturn:
        """Raise argparse's message, with the command that prints the help."""
        hint = f" {self.example}" if self.example else ""
        raise UserError(f"{message}.{hint} See: {command(*self.prog.split()[1:], '--help')}")


def parser_for(name: str, description: str | None) -> Parser:
    """A parser for the command of this name, with the --uri option that every command has."""
    parser = Parser(f"gaexp {name}", description=description, allow_abbrev=False)
    parser.add_argument(
        "--uri",
        "--tracking-uri",
        help="the store; by default MLFLOW_TRACKING_URI or runs/mlflow.db",
    )
    return parser


def add_model(parser: Parser, name: str = "model") -> None:
    """Add the argument that names a model, and --allow-code."""
    parser.add_argument(name, help="`latest`, a run's id, or an exported model")
    add_allow_code(parser)


def add_pick(parser: Parser) -> None:
    """Add the option that takes another of a model's candidates."""
    parser.add_argument(
        "--pick", type=int, metavar="N", help="candidate N, as `gaexp formula --all` lists them"
    )


def add_allow_code(parser: Parser) -> None:
    """Add the option that lets a model import the plug-ins that it names."""
    parser.add_argument(
        "--allow-code", action="store_true", help="import the user code that the run names"
    )


def parse(parser: Parser, arguments: list[str]) -> argparse.Namespace:
    """Parse the arguments. `tracking.uri=...` names the store here too, as in training."""
    renamed = [
        f"--uri={each.partition('=')[2]}" if each.startswith("tracking.uri=") else each
        for each in arguments
    ]
    return parser.parse_args(renamed)
