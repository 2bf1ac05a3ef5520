"""A trained network, with all that it needs to turn the user's columns into predictions."""

from dataclasses import dataclass

import numpy as np

from gaexp.networks import evaluation, simplification
from gaexp.networks.expression import Node
from gaexp.networks.network import Network
from gaexp.networks.scaling import Scaling
from gaexp.tables.description import Column, TableFormat

ROWS_PER_PASS = 32_768


@dataclass(frozen=True, eq=False)
class Model:
    """A trained network. Its methods take rows × inputs, with each label as its index."""

    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]
    network: Network
    weights: np.ndarray  # the network's free ones
    scaling: Scaling
    softmax: bool  # the outputs are log-odds
    table_format: TableFormat | None = None  # how the training table was read

    @property
    def classes(self) -> tuple[str, ...]:
        """The target's labels; empty if it is a number."""
        return self.targets[0].labels

    @property
    def used_columns(self) -> list[int]:
        """The inputs that are connected to anything."""
        nodes = {
            node
            for layer in self.network.layers
            for term, weights in zip(layer.terms, layer.weights.T[1:], strict=True)
            for node in term
            if node < self.network.inputs and weights.any()
        }
        return sorted({self.scaling.features[node].column for node in nodes})

    def labels_seen(self, column: int) -> tuple[int, ...]:
        """The indices of the column's labels that were in the training rows."""
        labels = (each.label for each in self.scaling.features if each.column == column)
        return tuple(label for label in labels if label is not None)

    @property
    def formulas(self) -> tuple[Node, ...]:
        """A new expression for each target, or for each class score before any softmax."""
        return simplification.formulas(self.network.fixing(self.weights), self.scaling)

    def outputs(self, x: np.ndarray) -> np.ndarray:
        """Values in the targets' units, or class scores. NaN in rows that cannot be predicted."""
        outputs = np.empty((len(x), self.network.outputs))
        with np.errstate(all="ignore"):
            for start in range(0, len(x), ROWS_PER_PASS):
                rows = slice(start, start + ROWS_PER_PASS)
                outputs[rows] = self._outputs(x[rows])
            if self.softmax and self.network.outputs == 1:
                return 1 / (1 + np.exp(-outputs))
            if self.softmax:
                odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
                return odds / odds.sum(axis=1, keepdims=True)
        return outputs

    def _outputs(self, x: np.ndarray) -> np.ndarray:
        used = self.used_columns
        x = np.where(np.isin(np.arange(x.shape[1]), used), x, 1.0)
        outputs = evaluation.outputs(self.network.fixing(self.weights), self.scaling, x)
        valid = np.isfinite(x).all(axis=1) & np.isfinite(outputs).all(axis=1)
        for column in used:
            if self.inputs[column].labels:
                valid &= np.isin(x[:, column], self.labels_seen(column))
        return np.where(valid[:, None], outputs, np.nan)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Rows × targets; a class is its index. NaN in rows that cannot be predicted."""
        outputs = self.outputs(x)
        return decide(outputs) if self.classes else outputs

    def outside(self, x: np.ndarray) -> np.ndarray:
        """Which rows have an input beyond the training range."""
        beyond, used = np.zeros(len(x), bool), self.used_columns
        for feature in self.scaling.features:
            if feature.label is None and feature.column in used:
                cells = x[:, feature.column]
                beyond |= (cells < feature.seen[0]) | (cells > feature.seen[1])
        return beyond


def decide(scores: np.ndarray) -> np.ndarray:
    """The class with the highest score; a lone score is that of the second class."""
    chosen = scores > 0.5 if scores.shape[1] == 1 else scores.argmax(axis=1, keepdims=True)
    return np.where(np.isnan(scores[:, :1]), np.nan, chosen)
