"""Reading the checkpoints and histories of format 1."""

import numpy as np

from gaexp.trainers.result import COUNTERS, POINT, SERIES, State

RENAMED_COUNTERS = {"stalled": "idle", "error_to_beat": "mark"}
RENAMED_ARRAYS = {"pace": "descent_counters", "present": "present_scores"}


def is_format_1(saved: State) -> bool:
    """Whether a saved state, upgraded or not, was written in format 1."""
    return "tally" in saved


def upgraded(saved: State) -> State:
    """The saved state of a search in today's form, whichever format it was written in."""
    if not is_format_1(saved):
        return saved
    tally, counters = saved["tally"], np.zeros(1, COUNTERS)
    for name in COUNTERS.names or ():
        counters[name] = tally[RENAMED_COUNTERS.get(name, name)]
    history = np.empty(len(saved["history"]), POINT)
    for name, column in zip(SERIES, saved["history"].T, strict=False):
        history[name] = column
    history["best_objective"] = objective_of(history["best_fitness"], history["best_error"])
    if "pace" in saved:  # gradient steps had a diversity of 0
        history["diversity"][tally["handover"].item() :] = np.nan
    renamed = {RENAMED_ARRAYS.get(name, name): array for name, array in saved.items()}
    return renamed | {"counters": counters, "history": history, "handover": tally["handover"][0]}


def objective_of(fitness: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Error plus penalty, from a fitness of 1 / (1 + error + penalty).

    The fitness has lost the digits of a small error, so it is used only where it shows a penalty.
    """
    with np.errstate(divide="ignore", over="ignore"):
        unpenalised = np.isclose(fitness, 1 / (1 + error), rtol=1e-15, atol=0)
        return np.where(unpenalised, error, 1 / fitness - 1)
