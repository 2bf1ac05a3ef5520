"""Command-line overrides, in Hydra's grammar, except that paths and names are taken as text."""

import os
import re
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from gaexp.errors import UserError

PATHS = ("problem.path", "problem.test_path", "init.run")
COLUMNS = ("problem.target", "problem.inputs", "problem.categories", "problem.sheet")
TEXTS = (
    "problem.separator",
    "problem.decimal",
    "problem.missing",
    "tracking.uri",
    "tracking.experiment",
    "tracking.sweep",
)
_QUOTED = r"""'[^']*'|"[^"]*\""""


def parse(arguments: list[str], sweeping: bool, protect: bool = True) -> list[Override]:
    """Leave `protect` off for overrides that have been through here before."""
    parser, parsed = OverridesParser.create(), []
    for argument in arguments:
        if "=" not in argument and not argument.startswith("~"):
            raise UserError(
                f"'{argument}' is not key=value. To fit a table, write problem=csv "
                "problem.path=FILE problem.target=COLUMN."
            )
        try:
            parsed.append(
                parser.parse_override(_protected(argument, sweeping) if protect else argument)
            )
        except (HydraException, ValueError) as error:
            raise UserError(
                f"Cannot read '{argument}'. Write key=value, or key=a,b with -m; put special "
                "characters inside inner quotes, as in \"key='a (b)'\"."
            ) from error
    return parsed


def escaped(value: Any) -> Any:
    """The value, with nothing in it that OmegaConf would interpolate."""
    if isinstance(value, dict):
        return {key: escaped(each) for key, each in value.items()}
    if isinstance(value, list):
        return [escaped(each) for each in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _protected(argument: str, sweeping: bool) -> str:
    prefixed, _, value = argument.partition("=")
    key = prefixed.lstrip("+")
    if key not in (*PATHS, *COLUMNS, *TEXTS) or value == "null":
        return argument

    def literal(text: str) -> str:
        if key in COLUMNS and re.fullmatch(r"-?[0-9]+", text):
            return str(int(text))
        text = text[1:-1] if re.fullmatch(_QUOTED, text) else text
        return QuotedString(escaped(text), Quote.single).with_quotes()

    def element(text: str) -> str:
        if key in (*COLUMNS, "problem.missing") and re.fullmatch(r"\[.*\]", text):
            return f"[{','.join(map(literal, _items(text[1:-1])))}]"
        return literal(text)

    whole = not sweeping or key in TEXTS or os.path.exists(value)  # noqa: PTH110 (Path.exists raises on a long value)
    return f"{prefixed}={','.join(map(element, [value] if whole else _items(value)))}"


def _items(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    return [item.strip() for item in re.findall(rf"(?:{_QUOTED}|\[[^\]]*\]|[^,])+", text)]
