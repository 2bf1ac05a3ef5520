"""Reads the `@` header of a KEEL or ARFF file."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Declared:
    """What an `@` header says about the columns."""

    names: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


def split_off(text: str) -> tuple[Declared | None, str]:
    """What the text's `@` header declares, if it has one; and the text with those lines empty."""
    found = re.match(r"(?i)([ \t]*([@%].*)?\n)*?@data[ \t]*\n", text)
    if not found:
        return None, text
    header = found[0]
    attributes = re.findall(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(\{?)""", header)

    def listed(keyword: str) -> tuple[str, ...]:
        line = re.search(rf"(?im)^\s*@{keyword}s?[ \t]+(.+)", header)
        return tuple(name.strip(" '\"") for name in line[1].split(",")) if line else ()

    declared = Declared(
        names=tuple(name.strip("'\"") for name, _ in attributes),
        inputs=listed("input"),
        targets=listed("output"),
        categories=tuple(name.strip("'\"") for name, brace in attributes if brace),
    )
    return declared, "\n" * header.count("\n") + text[found.end() :]
