"""What the commands' parsers share."""

import argparse
from typing import NoReturn

from gaexp.errors import UserError


class Parser(argparse.ArgumentParser):
    example = ""

    def error(self, message: str) -> NoReturn:
        hint = f" {self.example}" if self.example else ""
        raise UserError(f"{message}.{hint} See `{self.prog} --help`.")


def parser_for(command: str, description: str | None) -> Parser:
    parser = Parser(f"gaexp {command}", description=description, allow_abbrev=False)
    parser.add_argument(
        "--uri",
        "--tracking-uri",
        help="the store; by default MLFLOW_TRACKING_URI or runs/mlflow.db",
    )
    return parser


def add_model(parser: Parser, name: str = "model") -> None:
    parser.add_argument(name, help="`latest`, a run's id, or an exported model")
    add_allow_code(parser)


def add_allow_code(parser: Parser) -> None:
    parser.add_argument(
        "--allow-code", action="store_true", help="import the user code that the run names"
    )


def parse(parser: Parser, arguments: list[str]) -> argparse.Namespace:
    """`tracking.uri=...` names the store here too, as it does in training."""
    renamed = [
        f"--uri={each.partition('=')[2]}" if each.startswith("tracking.uri=") else each
        for each in arguments
    ]
    return parser.parse_args(renamed)
