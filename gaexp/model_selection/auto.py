"""The settings that may be left at `auto` for model selection to fill in."""

from typing import Any

from gaexp.networks.spec import LayerSpec, NetworkSpec
from gaexp.objectives.penalties import NoPenalty, WeightDecay


def chooses_decay(penalty: Any) -> bool:
    """Whether the strength of weight decay is to be chosen."""
    return isinstance(penalty, WeightDecay) and penalty.strength == "auto"


def needs_selection(spec: NetworkSpec, penalty: Any) -> bool:
    """Whether anything is to be chosen before training."""
    is_open = spec.hidden == "auto" or spec.any_family or bool(spec.formulas)
    return is_open or chooses_decay(penalty)


def may_search_structure(spec: NetworkSpec, penalty: Any) -> bool:
    """Whether the user has left the network's whole form open, and named no penalty for it."""
    is_open = spec.any_family and spec.hidden == "auto" and not spec.formulas
    return is_open and (chooses_decay(penalty) or isinstance(penalty, NoPenalty))


def linear(spec: NetworkSpec) -> NetworkSpec:
    """The network without its hidden layers."""
    return spec.but(layers=[LayerSpec(name="output", units="outputs")])


def with_hidden(spec: NetworkSpec, hidden: list[int]) -> NetworkSpec:
    """The network with these sizes in place of `auto`."""
    layers = [layer.but(units=hidden) if layer.units == "auto" else layer for layer in spec.layers]
    return spec.but(layers=layers, hidden=hidden)


def with_decay(penalty: Any, strength: float) -> Any:
    """The penalty with this strength in place of `auto`."""
    if not chooses_decay(penalty):
        return penalty
    return WeightDecay(strength=strength) if strength else NoPenalty()
