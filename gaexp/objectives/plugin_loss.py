"""A user's own loss: a function of the outputs and the targets, each as rows × outputs."""

import inspect
from collections.abc import Callable, Iterable

import numpy as np

from gaexp import plugins
from gaexp.errors import UserError
from gaexp.settings import Plugin


class PluginLoss:
    """Calls the user's function, and checks what it returns."""

    def __init__(self, plugin: Plugin) -> None:
        self.name = plugin.import_path
        self.function: Callable = plugins.load(plugin)

    def __call__(
        self, outputs: Iterable[np.ndarray], wanted: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray:
        """The loss of each of several models' outputs. NaN becomes infinity."""
        if weights is not None:
            self._require_row_weights()
        losses = []
        with np.errstate(all="ignore"):
            for each in outputs:  # the copies are the function's to change
                keys = {} if weights is None else {"row_weights": weights.copy()}
                value = self.function(each, wanted.copy(), **keys)
                if not isinstance(value, int | float | np.integer | np.floating) or value < 0:
                    raise UserError(
                        f"The loss '{self.name}' must return one number, 0 or more, and it "
                        f"returned {described(value)}."
                    )
                losses.append(value if value < np.inf else np.inf)
        return np.array(losses, float)

    def _require_row_weights(self) -> None:
        try:
            inspect.signature(self.function).bind_partial(row_weights=None)
        except TypeError:
            raise UserError(
                f"The rows have weights, which the loss '{self.name}' would ignore. Give it the "
                "parameter row_weights=None, and use it."
            ) from None


def described(value: object) -> str:
    """What a user's function returned, for a message."""
    if isinstance(value, np.ndarray):
        return f"an array of the shape {value.shape}"
    return f"{value.item() if isinstance(value, np.generic) else value!r:.60}"
