"""The format of episode.json, which holds one test episode of a policy."""

import numpy as np
from pydantic_core import from_json

from gaexp import files
from gaexp.tasks.task import Episode

EPISODE = "episode.json"


def dump_episode(episode: Episode) -> bytes:
    """The content of the file. Six digits are plenty for drawing."""
    shorten = np.vectorize(lambda value: float(f"{value:.6g}"), [float])
    steps = {name: shorten(values).tolist() for name, values in episode._asdict().items()}
    return files.stamped_json("episode", steps)


def load_episode(content: bytes, source: str) -> Episode:
    """Read the file. `source` names it in the message if it is damaged."""
    with files.opening("episode", source):
        document = from_json(content)
        files.check_stamp(document, "episode", source)
        episode = Episode(*(np.array(document[name], float) for name in Episode._fields))
        if [each.ndim for each in episode] != [2, 2, 1] or len(set(map(len, episode))) > 1:
            raise ValueError("its steps do not match")
        return episode
