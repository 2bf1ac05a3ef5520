"""A trained network, with all that it needs to turn the user's columns into predictions."""

from dataclasses import dataclass

import numpy as np

from gaexp.engine import forward
from gaexp.networks.lowering import lower, read_inputs
from gaexp.networks.network import Network
from gaexp.networks.scaling import Scaling
from gaexp.problems.problem import Column
from gaexp.tables.description import TableFormat

ROWS_PER_PASS = 32_768


@dataclass(frozen=True, eq=False)
class Model:
    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]
    network: Network
    weights: np.ndarray  # the network's free ones
    scaling: Scaling
    softmax: bool  # the outputs are log-odds
    table_format: TableFormat | None = None  # how the training table was read

    @property
    def classes(self) -> tuple[str, ...]:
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

    def outputs(self, x: np.ndarray) -> np.ndarray:
        """Values in the targets' units, or class scores. NaN in rows that cannot be predicted."""
        outputs = np.empty((len(x), self.network.outputs))
        with np.errstate(all="ignore"):
            for start in range(0, len(x), ROWS_PER_PASS):
                outputs[start : start + ROWS_PER_PASS] = self._outputs(
                    x[start : start + ROWS_PER_PASS]
                )
            if self.softmax and self.network.outputs == 1:
                return 1 / (1 + np.exp(-outputs))
            if self.softmax:
                odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
                return odds / odds.sum(axis=1, keepdims=True)
        return outputs

    def _outputs(self, x: np.ndarray) -> np.ndarray:
        used = self.used_columns
        x = np.where(np.isin(np.arange(x.shape[1]), used), x, 1.0)
        program = lower(self.network, self.scaling.features)
        inputs = read_inputs(program, self.scaling.features, x, float)
        blocks = forward.all_slots(program, inputs, len(x), self.weights)
        outputs = np.hstack([each[program.output :][: program.outputs] for each in blocks])
        valid = np.isfinite(x).all(axis=1) & np.isfinite(inputs[:, : len(x)]).all(axis=0)
        for column in used:
            seen = [each.label for each in self.scaling.features if each.column == column]
            valid &= np.isin(x[:, column], np.array(seen)) if self.inputs[column].labels else True
        for values, output in zip(outputs, self.scaling.outputs, strict=True):
            values[:] = output.offset + output.scale * values
            valid &= np.isfinite(values)
            if output.clip:
                np.clip(values, *output.clip, out=values)
        return np.where(valid, outputs, np.nan).T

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
