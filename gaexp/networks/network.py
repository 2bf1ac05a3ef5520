"""A network's wiring. Nodes are numbered: first the inputs, then each layer's units in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from gaexp.networks.form import Form
from gaexp.settings import Plugin
from gaexp.units import ACTIVATIONS, LayerKind


@dataclass(frozen=True, eq=False)
class Layer:
    """Summation units weigh and add their terms; product units raise them to powers and multiply.

    A term is a node, or for sigma-pi units the product of several.
    """

    name: str
    kind: LayerKind
    terms: tuple[tuple[int, ...], ...]
    activation: str | Plugin
    weights: np.ndarray  # units × (bias, then terms). NaN is free to train; 0 is no connection

    def __post_init__(self) -> None:
        if self.kind not in get_args(LayerKind):
            raise ValueError(f"Layer '{self.name}' has the unknown kind {self.kind!r}.")
        if isinstance(self.activation, str) and self.activation not in ACTIVATIONS:
            raise ValueError(f"Layer '{self.name}' has the unknown activation {self.activation!r}.")

    @property
    def units(self) -> int:
        """The number of units."""
        return len(self.weights)


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of units, with some weights fixed and the others free to train."""

    inputs: int
    layers: tuple[Layer, ...]
    weight_range: float  # searches look for a sum's weights within ± this
    exponent_range: float  # and for a product's exponents within ± this
    form: Form | None = None  # the formula that it was built from, if any

    @property
    def outputs(self) -> int:
        """The number of units in the last layer."""
        return self.layers[-1].units

    @cached_property
    def table(self) -> np.ndarray:
        """Every layer's weights, end to end."""
        return np.concatenate([layer.weights.ravel() for layer in self.layers])

    @cached_property
    def places(self) -> np.ndarray:
        """Where in the table each free weight goes, in chromosome order."""
        return np.flatnonzero(np.isnan(self.table))

    @property
    def node_count(self) -> int:
        """The number of inputs and units together."""
        return self.inputs + sum(layer.units for layer in self.layers)

    @property
    def free_count(self) -> int:
        """The number of weights to train."""
        return len(self.places)

    @property
    def weight_count(self) -> int:
        """The number of free and fixed weights. The bias of a unit with no terms is not counted.

        A form counts only its fitted numbers.
        """
        if self.form:
            return self.free_count
        return sum(int(np.count_nonzero(layer.weights)) for layer in self.layers if layer.terms)

    @cached_property
    def positions(self) -> np.ndarray:
        """Each free weight's (layer, unit, column); column 0 is the bias."""
        found = [np.argwhere(np.isnan(layer.weights)) for layer in self.layers]
        return np.vstack([np.insert(each, 0, i, axis=1) for i, each in enumerate(found)])

    @cached_property
    def is_exponent(self) -> np.ndarray:
        """Whether each free weight belongs to a product unit."""
        sizes = [layer.weights.size for layer in self.layers]
        return np.repeat([layer.kind == "product" for layer in self.layers], sizes)[self.places]

    @cached_property
    def ranges(self) -> np.ndarray:
        """Each free weight's range: weight_range or exponent_range."""
        return np.where(self.is_exponent, self.exponent_range, self.weight_range).astype(float)

    def weight_names(self) -> list[str]:
        """A name for each free weight, such as `hidden[0].bias` or `output[0].w2`."""
        if self.form:
            return self.form.names
        return [
            f"{self.layers[layer].name}[{unit}].{f'w{column}' if column else 'bias'}"
            for layer, unit, column in self.positions.tolist()
        ]

    def numbered_layers(self) -> Iterator[tuple[int, Layer]]:
        """The node number of each layer's first unit, paired with that layer."""
        first = self.inputs
        for layer in self.layers:
            yield first, layer
            first += layer.units

    def fixing(self, weights: np.ndarray) -> "Network":
        """This network with its free weights fixed at these values; NaN leaves one free."""
        table = self.table.copy()
        table[self.places] = weights
        return self.with_table(table)

    def with_table(self, table: np.ndarray) -> "Network":
        """The same wiring with other weights, given as in `table`."""
        pieces = np.split(table, np.cumsum([layer.weights.size for layer in self.layers])[:-1])
        layers = tuple(
            replace(layer, weights=piece.reshape(layer.weights.shape))
            for layer, piece in zip(self.layers, pieces, strict=True)
        )
        return replace(self, layers=layers, form=None)
