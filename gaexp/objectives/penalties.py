"""The built-in penalties, which are added to the error. engine/scoring.py computes them."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, TypeAdapter

from gaexp.settings import Amount, Option, Plugin, Positive, default_values, one_of


class _Penalty(Option):
    group: ClassVar[str] = "penalty"


class NoPenalty(_Penalty):
    """The error alone."""

    kind: Literal["none"] = "none"


class Adjacent(_Penalty):
    """Janson & Frenzel's penalty on equal outputs for consecutive rows whose targets differ."""

    kind: Literal["adjacent"] = "adjacent"
    strength: Amount
    epsilon: Positive


class WeightDecay(_Penalty):
    """The sum of the squared weights, without biases. Its strength may be `auto`."""

    kind: Literal["weight_decay"] = "weight_decay"
    strength: Amount | Literal["auto"]


def _by_name(value: Any) -> Any:
    """In Python, any file in conf/penalty/ can be named, though `auto` is no kind of its own."""
    return default_values("penalty", value)["penalty"] if isinstance(value, str) else value


AnyPenalty = Annotated[
    Any, one_of(NoPenalty, Adjacent, WeightDecay, Plugin), BeforeValidator(_by_name)
]


def penalty_named(name: str) -> Any:
    """The built-in penalty of this name, at its default strength."""
    return TypeAdapter(AnyPenalty).validate_python(name)
