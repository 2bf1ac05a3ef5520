"""Users' selections, crossovers and mutations, fitted to the slots of the GA loop."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from gaexp import plugins
from gaexp.errors import UserError
from gaexp.settings import Plugin

EXTRAS = ("generation", "parent_errors", "state")
NUMERIC = (int, float, np.number, np.ndarray)


class Lineage:
    """What an operator may ask for beside the genes. The GA loop calls it after each selection."""

    def __init__(self, generation: Callable[[], int], population: int, elitism: int) -> None:
        self.generation, self.elitism = generation, elitism
        self.parent_errors = np.full(population, np.inf)
        self.state: dict[str, np.ndarray] = {}  # by name, one row for each individual

    def __call__(self, parents: np.ndarray, errors: np.ndarray) -> None:
        """Hand each parent's error and state down to its child."""
        self.parent_errors = errors[parents]
        self.state = {name: rows[parents] for name, rows in self.state.items()}


class PluginOperator:
    """A user's function, called with the extras that its signature names."""

    def __init__(self, plugin: Plugin, lineage: Lineage, first_row: int) -> None:
        self.function, self.name = plugins.load(plugin), plugin.import_path
        self.instance = inspect.unwrap(self.function)
        self.lineage, self.first_row = lineage, first_row
        after_rng = list(inspect.signature(self.function).parameters)[2:]
        self.extras = set(after_rng) & set(EXTRAS) - set(plugin.model_extra or ())

    def attributes(self) -> dict[str, np.ndarray]:
        """For a checkpoint, the numbers and arrays that a class's instance has as attributes."""
        values = getattr(self.instance, "__dict__", {}).items()
        arrays = {name: np.asarray(each) for name, each in values if isinstance(each, NUMERIC)}
        return {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}

    def set_attributes(self, saved: dict[str, np.ndarray]) -> None:
        """Give the instance the attributes that have changed since it was made."""
        present, instance = self.attributes(), self.instance
        for name, array in saved.items():
            if name not in present or not np.array_equal(array, present[name]):
                setattr(instance, name, array if array.ndim else array.item())

    def call(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Call the function, and keep what it has put in `state`."""
        lineage, rows = self.lineage, slice(self.first_row, None)
        state = {name: each[rows].copy() for name, each in lineage.state.items()}
        offered: dict[str, Any] = {
            "generation": lineage.generation(),
            "parent_errors": lineage.parent_errors[rows].copy(),
            "state": state,
        }
        result = self.function(values, rng, **{name: offered[name] for name in self.extras})
        for name, changed in state.items() if "state" in self.extras else ():
            self._store(name, np.asarray(changed), len(values))
        return np.asarray(result)

    def _store(self, name: str, rows: np.ndarray, count: int) -> None:
        known = self.lineage.state.get(name, rows)
        if (
            not isinstance(name, str)
            or rows.dtype.kind not in "biuf"
            or rows.shape != (count, *known.shape[1:])
        ):
            raise UserError(
                f"'{self.name}' must keep state[{name!r}] as an array of numbers with one row for "
                f"each of its {count} individuals, under a name, and always of the same shape."
            )
        # The elite are not shown to the operator, so a new entry gives them a child's value.
        elite = known[np.arange(self.first_row) if known is not rows else [0] * self.first_row]
        self.lineage.state[name] = np.concatenate([elite, rows])


class PluginSelection(PluginOperator):
    """Wraps `function(errors, rng)`, which gives one parent's index for each individual."""

    def __init__(self, plugin: Plugin, lineage: Lineage) -> None:
        super().__init__(plugin, lineage, first_row=0)

    def __call__(
        self, errors: np.ndarray, order: np.ndarray, parents: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Fill `parents`, as the `select` kernel does."""
        chosen = self.call(errors.copy(), rng)
        if chosen.shape != parents.shape or not np.isin(chosen, order).all():
            raise UserError(
                f"'{self.name}' must return {len(parents)} indices into the population."
            )
        # The elite take the first places, and mating begins after them, with the first pair chosen.
        parents[:] = np.roll(chosen, self.lineage.elitism)


class PluginVariation(PluginOperator):
    """Wraps `function(genes, rng)`, a crossover or a mutation, which gives the new genes."""

    def __init__(self, plugin: Plugin, lineage: Lineage, bits: int) -> None:
        super().__init__(plugin, lineage, first_row=lineage.elitism)
        self.bits = bits

    def __call__(self, genes: np.ndarray, rng: np.random.Generator) -> None:
        """Change the genes in place, as the `cross` and `mutate` kernels do."""
        bits = self.bits
        changed = self.call(genes.astype(np.int64 if bits else float), rng)
        if changed.shape != genes.shape or changed.dtype.kind not in "iuf":
            raise UserError(f"'{self.name}' must return genes of shape {genes.shape}.")
        if np.isnan(changed).any(axis=1).all():
            raise UserError(f"'{self.name}' gave every individual a NaN. Check its arithmetic.")
        if bits and ((changed < 0) | (changed >= 2**bits) | (changed % 1 != 0)).any():
            raise UserError(
                f"'{self.name}' must return whole numbers of {bits} bits. If it is meant for "
                "real genes, add `genes: real` to its config file."
            )
        genes[:] = changed
