"""From a command's overrides to its variants, every one of them validated."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from gaexp import limits, plugins
from gaexp.config.composing import Composed, Composer
from gaexp.config.default_trainer import with_suitable_trainer
from gaexp.config.hydra_api import Hydra, Override, hydra_with, parse_override
from gaexp.config.overrides import parse
from gaexp.config.variant import Variant, checked
from gaexp.errors import UserError
from gaexp.problems.settings import Splits
from gaexp.settings import UnknownKey, flatten

# A variant's label leaves these keys out, unless they are swept.
UNNAMED = ("hydra", "tracking", "repeats", "workers", "resume", "seed")
LONGEST_LABEL = 200


@dataclass(frozen=True)
class Command:
    """What the user asked for: the overrides, with those of a preset's sweep."""

    overrides: list[Override]
    launcher: bool = False  # one of Hydra's plugins runs the jobs
    sweeper: bool = False  # one of Hydra's plugins chooses them

    @property
    def fixed(self) -> list[Override]:
        """The overrides that have one value."""
        return [each for each in self.overrides if not each.is_sweep]

    @property
    def swept(self) -> list[Override]:
        """The overrides that have several."""
        return [each for each in self.overrides if each.is_sweep]

    @property
    def hydra_lines(self) -> list[str]:
        """The overrides that can change Hydra's own settings."""
        return [e.line for e in self.fixed if e.key.startswith("hydra") or e.key == "experiment"]

    @property
    def implied(self) -> list[Override]:
        """If the sweep compares ways of training, an override that starts them all at random."""
        if not self.swept or {"init", "init.selected"} & {each.key for each in self.overrides}:
            return []
        from gaexp.config.schema import TRAINER_KEYS  # it imports Numba

        methods = {"trainer", "suggested", *TRAINER_KEYS} - {"stop", "init"}
        compares = any(each.key.partition(".")[0] in methods for each in self.swept)
        return [parse_override("init.selected=false")] if compares else []


def read_command(hydra: Hydra, arguments: list[str], sweeping: bool) -> Command:
    """Parse a command's arguments, and add the sweep of the preset that they name."""
    command = Command(_last_of_each(parse(arguments, sweeping, hydra.options)))
    lines = command.hydra_lines
    settings = hydra.compose(lines, for_sweep=True).hydra if lines else None
    params = (settings.sweeper.get("params") if settings else None) or {}
    if command.swept and not (sweeping or params):
        raise UserError(
            f"'{command.swept[0].key}' has several values. Add -m to sweep them, or write a list "
            "as [a,b]."
        )
    if not settings:
        return command
    preset = parse([f"{key}={values}" for key, values in params.items()], True, hydra.options)
    launcher, sweeper = (
        settings.runtime.choices[f"hydra/{plugin}"] != "basic" for plugin in ("launcher", "sweeper")
    )
    overrides = [_added_to(preset, each) for each in command.overrides]
    return Command(_last_of_each(preset + overrides), launcher, sweeper)


def _added_to(preset: list[Override], override: Override) -> Override:
    """With a plus, as in +trainer=mine, a key that the preset sweeps gets these values as well."""
    swept = next((each.choices for each in preset if each.key == override.key), None)
    if override.prefix != "+" or not swept:
        return override
    values = dict.fromkeys([*swept, *(override.choices or [override.line.partition("=")[2]])])
    return parse_override(f"{override.key}={','.join(values)}")


def _last_of_each(overrides: list[Override]) -> list[Override]:
    return list({(each.prefix, each.key): each for each in overrides}.values())


def variants_for(
    *overrides: str, multirun: bool = False, config_dir: str | Path | None = None
) -> list[Variant]:
    """The variants of a command that is given from Python, loaded and checked."""
    folder = Path(config_dir) if config_dir else None
    with hydra_with(folder) as hydra, plugins.importing_from(folder):
        command = read_command(hydra, list(overrides), multirun)
        if command.launcher or command.sweeper:
            raise UserError("Hydra's launchers and sweepers run from the command line only.")
        return checked(variants(hydra, command))


def variants(hydra: Hydra, command: Command) -> list[Variant]:
    """One variant for each distinct config in the grid. For a sweeper, the grid is its corners."""
    axes = [_axis(each, command.sweeper) for each in command.swept]
    limits.require_at_most(prod(map(len, axes)), limits.RUNS, "variants", "Sweep fewer values.")
    composer, loaded = Composer(hydra), dict[str, Any]()
    points_by_config: dict[str, list[tuple[Composed, list[Override]]]] = {}
    refusals: list[dict[str, UnknownKey]] = []
    for point in product(*axes):
        composed, applied, refused = compose_point(composer, command, point)
        points_by_config.setdefault(_identity(composed), []).append((composed, applied))
        refusals.append(refused)
    _refuse_keys_that_apply_nowhere(refusals)
    found = []
    for (composed, applied), *others in points_by_config.values():
        # If several values of a key gave this same config, the label need not name that key.
        shared = [each for each in applied if all(each in theirs for _, theirs in others)]
        found.append(replace(variant_of(command, composed, shared or applied), loaded=loaded))
    if len({variant.config.tracking.uri for variant in found}) > 1:
        raise UserError("A sweep logs to one store. Give tracking.uri one value.")
    runs = sum(variant.config.repeats * max(1, len(_folds_to_run(variant))) for variant in found)
    limits.require_at_most(runs, limits.RUNS, "runs", "Lower repeats, or sweep fewer values.")
    return [each for variant in _with_distinct_labels(found) for each in in_folds(variant)]


def _refuse_keys_that_apply_nowhere(refusals: list[dict[str, UnknownKey]]) -> None:
    """Raise for a key that every point refused, with a message that suggests a key if one does."""
    for key, refusal in refusals[0].items():
        if all(key in each for each in refusals):
            suggesting = (each[key] for each in refusals if "Did you mean" in str(each[key]))
            raise next(suggesting, refusal)


def in_folds(variant: Variant) -> list[Variant]:
    """A variant for each fold that problem.folds asks for, all with one label; or else itself."""
    return [variant.in_fold(fold) for fold in _folds_to_run(variant)] or [variant]


def _folds_to_run(variant: Variant) -> range:
    """The numbers of its folds. There are none if it is not cross-validated, or names one fold."""
    problem = variant.config.problem
    # A plug-in may have a key named `folds`, which means nothing to us.
    if isinstance(problem, Splits) and problem.folds and problem.fold is None:
        return range(1, problem.folds + 1)
    return range(0)


def compose_point(
    composer: Composer, command: Command, point: Sequence[Override]
) -> tuple[Composed, list[Override], dict[str, UnknownKey]]:
    """Compose one point of the grid, without the keys that its options lack or do not use.

    It gives the config, the point's overrides that apply to it, and the refusal of each other key.
    """
    fixed, applied, refused = command.fixed + command.implied, list(point), {}
    while True:
        try:
            composed = with_suitable_trainer(composer, fixed + applied)
        except UnknownKey as error:
            if error.key in refused or not command.swept:
                raise
            refused[error.key], dropped = error, {error.key}
            if error.key not in (each.key for each in fixed + applied):  # a preset sets it
                fixed = [*fixed, parse_override(f"~{error.key}")]
                continue
        else:
            dropped = {each.key for each in applied if not composed.config.uses(each.key)}
            if not dropped:
                return composed, applied, refused
            for key in dropped:
                refused[key] = UnknownKey(
                    key,
                    f"'{key}' has no effect on any variant of this sweep, such as that with "
                    f"trainer={composed.choices.get('trainer')}. Leave it out, or add a "
                    "trainer that uses it.",
                )
        fixed, applied = ([e for e in part if e.key not in dropped] for part in (fixed, applied))


def _identity(composed: Composed) -> str:
    """Equal for two configs that differ only in what their trainer does not use."""
    config = composed.config
    return repr([value for key, value in config if config.uses(key)])


def _axis(override: Override, ends_only: bool) -> list[Override]:
    """One override for each value of a swept key, or only for the two ends of its range."""
    values = override.ends if ends_only and override.ends is not None else override.choices
    if values is None:
        raise UserError(
            f"'{override.line}' needs a sweeper. Add hydra/sweeper=optuna, or list values."
        )
    if not 0 < len(values) <= limits.RUNS:
        raise UserError(f"'{override.line}' must have from 1 to {limits.RUNS:,} values.")
    return [override.at(value) for value in values]


def variant_of(command: Command, composed: Composed, point: list[Override]) -> Variant:
    """The variant at this point, labelled by the point's values, or else by the command's."""
    config, tree, choices = composed
    values = flatten(tree) | choices
    # With repeats=1, seed=0,1,2 means three repeats of one variant, so they share a label.
    varied = [each for each in point if each.key != "seed" or config.repeats > 1]
    named = varied or [
        each for each in command.fixed if not each.key.startswith(UNNAMED) and each.prefix != "~"
    ]
    shown = (
        (e.key, values.get(e.key, e.value) if not isinstance(e.value, dict) else e.value)
        for e in named
    )
    label = " ".join(f"{key}={_shown(value)}" for key, value in shown)
    keys = tuple(each.key for each in varied)
    return Variant(label[:LONGEST_LABEL] or "defaults", keys, config, tree, choices)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{_shown(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_shown, value))}]"
    if value is None:
        return "null"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _with_distinct_labels(found: list[Variant]) -> list[Variant]:
    """Number the variants whose labels came out equal, by being cut short or rounded."""
    counts: Counter[tuple[str, int]] = Counter()
    numbered = []
    for variant in found:
        counts[key := (variant.label, variant.config.seed)] += 1
        suffix = f" ({counts[key]})" if counts[key] > 1 else ""
        numbered.append(replace(variant, label=variant.label + suffix))
    return numbered
