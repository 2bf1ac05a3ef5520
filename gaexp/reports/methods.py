"""Short names for methods. A method is a variant without the keys that choose its problem."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gaexp.errors import UserError, suggest
from gaexp.reports.comparisons import Comparison, Sample, groups

# These values say nothing without their key.
VAGUE = ("true", "false", "null", "none", "auto", "default", "defaults", "inf")
Settings = dict[str, str]


def read_names(arguments: Sequence[str]) -> dict[str, str]:
    """The new name for each old one, from the values of --name."""
    names = {}
    for argument in arguments:
        old, _, new = (part.strip() for part in argument.rpartition(":"))
        if not old or not new:
            raise UserError(f"--name takes OLD:NEW, as in trainer=ga:GA, but got '{argument}'.")
        names[old] = new
    return names


def with_short_names(
    comparisons: Sequence[Comparison], given: Mapping[str, str] | None = None
) -> list[Comparison]:
    """Label each variant with its method's name, which is the same on every problem.

    `given` has the user's names for settings, whole methods and problems.
    """
    given = given or {}
    methods = _methods(comparisons)
    short = _short_settings(methods.values())
    known = {each.title for each in comparisons}

    def renamed(*spellings: str, default: str) -> str:
        """The user's name for any of these spellings, all of which --name accepts."""
        known.update(spellings)
        return next((given[each] for each in spellings if each in given), default)

    def name(sample: Sample) -> str:
        parts = [f"{key}={value}" for key, value in methods[sample].items()]
        ending = sample.label.removeprefix(sample.stored[0].variant)  # it tells namesakes apart
        own = [renamed(each, short[each], default=short[each]) for each in parts]
        spellings = (" ".join(each) + ending for each in (parts, map(short.__getitem__, parts)))
        default = (" ".join(own) or "defaults") + ending if any(methods.values()) else sample.label
        return renamed(sample.label, default, *spellings, default=default)

    named = [
        Comparison(
            given.get(each.title, each.title),
            *(
                [replace(one, label=name(one)) for one in part]
                for part in (each.samples, each.crashed)
            ),
        )
        for each in comparisons
    ]
    if unknown := next((each for each in given if each not in known), None):
        raise UserError(
            f"--name: no setting, method or problem is called '{unknown}'. "
            f"{suggest(unknown, sorted(known))}"
        )
    for each in named:
        for first, *others in groups([*each.samples, *each.crashed], lambda one: one.label):
            if others and given:
                raise UserError(
                    f"--name calls both '{first.full_label}' and '{others[0].full_label}' "
                    f"'{first.label}'. Give them different names."
                )
    return named


def _methods(comparisons: Sequence[Comparison]) -> dict[Sample, Settings]:
    """Each variant's settings, without those that merely follow from its choice of problem."""
    problems = [
        {one: _settings(one) for one in (*each.samples, *each.crashed)} for each in comparisons
    ]
    differing = [_differing(list(each.values())) for each in problems]
    anywhere = {key for keys in differing for key in keys if key.partition(".")[0] != "problem"}
    return {
        sample: {key: value for key, value in settings.items() if key in anywhere or key in here}
        for problem, here in zip(problems, differing, strict=True)
        for sample, settings in problem.items()
    }


def _differing(variants: list[Settings]) -> set[str]:
    keys = {key for each in variants for key in each}
    return {key for key in keys if len({each.get(key) for each in variants}) > 1}


def _settings(sample: Sample) -> Settings:
    """The keys and values in its label. A label that was cut short is completed from the params."""
    roots = "|".join({re.escape(key.partition(".")[0]) for key in ("experiment", *sample.params)})
    _, *parts = re.split(rf"(?:^| )((?:{roots})(?:\.\w+)*)=", sample.stored[0].variant)
    settings = dict(zip(parts[::2], parts[1::2], strict=True))
    lost = (key for key in sample.varied if key not in settings and key in sample.params)
    return settings | {key: sample.params[key] for key in lost}


def _short_settings(methods: Iterable[Settings]) -> dict[str, str]:
    """Shorten `trainer=ga` to `ga`, if the value is a word that no other key has."""
    keys = defaultdict(set)
    for method in methods:
        for key, value in method.items():
            keys[value].add(key)
    return {
        f"{key}={value}": value if is_clear else f"{key}={value}"
        for value, owners in keys.items()
        for is_clear in [len(owners) == 1 and value.isidentifier() and value.lower() not in VAGUE]
        for key in owners
    }
