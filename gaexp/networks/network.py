"""A network's wiring. Nodes are numbered: first the inputs, then each layer's units in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaexp.settings import Plugin


@dataclass(frozen=True, eq=False)
class Layer:
    """Summation units weigh and add their terms; product units raise them to powers and multiply.

    A term is a node, or for sigma-pi units the product of several.
    """

    name: str
    product: bool
    terms: tuple[tuple[int, ...], ...]
    activation: str | Plugin
    weights: np.ndarray  # units × (bias, then terms). NaN is free to train; 0 is no connection

    @property
    def kind(self) -> str:
        """'sum' or 'product'."""
        return "product" if self.product else "sum"

    @property
    def units(self) -> int:
        return len(self.weights)


@dataclass(frozen=True, eq=False)
class Network:
    inputs: int
    layers: tuple[Layer, ...]
    weight_range: float
    exponent_range: float

    @property
    def outputs(self) -> int:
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
    def free_count(self) -> int:
        return len(self.places)

    @property
    def weight_count(self) -> int:
        """Free and fixed connections. A unit with no terms is a constant node, not a weight."""
        return sum(int(np.count_nonzero(layer.weights)) for layer in self.layers if layer.terms)

    @cached_property
    def positions(self) -> np.ndarray:
        """Each free weight's (layer, unit, column); column 0 is the bias."""
        found = [np.argwhere(np.isnan(layer.weights)) for layer in self.layers]
        return np.vstack([np.insert(each, 0, i, axis=1) for i, each in enumerate(found)])

    @cached_property
    def is_exponent(self) -> np.ndarray:
        return np.array([layer.product for layer in self.layers])[self.positions[:, 0]]

    @cached_property
    def ranges(self) -> np.ndarray:
        return np.where(self.is_exponent, self.exponent_range, self.weight_range).astype(float)

    def weight_names(self) -> list[str]:
        return [
            f"{self.layers[layer].name}[{unit}].{f'w{column}' if column else 'bias'}"
            for layer, unit, column in self.positions
        ]

    def numbered_layers(self) -> Iterator[tuple[int, Layer]]:
        """Each layer, after the node number of its first unit."""
        first = self.inputs
        for layer in self.layers:
            yield first, layer
            first += layer.units

    def fixing(self, weights: np.ndarray) -> "Network":
        """This network with its free weights fixed at these values; NaN leaves one free."""
        table = self.table.copy()
        table[self.places] = weights
        pieces = np.split(table, np.cumsum([layer.weights.size for layer in self.layers])[:-1])
        layers = tuple(
            replace(layer, weights=piece.reshape(layer.weights.shape))
            for layer, piece in zip(self.layers, pieces, strict=True)
        )
        return replace(self, layers=layers)
