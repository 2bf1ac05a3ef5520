"""Overrides in Hydra's grammar, except that paths, names and formulas are taken as text."""

import os
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from gaexp.config.hydra_api import Override, parse_override, quoted
from gaexp.errors import UserError
from gaexp.settings import as_plain_data

PATHS = ("problem.path", "problem.test_path", "init.run")
COLUMNS = (
    "problem.target",
    "problem.inputs",
    "problem.categories",
    "problem.sheet",
    "problem.group",
    "problem.order",
    "problem.weight",
)
TEXTS = (
    "problem.separator",
    "problem.decimal",
    "problem.missing",
    "tracking.uri",
    "tracking.experiment",
    "tracking.sweep",
)
FORMULA = "network.formula"
_QUOTED = r"""'[^']*'|"[^"]*\""""


def parse(
    arguments: list[str], sweeping: bool, options: Callable[[str], list[str]] | None = None
) -> list[Override]:
    """A command's overrides. Only while `sweeping` can a comma separate several paths or names."""
    _refuse_spaces(arguments)
    for argument in arguments:
        if "=" not in argument and not argument.startswith("~"):
            raise UserError(
                f"'{argument}' is not key=value. To fit a table, write problem=csv "
                "problem.path=FILE problem.target=COLUMN."
            )
    return [parse_override(_as_text(argument, sweeping), options) for argument in arguments]


def _refuse_spaces(arguments: list[str]) -> None:
    """Raise if the shell has split an override at a space beside a comma or its equals sign."""
    overrides: list[list[str]] = []
    for before, argument in pairwise(["", *arguments]):
        has_key = re.match(r"~|[^=,]+=", argument)
        if before and not has_key and (before[-1] in ",=" or argument.startswith((",", "="))):
            overrides[-1].append(argument)
        else:
            overrides.append([argument])
    for pieces in overrides:
        if len(pieces) > 1 and "=" in (whole := "".join(pieces)):
            raise UserError(
                f"A space splits '{' '.join(pieces)}' into several arguments. Write it without "
                f"spaces: {whole}"
            )


def line_for(key: str, value: Any) -> str:
    """The override that gives a key this Python value."""

    def written(value: Any) -> str:
        if isinstance(value, dict):
            return f"{{{','.join(f'{name}:{written(each)}' for name, each in value.items())}}}"
        if isinstance(value, list):
            return f"[{','.join(map(written, value))}]"
        if value is None or isinstance(value, bool | int | float):
            return "null" if value is None else repr(value)
        return quoted(escaped(str(value)))

    return f"{key}={written(as_plain_data(value))}"


def escaped(value: Any) -> Any:
    """The value, with nothing in it that OmegaConf would interpolate."""
    if isinstance(value, dict):
        return {key: escaped(each) for key, each in value.items()}
    if isinstance(value, list):
        return [escaped(each) for each in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _as_text(argument: str, sweeping: bool) -> str:
    """The argument with quotes around any path, name or formula, so that Hydra takes it as is."""
    prefixed, _, value = argument.partition("=")
    key = prefixed.lstrip("+")
    if key not in (*PATHS, *COLUMNS, *TEXTS, FORMULA) or value == "null":
        return argument

    items = _formulas if key == FORMULA else _items

    def literal(text: str) -> str:
        if key in COLUMNS and re.fullmatch(r"-?[0-9]+", text):
            return str(int(text))
        if text == "null" and sweeping:
            return text
        return quoted(escaped(text[1:-1] if re.fullmatch(_QUOTED, text) else text))

    def element(text: str) -> str:
        if key in (*COLUMNS, "problem.missing", FORMULA) and re.fullmatch(r"\[.*\]", text):
            return f"[{','.join(map(literal, items(text[1:-1])))}]"
        return literal(text)

    names_a_file = os.path.exists(value)  # noqa: PTH110 (Path.exists raises on a long value)
    is_one_value = not sweeping or key in TEXTS or names_a_file
    return f"{prefixed}={','.join(map(element, [value] if is_one_value else items(value)))}"


def _items(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    return [item.strip() for item in re.findall(rf"(?:{_QUOTED}|\[[^\]]*\]|[^,])+", text)]


def _formulas(text: str) -> list[str]:
    """Split at the commas that are outside quotes, backticks and nested brackets."""
    formulas, depth = [""], 0
    for token in re.findall(rf"{_QUOTED}|`[^`]*`|.", text, re.DOTALL):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == "," and depth <= 0:
            formulas.append("")
        else:
            formulas[-1] += token
    return [formula.strip() for formula in formulas]
