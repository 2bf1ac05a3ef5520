"""A user's own penalty: a function of the outputs, the targets and the weights."""

import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from gaexp import plugins
from gaexp.errors import UserError
from gaexp.objectives.plugin_loss import described
from gaexp.settings import Plugin

FOR_MANY = "population_outputs"  # as the first parameter's name, it asks for many individuals


class PluginPenalty:
    """Calls the user's function for one individual at a time or for many, and checks its answer."""

    def __init__(self, plugin: Plugin) -> None:
        self.name = plugin.import_path
        self.function: Callable = plugins.load(plugin)
        self.takes_many = list(inspect.signature(self.function).parameters)[:1] == [FOR_MANY]

    def __call__(self, outputs: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each individual's penalty, from individuals × rows × outputs. NaN becomes infinity.

        The function may change its arguments, so `outputs` and `weights` must be copies.
        """
        if self.takes_many:
            returned = self.function(outputs, wanted.copy(), weights)
        else:
            pairs = zip(outputs, weights, strict=True)
            returned = [self.function(each, wanted.copy(), vector) for each, vector in pairs]
        return np.fmin(self._checked(returned, len(weights)), np.inf)

    def _checked(self, returned: Any, count: int) -> np.ndarray:
        try:
            values = np.asarray(returned)
        except ValueError:
            values = np.empty(0)
        is_numeric = values.dtype.kind in "biuf"
        if is_numeric and values.shape == (count,):
            if not np.count_nonzero(values < 0):
                return values
            found = described(np.nanmin(values))
        elif self.takes_many:
            found = described(values if is_numeric and values.ndim else returned)
        else:
            found = described(next((v for v in returned if not isinstance(v, Real)), returned[0]))
        each = f", for each of the {count} individuals" if self.takes_many else ""
        raise UserError(
            f"'{self.name}' must return one number, 0 or more{each}, and it returned {found}."
        )
