"""A problem's ranking as MLflow runs: one for each variant, with its medians and its curves."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaexp import __version__
from gaexp.reports.bands import AXES, band
from gaexp.reports.comparisons import Sample
from gaexp.reports.figures.style import COLOURS
from gaexp.reports.findings import Findings
from gaexp.reports.ranking import Standing
from gaexp.reports.wording import metric_name, number
from gaexp.tracking.summaries import DESCRIPTION_TAG, SummaryRun
from gaexp.tracking.views import Chart, run_route

MOST_POINTS = 60
MOST_PARAMS = 100  # MLflow takes no more at once
LOG_SCALE_FROM = 30  # the ratio of the largest value to the smallest


@dataclass(frozen=True, eq=False)
class ProblemSummary:
    """One problem's part of a sweep's summary."""

    findings: Findings
    number: int | None  # among the sweep's problems; None if it is the only one

    @property
    def title(self) -> str:
        """The problem's name."""
        return self.findings.comparison.title

    def run(self, standing: Standing[Sample], order: int) -> SummaryRun:
        """The run of one variant, which is to be in this row of the table."""
        ranking, sample = self.findings.ranking, standing.scores
        finals = {
            f"median_{ranking.metric}": standing.median,
            "median_evaluations": sample.median("evaluations"),
            "median_seconds": sample.seconds,
        }
        series = {key: [value] for key, value in finals.items()}
        for axis, (x, y) in self._curves[sample].items():
            series |= {axis: x.tolist(), self._curve_key(axis): y.tolist()}
        source = __version__, [run.stored.id for run in sample.runs], sample.failed, list(series)
        labels = sorted(each.label for each in ranking.variants)
        best = run_route(sample.best_first(ranking.metric)[0].stored)
        middle = run_route(sample.median_run(ranking.metric).stored)
        tags = {
            "mlflow.runColor": COLOURS[labels.index(sample.label) % len(COLOURS)],
            DESCRIPTION_TAG: f"Medians over the runs of one variant. Open its [best run]({best}) "
            f"or its [median run]({middle}).",
            "order": f"{order:06}",
            "problem": self.title,
            "ranked by": metric_name(ranking.metric),
            "median": number(standing.median, 4),
            "interval": " to ".join(map(number, standing.interval)),
            "result": self._result(standing),
            "runs": f"{len(sample.runs)}" + f" ({sample.failed} failed)" * bool(sample.failed),
        }
        swept = [key for key in sample.varied if key in sample.params][:MOST_PARAMS]
        return SummaryRun(
            standing.name,
            hashlib.sha256(repr(source).encode()).hexdigest()[:24],
            {key: sample.params[key] for key in swept},
            series,
            tags,
        )

    def charts(self) -> Iterator[Chart]:
        """The variants' median curves, against evaluations and against generations."""
        for axis in sorted(AXES):
            x, y = map(np.concatenate, zip(*(e[axis] for e in self._curves.values()), strict=True))
            yield Chart(
                f"{self.title}: median training {self._quantity}",
                self._curve_key(axis),
                axis,
                log_x=_spans_decades(x),
                log_y=self._quantity == "error" and _spans_decades(y),
            )

    @property
    def _quantity(self) -> str:
        return "reward" if self.findings.ranking.metric.endswith("reward") else "error"

    def _curve_key(self, axis: str) -> str:
        """Problems have keys of their own, or one chart would mix them."""
        problem = re.sub(r"[^A-Za-z0-9]+", "_", self.title)[:30].strip("_")
        return f"{problem}_{self.number}_" * bool(self.number) + f"{self._quantity}_by_{axis}"

    @cached_property
    def _curves(self) -> dict[Sample, dict[str, tuple[np.ndarray, np.ndarray]]]:
        series = "kept_fitness" if self._quantity == "reward" else "kept_error"
        return {
            sample: {axis: _curve(sample, series, axis) for axis in AXES}
            for sample in self.findings.ranking.variants
        }

    def _result(self, standing: Standing) -> str:
        ranking = self.findings.ranking
        leader = ranking.standings[0]
        if standing is leader:
            return "best median" if ranking.standings[1:] else "only variant"
        is_beaten = ranking.differences[leader, standing].favours_first
        return "clearly worse" if is_beaten else "not clearly worse"


def _curve(sample: Sample, series: str, axis: str) -> tuple[np.ndarray, np.ndarray]:
    """The report's median curve, in which a run that has stopped keeps its last value, thinned."""
    curve = band(sample, series, axis)
    known = np.flatnonzero(np.isfinite(curve.median))
    kept = known[np.linspace(0, len(known) - 1, min(MOST_POINTS, len(known))).round().astype(int)]
    return curve.x[kept].astype(float), curve.median[kept]


def _spans_decades(values: np.ndarray) -> bool:
    return bool(len(values) and 0 < LOG_SCALE_FROM * values.min() < values.max())
