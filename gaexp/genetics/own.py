"""Users' own operators, fitted to the slots of the GA loop."""

from collections.abc import Callable

import numpy as np

from gaexp import plugins
from gaexp.errors import UserError
from gaexp.settings import Plugin


def own_selection(own: Plugin) -> Callable:
    """Wraps `function(errors, rng) -> one parent's index for each individual`."""
    function = plugins.load(own)

    def select(
        errors: np.ndarray, order: np.ndarray, parents: np.ndarray, rng: np.random.Generator
    ) -> None:
        chosen = np.asarray(function(errors.copy(), rng))
        if chosen.shape != parents.shape or not np.isin(chosen, order).all():
            raise UserError(
                f"'{own.import_path}' must return {len(parents)} indices into the population."
            )
        parents[:] = chosen

    return select


def own_variation(own: Plugin, bits: int) -> Callable:
    """Wraps `function(genes, rng) -> genes`, a crossover or a mutation."""
    function = plugins.load(own)

    def vary(genes: np.ndarray, rng: np.random.Generator) -> None:
        changed = np.asarray(function(genes.astype(np.int64 if bits else float), rng))
        if changed.shape != genes.shape or changed.dtype.kind not in "iuf":
            raise UserError(f"'{own.import_path}' must return genes of shape {genes.shape}.")
        if bits and ((changed < 0) | (changed >= 2**bits) | (changed % 1 != 0)).any():
            raise UserError(
                f"'{own.import_path}' must return whole numbers of {bits} bits. If it is meant for "
                "real genes, add `genes: real` to its config file."
            )
        genes[:] = changed

    return vary
