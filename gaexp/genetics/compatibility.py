"""Which encodings and operators work together: each has or needs either real genes or bits."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from gaexp.genetics.crossover import AnyCrossover
from gaexp.genetics.encoding import AnyEncoding
from gaexp.genetics.mutation import AnyMutation
from gaexp.settings import Plugin

GROUPS = {"encoding": AnyEncoding, "mutation": AnyMutation, "crossover": AnyCrossover}
# What a group falls back on when a choice in another group rules its default out.
FALLBACKS = {
    "bits": {"encoding": "binary", "mutation": "bit_flip", "crossover": "two_point"},
    "real": {"encoding": "real", "mutation": "gaussian", "crossover": "two_point"},
}


def implied_options(options: dict[str, Any], chosen: set[str]) -> dict[str, str]:
    """New options for the groups that the user has not `chosen`, where theirs would not fit."""
    if not chosen & GROUPS.keys():
        return {}
    needs = {group: _genes_of(group, options.get(group)) for group in GROUPS}
    genes = next((need for group, need in needs.items() if group in chosen and need), None)
    return {
        group: FALLBACKS[genes][group]
        for group, need in needs.items()
        if genes and group not in chosen and need not in (None, genes)
    }


def require_compatible(encoding: Any, **operators: Any) -> None:
    """Refuse an operator that needs another kind of genes than the encoding has."""
    for group, operator in operators.items():
        if operator.genes not in (None, encoding.genes):
            name = operator.import_path if isinstance(operator, Plugin) else operator.kind
            cure = (
                "encoding=real" if operator.genes == "real" else "encoding=binary or encoding=gray"
            )
            raise ValueError(
                f"{group}={name} does not work on encoding={encoding.kind}. "
                f"Use {cure}, or another {group}."
            )


def _genes_of(group: str, option: Any) -> str | None:
    try:
        return TypeAdapter(GROUPS[group]).validate_python(option).genes
    except ValidationError:  # it is reported when the whole config is validated
        return None
