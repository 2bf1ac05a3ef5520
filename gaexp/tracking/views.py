"""Links into MLflow's UI, and the saved views that they open.

A saved view is an experiment's tag. A link that names it gets its filter, order, columns and
charts, whatever the browser remembers. MLflow does not document the view's keys, so
tests/test_ui.py checks them in a browser.
"""

import base64
import hashlib
import json
import zlib
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from gaexp.tracking.runs import StoredRun
from gaexp.tracking.store import Store

MODE = {"workflowType": "machine_learning"}  # the default sidebar is for language models
VIEW_TAG = "mlflow.sharedViewState."
NAME_COLUMN, DATE_COLUMN = "attributes.`Run Name`", "runDateAndNestInfo"
TABLE_PIXELS = 900  # what a window of 1280 leaves for the names and the columns
DATE_PIXELS = 40  # this column cannot be hidden, so it shows only the run's status
PIXELS_PER_LETTER, CELL_PADDING = 7, 44
MOST_LISTED_IDS = 300  # more do not fit in a tag


@dataclass(frozen=True)
class Chart:
    """One metric, as bars or as a line for each run."""

    section: str  # the heading above it, as a line chart's own title is always the metric
    metric: str
    x_metric: str | None = None  # a series with the same steps; None for the steps themselves
    is_line: bool = True
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True)
class View:
    """What the table of runs and its charts show."""

    name: str
    longest_run_name: int
    columns: dict[str, int]  # the letters that each must have room for, by MLflow's name for it
    order_by: str
    ascending: bool = True
    filter: str = ""
    charts: list[Chart] = field(default_factory=list)
    uncharted: list[str] = field(default_factory=list)  # MLflow would draw every metric

    def save(self, store: Store, experiment_id: str, created: int) -> str:
        """Store the view, and give the route that opens it."""
        key = f"gaexp-{hashlib.sha256(self.name.encode(errors='replace')).hexdigest()[:12]}"
        packed = base64.b64encode(zlib.compress(json.dumps(self._state()).encode())).decode()
        envelope = {"name": self.name, "createdAt": created, "state": f"deflate;{packed}"}
        with store.guard():
            store.client.set_experiment_tag(experiment_id, VIEW_TAG + key, json.dumps(envelope))
        return table_route(experiment_id, viewStateShareKey=key)

    def _state(self) -> dict[str, Any]:
        widths = {key: _pixels(letters) for key, letters in self.columns.items()}
        # Names matter most. The last columns are pushed out of sight before a name is cut.
        room = TABLE_PIXELS - sum(list(widths.values())[:1])
        name = min(_pixels(self.longest_run_name + 2), room)
        widths = {NAME_COLUMN: name, DATE_COLUMN: DATE_PIXELS} | widths
        sections = {each.section: None for each in self.charts}
        hidden = [{"type": "BAR", "metricKey": key, "deleted": True} for key in self.uncharted]
        cards = [*map(_card, self.charts), *hidden]
        return {
            "searchFilter": self.filter,
            "orderByKey": self.order_by,
            "orderByAsc": self.ascending,
            "selectedColumns": list(self.columns),
            "columnOrder": list(widths),
            "columnWidths": widths,
            "runsHiddenMode": "SHOW_ALL",
            "compareRunCharts": [card | {"uuid": f"chart-{n}"} for n, card in enumerate(cards)],
            "compareRunSections": [
                {"uuid": name, "name": name, "display": True, "isReordered": True, "columns": 1}
                for name in sections
            ],
            "isAccordionReordered": True,
        }


def column(kind: str, key: str) -> str:
    """MLflow's name for the column of one of the `metrics`, `params` or `tags`."""
    return f"{kind}.`{key}`"


def filter_for(runs: list[StoredRun]) -> str:
    """The filter that picks a sweep's runs from their experiment.

    MLflow's filters have no OR, so a sweep with both its own runs and others' must list them.
    """
    sweep = runs[0].sweep
    taken_over = [f"variant.{sweep}" in run.tags for run in runs]
    if all(taken_over):
        return f"tags.`variant.{sweep}` LIKE '%'"
    if any(taken_over) and len(runs) <= MOST_LISTED_IDS:
        return f"attributes.run_id IN ({', '.join(repr(run.id) for run in runs)})"
    return f"tags.sweep = '{sweep}'"


def home_route() -> str:
    """The list of experiments."""
    return _route("")


def table_route(experiment_id: str, **options: str) -> str:
    """An experiment's table of runs."""
    return _route(f"/{experiment_id}/runs", **options)


def run_route(run: StoredRun) -> str:
    """A run's charts."""
    return _route(f"/{run.experiment_id}/runs/{run.id}/model-metrics")


def artifact_route(run: StoredRun, path: str) -> str:
    """One of a run's files."""
    return _route(f"/{run.experiment_id}/runs/{run.id}/artifacts/{quote(path)}")


def _route(path: str, **options: str) -> str:
    return f"#/experiments{path}?{urlencode(options | MODE, quote_via=quote)}"


def _pixels(letters: int) -> int:
    return PIXELS_PER_LETTER * letters + CELL_PADDING


def _card(chart: Chart) -> dict[str, Any]:
    return {
        "type": "LINE" if chart.is_line else "BAR",
        "metricSectionId": chart.section,
        "metricKey": chart.metric,
        "xAxisKey": "metric" if chart.x_metric else "step",
        "selectedXAxisMetricKey": chart.x_metric or "",
        "useGlobalXaxisKey": False,
        "xAxisScaleType": "log" if chart.log_x else "linear",
        "scaleType": "log" if chart.log_y else "linear",
        "yAxisKey": "metric",
        "lineSmoothness": 0,
        "displayPoints": False,
    }
