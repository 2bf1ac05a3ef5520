"""The form that network.formula declares, checked against the table that it is meant for."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from gaexp.errors import UserError, suggest
from gaexp.networks.form import FittedNumber, Form
from gaexp.networks.parsing import Syntax, parse, spells, unknowns
from gaexp.networks.spec import NetworkSpec
from gaexp.networks.spelling import quoted
from gaexp.problems.problem import Problem
from gaexp.problems.rows import count

MOST_NUMBERS = 100
LIKENESS = 0.8  # a name that is this similar to a column's name counts as a misspelling of it


def typed_form(spec: NetworkSpec, problem: Problem) -> Form:
    """The spec's formulas, in the order of the targets, with the bounds of their numbers."""
    inputs, targets = ([each.name for each in side] for side in (problem.inputs, problem.targets))
    if problem.classes:
        raise UserError(
            f"A formula gives a number, and '{targets[0]}' holds classes. Choose a numeric target, "
            "or leave out network.formula."
        )
    columns_used(spec.formulas, [*inputs, *targets], [n for n in targets if n not in inputs])
    texts = _by_target(spec.formulas, targets)
    names, bounds = unknowns(parse(texts, problem.inputs)), spec.bounds or {}
    cells = (len(problem.train) + len(problem.validation)) * len(targets)
    if not names:
        raise UserError(
            "The formula has no number to fit. Give each such number a name that is not a "
            f"column's, as in k*{quoted(inputs[0])}."
        )
    if len(names) > min(cells, MOST_NUMBERS):
        most = count(cells, "training value") if cells < MOST_NUMBERS else f"{MOST_NUMBERS}"
        raise UserError(
            f"The formula has {len(names)} numbers to fit, which is more than {most}. Use fewer "
            f"numbers{', or more rows' * (cells < MOST_NUMBERS)}."
        )
    if (stray := next((name for name in bounds if name not in names), None)) is not None:
        raise UserError(
            f"network.bounds names '{stray}', which is not a fitted number. {suggest(stray, names)}"
        )
    return Form(texts, tuple(FittedNumber(name, 1.0, *bounds.get(name, ())) for name in names))


def columns_used(texts: Sequence[str], columns: Sequence[str], targets: Sequence[str]) -> list[str]:
    """Those of a table's columns that the formulas name. A likely slip in a name is refused."""
    syntaxes = list(map(Syntax, texts))
    words = [word for syntax in syntaxes for word in syntax.names]
    used = [name for name in columns if any(spells(word, name) for word in words)]
    unused = [name for name in columns if name not in (*used, *targets)]
    for syntax in syntaxes:
        for word in syntax.names:
            if any(spells(word, name) for name in targets):
                raise syntax.fault(
                    f"uses the target {word} as an input. Give only what {word} equals."
                )
            is_free = word != "pi" and not any(spells(word, name) for name in used)
            if is_free and word[0] != "`" and re.search("[⁰¹²³⁴-⁹]", word):
                raise syntax.fault(f"would fit {word} like any other name. Write x**2 for x².")
            if is_free and (meant := _column_meant(word.strip("`"), used, unused)):
                raise syntax.fault(
                    f"has {word}, which is no column. Did you mean {quoted(meant)}? If it is a "
                    "number to fit, give it a name that is less like that one."
                )
        if "e" not in columns and re.search(r"(?<![\w`])e\s*(\*\*|\^)", syntax.text):
            raise syntax.fault("would fit e like any other name. Write exp(x) for e**x.")
    if not used:
        names = list(map(quoted, unused))
        raise syntaxes[0].fault(f"uses no column, so it is a constant. {suggest('', names)}")
    return used


def _column_meant(word: str, used: Sequence[str], unused: Sequence[str]) -> str | None:
    """The column that a name is likely a slip for, by a misspelling or by leaving off the unit."""
    for name in unused:
        if word == _without_unit(name):
            return name
    # Numbers are often named by a letter, so `d` stays free beside `D (mm)`, or a used `d (mm)`.
    for name in used:
        if len(word) > 1 and word == _without_unit(name):
            return name
    spellings = {short.casefold(): name for name in unused if len(short := _without_unit(name)) > 1}
    spellings |= {name.casefold(): name for name in unused}
    near = get_close_matches(word.casefold(), spellings, 1, LIKENESS)
    return spellings[near[0]] if near else None


def _without_unit(name: str) -> str:
    """`Temp` for any of `Temp (°C)`, `Temp [°C]`, `Temp, °C` and `Temp/°C`."""
    return re.split(r"[(\[,/]", name)[0].strip()


def _by_target(texts: Sequence[str], targets: Sequence[str]) -> tuple[str, ...]:
    """The right side of each target's formula. Formulas without a left side go by their order."""
    if len(texts) != len(targets):
        raise UserError(
            f"There must be one formula for each target, and there are {len(texts)} for "
            f"{len(targets)}. Give several as network.formula='[first, second]'."
        )
    found = {}
    for syntax, target in zip(map(Syntax, texts), targets, strict=True):
        named = [name for name in targets if spells(syntax.left or quoted(target), name)]
        if not named or named[0] in found:
            raise syntax.fault(f"must have {quoted(target)} on its left, or have no left side.")
        found[named[0]] = syntax.right
    return tuple(found[target] for target in targets)
