"""The settings that declare a network. This module is quick to import."""

from math import inf
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field
from typing_extensions import override

from gaexp import limits
from gaexp.errors import UserError
from gaexp.settings import Plugin, Positive, PositiveCount, Section, validated_as
from gaexp.units import ACTIVATIONS, UNIT_KINDS

Sizes = Annotated[
    list[Annotated[int, Field(ge=1, le=limits.WEIGHTS)]],
    BeforeValidator(lambda value: [value] if isinstance(value, int) else value),
]
ActivationName = Annotated[str, validated_as(Literal[*ACTIVATIONS])]
UnitKindName = Annotated[str, validated_as(Literal[*UNIT_KINDS])]


def _as_bounds(given: Any) -> Any:
    """A lower and an upper bound, with None in place of an infinite one."""
    is_pair = isinstance(given, list) and len(given) == 2
    if is_pair and all(isinstance(each, int | float | None) for each in given):
        lower, upper = (
            -inf if given[0] is None else given[0],
            inf if given[1] is None else given[1],
        )
        if lower <= upper and lower < inf and upper > -inf:
            return [None if abs(each) == inf else float(each) for each in (lower, upper)]
    raise ValueError(
        f"network.bounds cannot hold {given!r}. Give each name its lower and then its upper bound, "
        "with null for none, as in network.bounds='{a:[0,null],b:[1,5]}'."
    )


Bounds = Annotated[list[float | None], BeforeValidator(_as_bounds)]


class LayerSpec(Section):
    """One layer as a config declares it. docs/extending.md explains the keys."""

    name: str
    kind: UnitKindName = "sum"
    units: Sizes | Literal["outputs", "auto"] = Field(default=[1])
    times: PositiveCount = 1
    sources: list[str] | None = None
    owns: str | None = None
    order: Annotated[int, Field(ge=1, le=8)] = 2
    activation: ActivationName | Literal["auto"] | Plugin = "linear"
    bias: bool | float = True
    weights: list[float | None] | list[list[float | None]] | None = None


class NetworkSpec(Section):
    """A network as a config declares it, before the problem gives it inputs and outputs."""

    model_config = ConfigDict(extra="allow")  # a network's further keys, which its layers refer to
    hidden: Sizes | Literal["auto"] = Field(default=[])
    layers: Annotated[list[LayerSpec], Field(min_length=1)]
    inputs: PositiveCount | None = None
    weight_range: Positive
    exponent_range: Positive
    scale_inputs: bool
    scale_targets: bool
    powers: Literal["positive", "signed", "none"]
    standard_logs: bool
    any_family: bool = False
    formula: str | list[str] | None = None  # it takes the place of the layers
    bounds: dict[str, Bounds] | None = None

    @property
    def formulas(self) -> list[str]:
        """The user's formula for each target, if any."""
        return [self.formula] if isinstance(self.formula, str) else self.formula or []

    @override
    def but(self, **changes: Any) -> Self:
        stale = [key for key in changes if key == "hidden" or key not in type(self).model_fields]
        if stale and "layers" not in changes:
            raise UserError(
                f"The layers are already made, so a new '{stale[0]}' would change nothing. Make "
                "another network, with gaexp.mlp or gaexp.network."
            )
        return super().but(**changes)
