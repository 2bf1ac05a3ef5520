"""Histories of unequal length on one axis, and their median and quartiles."""

from dataclasses import dataclass

import numpy as np

from gaexp.reports.contests import Sample

MOST_POINTS = 300
QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True, eq=False)
class Band:
    x: np.ndarray
    seeds: np.ndarray  # runs × x; NaN where a run has ended
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray


def band(sample: Sample, series: str, axis: str) -> Band:
    """A run that has stopped keeps its last value, or the median would drift to the slow runs."""
    places = [run.series(axis) for run in sample.runs]
    x = np.unique(np.concatenate(places))
    if len(x) > MOST_POINTS:  # thinned evenly, and also on a log scale for the fast early part
        even = np.linspace(0, len(x) - 1, MOST_POINTS // 2)
        early = np.geomspace(1, len(x) - 1, MOST_POINTS // 2)
        x = x[np.union1d(even.round(), early.round()).astype(int)]
    held = np.array(
        [
            np.append(np.nan, run.series(series))[np.searchsorted(own, x, side="right")]
            for run, own in zip(sample.runs, places, strict=True)
        ]
    )
    quartiles = np.quantile(held, QUARTILES, axis=0)
    gaps = np.isnan(held).any(axis=0) & ~np.isnan(held).all(axis=0)
    if gaps.any():  # only there, because nanquantile is a Python loop
        quartiles[:, gaps] = np.nanquantile(held[:, gaps], QUARTILES, axis=0)
    ended = x > np.array([own[-1] for own in places])[:, None]
    return Band(x, np.where(ended, np.nan, held), *quartiles)
