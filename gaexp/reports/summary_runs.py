"""A problem's ranking as MLflow runs: one for each variant, with its medians and its curves."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaexp.reports.appearance import colour_of, needs_log_scale
from gaexp.reports.bands import AXES, band
from gaexp.reports.comparisons import Sample
from gaexp.reports.findings import Findings
from gaexp.reports.overall import MeanRanks
from gaexp.reports.ranking import Standing
from gaexp.reports.wording import metric_name, number
from gaexp.tracking.summaries import DESCRIPTION_TAG, SummaryRun
from gaexp.tracking.views import Chart, run_route

MOST_POINTS = 60
MOST_PARAMS = 100  # MLflow takes no more at once


@dataclass(frozen=True, eq=False)
class ProblemSummary:
    """One problem's part of a sweep's summary."""

    findings: Findings
    number: int | None  # among the sweep's problems; None if it is the only one

    @property
    def title(self) -> str:
        """The problem's name."""
        return self.findings.comparison.title

    def run(self, standing: Standing[Sample], row: int, colour: int) -> SummaryRun:
        """The run of one variant, which is to be in this row of the table and in this colour."""
        ranking, sample = self.findings.ranking, standing.scores
        failed = f" ({sample.failed} failed)" if sample.failed else ""
        tags = {
            "mlflow.runColor": colour_of(colour),
            "order": f"{row:06}",
            "problem": self.title,
            "score": number(standing.average, 4),
            "ranked by": f"{ranking.average} {metric_name(ranking.metric)}",
            "result": self._result(standing),
            "interval": " to ".join(map(number, standing.interval)) if sample.runs[1:] else "",
            "runs": f"{len(sample.runs)}{failed}",
            DESCRIPTION_TAG: self._links(sample),
        }
        series = self._series(standing) if sample.runs else {}
        swept = [key for key in sample.varied if key in sample.params][:MOST_PARAMS]
        source = repr(([run.id for run in sample.stored], series))
        return SummaryRun(
            f"{standing.name} on {self.title}" if self.number else standing.name,
            hashlib.sha256(source.encode()).hexdigest()[:24],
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
        key = f"{self._quantity}_by_{axis}"
        return f"{problem}_{self.number}_{key}" if self.number else key

    @cached_property
    def _curves(self) -> dict[Sample, dict[str, tuple[np.ndarray, np.ndarray]]]:
        series = "kept_fitness" if self._quantity == "reward" else "kept_error"
        return {
            sample: {axis: _curve(sample, series, axis) for axis in AXES}
            for sample in self.findings.ranking.variants
        }

    def _series(self, standing: Standing[Sample]) -> dict[str, list[float]]:
        ranking, sample = self.findings.ranking, standing.scores
        series = {
            f"{ranking.average}_of_{ranking.metric}": [standing.average],
            "median_of_evaluations": [sample.median("evaluations")],
            "median_of_seconds": [sample.seconds],
        }
        for axis, (x, y) in self._curves[sample].items():
            series |= {axis: x.tolist(), self._curve_key(axis): y.tolist()}
        return series

    def _links(self, sample: Sample) -> str:
        if not sample.runs:
            return f"Every run failed. Open [the first]({run_route(sample.stored[0])})."
        metric = self.findings.ranking.metric
        best = run_route(sample.best_first(metric)[0].stored)
        middle = run_route(sample.median_run(metric).stored)
        return f"This sums up one variant. Open its [best run]({best}) or [median run]({middle})."

    def _result(self, standing: Standing[Sample]) -> str:
        ranking = self.findings.ranking
        leader = ranking.standings[0]
        if not standing.scores.runs:
            return "failed"
        if standing is leader:
            return "best score" if ranking.standings[1:] else "only variant"
        if ranking.differences[leader, standing].favours_first:
            return "clearly worse"
        return "same score" if standing.average == leader.average else "not clearly worse"


def overall_runs(ranking: MeanRanks, colours: Mapping[str, int]) -> Iterator[SummaryRun]:
    """A run for each method, with its mean rank across the problems. They lead the table."""
    leader = ranking.methods[0]
    for row, name in enumerate(ranking.methods):
        result = "clearly worse" if ranking.differ(leader, name) else "not clearly worse"
        tags = {
            "mlflow.runColor": colour_of(colours[name]),
            "order": f"{row:06}",
            "problem": "all",
            "score": f"{ranking.means[name]:.2f}",
            "ranked by": "mean rank",
            "result": result if row else "best score",
            "interval": "",
            "runs": "",
        }
        digest = hashlib.sha256(repr((name, tags)).encode()).hexdigest()[:24]
        yield SummaryRun(f"{row + 1}. {name} overall", digest, {}, {}, tags)


def _curve(sample: Sample, series: str, axis: str) -> tuple[np.ndarray, np.ndarray]:
    """The report's median curve, in which a run that has stopped keeps its last value, thinned."""
    curve = band(sample, series, axis)
    known = np.flatnonzero(np.isfinite(curve.median))
    kept = known[np.linspace(0, len(known) - 1, min(MOST_POINTS, len(known))).round().astype(int)]
    return curve.x[kept].astype(float), curve.median[kept]


def _spans_decades(values: np.ndarray) -> bool:
    return len(values) > 0 and needs_log_scale(values.min(), values.max())
