"""A run's candidates as versioned JSON."""

from math import nan

from pydantic_core import from_json, to_json

from gaexp import files
from gaexp.model_selection.front import CandidateSummary, Front
from gaexp.networks import model_file
from gaexp.tracking.artifacts import CANDIDATES


def candidate_files(offered: Front) -> dict[str, bytes]:
    """The content of candidates.json by its name, or no file if there is only the model itself."""
    if len(offered.candidates) == 1:
        return {}
    candidates = [
        {
            "description": each.description,
            "size": float(each.size),
            "validation_rmse": float(each.validation_rmse),
            "score": each.score and {"metric": each.score[0], "value": float(each.score[1])},
            "model": from_json(model_file.dumps(each.model)),
        }
        for each in offered.candidates
    ]
    content = {"chosen": offered.chosen_number, "candidates": candidates}
    return {CANDIDATES: files.stamped_json("candidates", content)}


def load_candidates(content: bytes, source: str, allow_code: bool = False) -> Front:
    """Read candidates.json. `source` names it in messages, and `allow_code` is as for a model."""
    with files.opening("candidates file", source):
        document = from_json(content)
        files.check_stamp(document, "candidates", source)
        candidates = tuple(
            CandidateSummary(
                str(each["description"]),
                float(each["size"]),
                _number(each["validation_rmse"]),
                model_file.loads(to_json(each["model"]), source, allow_code),
                _score(each.get("score")),
            )
            for each in document["candidates"]
        )
        if document["chosen"] not in range(1, len(candidates) + 1):
            raise ValueError("the chosen candidate is not among them")
        return Front(candidates, int(document["chosen"]))


def _score(stored: dict | None) -> tuple[str, float] | None:
    return (str(stored["metric"]), _number(stored["value"])) if stored else None


def _number(stored: float | None) -> float:
    return nan if stored is None else float(stored)
