"""Methods whose trainer had other settings on some problems, as each problem brings defaults."""

from collections.abc import Iterator, Mapping, Sequence

from gaexp.reports.comparisons import groups, in_a_list
from gaexp.reports.findings import Findings
from gaexp.reports.page import Table
from gaexp.reports.wording import listed, quoted

MOST_NAMED = 6
Params = Mapping[str, str]


def uneven_remarks(problems: Sequence[Findings]) -> Iterator[str]:
    """A warning that names the methods and the keys, if there are any."""
    if found := list(_uneven(problems)):
        methods = dict.fromkeys(method for method, _, _ in found)
        keys = sorted({key for _, key, _ in found})
        yield (
            f"{quoted(methods, most=MOST_NAMED)} did not have the same settings on every problem. "
            f"To make them the same, set {listed(keys, most=MOST_NAMED)} in the command."
        )


def uneven_table(problems: Sequence[Findings]) -> Table | None:
    """Each such key's values, and the problems that had each. None if there is no such key."""
    rows = []
    for alike in groups(_uneven(problems), lambda each: (each[1], *each[2].items())):
        _, key, values = alike[0]
        methods = ", ".join(method for method, _, _ in alike)
        for titles in groups(values, values.__getitem__):
            where = listed([*map(in_a_list, titles)], most=MOST_NAMED)
            rows.append([key, methods, _as_typed(values[titles[0]]), where])
    caption = "The trainers' settings that differ between problems."
    header = ["key", "methods", "value", "problems"]
    return Table(caption, header, sorted(rows), text_columns=4) if rows else None


def _uneven(problems: Sequence[Findings]) -> Iterator[tuple[str, str, dict[str, str]]]:
    """A method, a key whose value differs, and that value by the problem's title."""
    methods: dict[str, dict[str, Params]] = {}
    for problem in problems:
        for sample in problem.comparison.samples:
            methods.setdefault(sample.label, {})[problem.comparison.title] = sample.params
    for method, by_problem in methods.items():
        for key in _differing_keys(list(by_problem.values())):
            yield method, key, {title: params[key] for title, params in by_problem.items()}


def _differing_keys(params: list[Params]) -> list[str]:
    """The trainer's keys that differ. Where a group's option does, its own keys are left out."""
    first, *rest = params
    keys = [
        key
        for key, value in first.items()
        # Stop rules are left to the warning on unequal work.
        if not key.startswith(("problem", "stop."))
        and all(key in each for each in rest)
        and any(each[key] != value for each in rest)
    ]
    if not keys:
        return []
    if "trainer" in keys:
        return ["trainer"]
    from gaexp.trainers.catalogue import TRAINERS  # it imports Numba

    trainer = TRAINERS.get(first.get("trainer.kind", ""), TRAINERS["own"])
    used = {"trainer", *trainer.model_fields}
    return [
        key
        for key in keys
        for root in [key.partition(".")[0]]
        if root in used and (key == root or root not in keys)
    ]


def _as_typed(value: str) -> str:
    return {"None": "null", "True": "true", "False": "false"}.get(value, value)
