"""Which metrics a list of single runs shows."""

from gaexp.reports.scores import Scores, ranking_metric
from gaexp.tracking.runs import StoredRun


def headline_metrics(runs: list[StoredRun]) -> list[str]:
    """Each metric that one of these finished runs would be ranked by."""
    finished = (Scores(run.variant, [run.metrics]) for run in runs if run.is_finished)
    return list(dict.fromkeys(ranking_metric([each]) for each in finished))
