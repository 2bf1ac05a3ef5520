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
    """What an operator may ask for beside the genes. The GA loop keeps it up to date."""

    def __init__(self, generation: Callable[[], int], population: int, elitism: int) -> None:
        self.generation, self.elitism = generation, elitism
        self.parent_errors = np.full(population, np.inf)
        self.state: dict[str, np.ndarray] = {}  # by name, one row for each individual
        self.last_state = self.state  # that of the parents' generation
        self.island = slice(0, population)  # the rows that are breeding

    def inherit(self, parents: np.ndarray, errors: np.ndarray) -> None:
        """Hand each parent's error and state down to its child, within the island."""
        island, self.last_state = self.island, self.state
        self.parent_errors[island] = errors[parents]
        self.state = {
            name: _with_rows(rows, island, rows[island][parents])
            for name, rows in self.state.items()
        }

    def follow(self, origins: np.ndarray) -> None:
        """Move the state with the individuals, whose origins are as for `replace_rows`."""
        self.state = {
            name: np.concatenate([rows, self.last_state.get(name, rows)])[origins]
            for name, rows in self.state.items()
        }


def _with_rows(whole: np.ndarray, place: slice, rows: np.ndarray) -> np.ndarray:
    return np.concatenate([whole[: place.start], rows, whole[place.stop :]])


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
        lineage = self.lineage
        rows = slice(lineage.island.start + self.first_row, lineage.island.stop)
        state = {name: each[rows].copy() for name, each in lineage.state.items()}
        offered: dict[str, Any] = {
            "generation": lineage.generation(),
            "parent_errors": lineage.parent_errors[rows].copy(),
            "state": state,
        }
        result = self.function(values, rng, **{name: offered[name] for name in self.extras})
        for name, changed in state.items() if "state" in self.extras else ():
            self._store(name, np.asarray(changed), rows)
        return np.asarray(result)

    def _store(self, name: str, rows: np.ndarray, place: slice) -> None:
        known, count = self.lineage.state.get(name, rows), place.stop - place.start
        if (
            not isinstance(name, str)
            or rows.dtype.kind not in "biuf"
            or rows.shape != (count, *known.shape[1:])
        ):
            raise UserError(
                f"'{self.name}' must keep state[{name!r}] as an array of numbers with one row for "
                f"each of its {count} individuals, under a name, and always of the same shape."
            )
        if known is rows:  # a new entry gives a child's value to those that the operator cannot see
            known = rows[[0] * len(self.lineage.parent_errors)]
        self.lineage.state[name] = _with_rows(known, place, rows)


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
