"""What a run stores to explain its model: means and shares, and no row of the user's table."""

from dataclasses import dataclass

import numpy as np
from pydantic_core import from_json

from gaexp import files
from gaexp.objectives.effects import Effect


@dataclass(frozen=True, eq=False)
class Explanation:
    """How a model uses its inputs, and the notes that the terminal showed after training."""

    importances: dict[int, float]  # by column, with the largest first
    effects: list[Effect]
    table_notes: list[str]
    training_notes: list[str]


def dump_explanation(explanation: Explanation) -> bytes:
    """The content of explanation.json."""
    content = vars(explanation) | {
        "effects": [
            {"column": column, "values": values.tolist(), "means": means.tolist()}
            for column, values, means in explanation.effects
        ],
        # A file's name may hold bytes that are not UTF-8.
        "table_notes": [note.encode(errors="replace").decode() for note in explanation.table_notes],
    }
    return files.stamped_json("explanation", content)


def load_explanation(content: bytes, source: str, inputs: int) -> Explanation:
    """Read the explanation.json of a model with so many inputs. `source` names it in messages."""
    with files.opening("explanation", source):
        document = from_json(content)
        files.check_stamp(document, "explanation", source)
        columns = range(inputs)
        return Explanation(
            {columns[int(key)]: float(share) for key, share in document["importances"].items()},
            [
                Effect(
                    columns[each["column"]],
                    np.array(each["values"], float),
                    np.array(each["means"], float).reshape(len(each["values"]), -1),
                )
                for each in document["effects"]
            ],
            list(map(str, document["table_notes"])),
            list(map(str, document["training_notes"])),
        )
