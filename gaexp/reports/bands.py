"""Histories of unequal length on one axis, and their median and quartiles."""

from dataclasses import dataclass

import numpy as np

from gaexp.reports.comparisons import Sample

AXES = ("generation", "evaluations")
MOST_POINTS = 300
QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True, eq=False)
class Band:
    """One series of a variant: each seed's curve, and the quartiles over seeds."""

    x: np.ndarray
    seeds: np.ndarray  # runs × x; NaN where a run has ended
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray


def band(sample: Sample, series: str, axis: str) -> Band:
    """The variant's `series` along one of AXES.

    Every point covers the same runs, or the median would drift as they come and go. So the band
    starts once all runs have, and a run that has stopped keeps its last value.
    """
    places = [run.series(axis) for run in sample.runs]
    x = np.unique(np.concatenate(places))
    x = x[x >= max(each[0] for each in places)]
    if len(x) > MOST_POINTS:  # thinned evenly, and also on a log scale for the fast early part
        even = np.linspace(0, len(x) - 1, MOST_POINTS // 2)
        early = np.geomspace(1, len(x) - 1, MOST_POINTS // 2)
        x = x[np.union1d(even.round(), early.round()).astype(int)]
    held = np.array(
        [
            run.series(series)[np.searchsorted(each, x, side="right") - 1]
            for run, each in zip(sample.runs, places, strict=True)
        ]
    )
    quartiles = np.quantile(held, QUARTILES, axis=0)
    gaps = np.isnan(held).any(axis=0) & ~np.isnan(held).all(axis=0)
    # A run that has no model yet is not skipped, as the median would rise when it finds one.
    if gaps.any() and not series.startswith("kept_"):  # nanquantile is slow, so only for the gaps
        quartiles[:, gaps] = np.nanquantile(held[:, gaps], QUARTILES, axis=0)
    ended = x > np.array([each[-1] for each in places])[:, None]
    return Band(x, np.where(ended, np.nan, held), *quartiles)
