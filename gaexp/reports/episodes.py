"""The picture of a stored policy's test episode."""

from typing import TYPE_CHECKING

from gaexp.reports.figures import style
from gaexp.reports.figures.episodes import MOST_LINES, episode_figure
from gaexp.reports.page import Picture
from gaexp.tasks.task import RECORDED_STEPS
from gaexp.tracking.episode_file import EPISODE, load_episode
from gaexp.tracking.models import model_of

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store


def episode_picture(store: "Store", run: "StoredRun", name: str) -> Picture | None:
    """The picture, under this file name, or None if the run's task has no episodes."""
    if not store.has_artifact(run, EPISODE):
        return None
    episode = load_episode(store.artifact(run, EPISODE), f"The episode of run {run.id}")
    model = model_of(store, run, allow_code=True)  # only its names are used, so no code is run
    caption = f"The first test episode of seed {run.seed} of {run.variant}."
    if len(episode.rewards) == RECORDED_STEPS:
        caption += f" At most {RECORDED_STEPS:,} steps are drawn."
    if max(len(model.inputs), len(model.targets)) > MOST_LINES:
        caption += f" At most {MOST_LINES} observations and {MOST_LINES} actions are drawn."
    task = run.params.get("problem.name", run.params["problem.kind"])
    return style.picture(episode_figure(episode, model, task), name, caption)
