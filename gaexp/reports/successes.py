"""How often each variant reaches a target error, and how much work one success takes."""

from dataclasses import dataclass

import numpy as np

from gaexp.reports.comparisons import Comparison, Run, Sample
from gaexp.reports.statistics import expected_cost


@dataclass(frozen=True)
class Target:
    """The normalised training error that counts as a success, and where that value came from."""

    error: float
    origin: str
    is_fixed: bool = True  # and not taken from the results

    @classmethod
    def of(cls, comparison: Comparison, given: float | None = None) -> "Target":
        """The given error, or else the runs' stop.error, or else the median run's best."""
        if given is not None:
            return cls(given, "set by --target")
        stops = {each.params.get("stop.error", "None") for each in comparison.samples} - {"None"}
        # A run ends at its stop.error, so the largest is the only one that every run could reach.
        if stops:
            return cls(max(map(float, stops)), "the runs' stop.error")
        if comparison.samples[0].has_rewards:
            return cls(0.0, "problem.target_reward")
        best = [np.fmin.reduce(_errors(run), initial=np.inf) for run in comparison.runs]
        return cls(float(np.median(best)), "the median run's best", is_fixed=False)

    @staticmethod
    def applies_to(comparison: Comparison) -> bool:
        """Whether there is a normalised error. A reward without a target has none."""
        has_errors = (np.isfinite(_errors(run)).any() for run in comparison.runs)
        return not comparison.samples[0].has_rewards or any(has_errors)

    def success_rate(self, sample: Sample) -> float:
        """The share of the runs that reached it."""
        return sum(self._reached_at(run) is not None for run in sample.runs) / (
            len(sample.runs) + sample.failed
        )

    def expected_evaluations(self, sample: Sample) -> float:
        """All evaluations up to a success, and all of failed runs, for each success."""
        needed = {run: self._reached_at(run) for run in sample.runs}
        spent = [count or run.metrics["evaluations"] for run, count in needed.items()]
        return expected_cost(spent, [count is not None for count in needed.values()])

    def _reached_at(self, run: Run) -> float | None:
        met = np.flatnonzero(_errors(run) <= self.error)
        return float(run.series("evaluations")[met[0]]) if len(met) else None


def _errors(run: Run) -> np.ndarray:
    return run.series("kept_normalised_error")
