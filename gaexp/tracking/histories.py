"""A stored run's history, whichever release stored it."""

from typing import TYPE_CHECKING

import numpy as np

from gaexp.tracking import artifacts
from gaexp.tracking.upgrading import first_gradient_point

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store


def history_of(store: "Store", run: "StoredRun") -> dict[str, np.ndarray]:
    """Each series by name, with a value for each generation."""
    content = store.artifact(run, artifacts.HISTORY)
    gradients = first_gradient_point(run.params, run.metrics)
    return artifacts.load_history(content, f"The history of {run.id}", gradients)
