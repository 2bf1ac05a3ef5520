"""A sweep's runs, or their curves, as a tidy DataFrame."""

import logging
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from gaexp.errors import UserError
from gaexp.tracking.histories import history_of
from gaexp.tracking.runs import StoredRun, in_order
from gaexp.tracking.store import Store

CONSTANTS = {"True": True, "False": False}

_log = logging.getLogger(__name__)


def load_runs(name: str | None = None, *, uri: str | None = None) -> pd.DataFrame:
    """One row for each run of a sweep or an experiment; by default, of your last sweep.

    The columns say which run it is, and then hold its final metrics and its settings.

    >>> load_runs().groupby("variant")["test_rmse"].median()
    """
    runs = in_order(Store(uri).named(name))
    states = [
        {
            "status": run.status,
            "stop_reason": run.tags.get("stop_reason"),
            "started": pd.Timestamp(run.started, unit="ms", tz="UTC"),
        }
        for run in runs
    ]
    metrics = pd.DataFrame([run.metrics for run in runs]).sort_index(axis=1)
    parts = [_identities(runs), pd.DataFrame(states), metrics, _settings(runs)]
    return _side_by_side(parts)


def load_history(name: str | None = None, *, uri: str | None = None) -> pd.DataFrame:
    """One row for each generation of each finished run; by default, of your last sweep.

    The columns say which run it is, and then hold the swept settings, `generation` and each series.
    """
    store = Store(uri)
    stored = in_order(store.named(name))
    runs = [run for run in stored if run.is_finished]
    if not runs:
        raise UserError(f"None of the {len(stored)} runs has finished. Add resume=true to finish.")
    if unfinished := len(stored) - len(runs):
        _log.warning("Unfinished runs are left out: %d of %d.", unfinished, len(stored))
    swept = {key for run in runs for key in run.tags["varied"].split()}
    about = _side_by_side([_identities(runs), _settings(runs).filter(items=sorted(swept))])
    curves = [history_of(store, run) for run in runs]
    lengths = [len(each["evaluations"]) for each in curves]
    points = {"generation": np.concatenate([np.arange(length) for length in lengths])}
    points |= {name: np.concatenate([each[name] for each in curves]) for name in curves[0]}
    return about.loc[about.index.repeat(lengths)].reset_index(drop=True).assign(**points)


def _identities(runs: list[StoredRun]) -> pd.DataFrame:
    def identity(run: StoredRun) -> dict[str, Any]:
        return {
            "run_id": run.id,
            "sweep": run.sweep,
            "problem": run.params.get("problem"),
            "data_digest": run.tags["data_digest"],
            "variant": run.variant,
            "seed": run.seed,
        } | ({"fold": run.fold} if run.fold else {})

    return pd.DataFrame(map(identity, runs))


def _settings(runs: list[StoredRun]) -> pd.DataFrame:
    """MLflow holds params as text. A column of numbers or of truth values gets its type back."""

    def typed(texts: pd.Series) -> pd.Series:
        texts = texts.mask(texts == "None")
        if texts.notna().any() and texts.dropna().isin(CONSTANTS).all():
            return texts.map(CONSTANTS)
        with suppress(ValueError):
            return pd.to_numeric(texts)
        return texts

    return pd.DataFrame([run.params for run in runs]).sort_index(axis=1).apply(typed)


def _side_by_side(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The frames' columns together. Of two with one name, such as `seed`, the first stays."""
    whole = pd.concat(parts, axis=1)
    return whole.loc[:, ~whole.columns.duplicated()].copy()
