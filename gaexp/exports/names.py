"""Names for a model's outputs, and for the columns that predictions add."""

from collections.abc import Container
from itertools import chain, count

from gaexp.networks.model import Model


def prediction_names(model: Model) -> list[str]:
    """The name of each target's column of predictions."""
    several = len(model.targets) > 1
    return [f"prediction_{target.name}" if several else "prediction" for target in model.targets]


def output_names(model: Model) -> list[str]:
    """The name of each of `model.formulas`: a target, or the score of a class."""
    kind, scored = "log_odds" if model.softmax else "score", model.classes[-model.network.outputs :]
    return [f"{kind}_{label}" for label in scored] or [target.name for target in model.targets]


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, with a number after it if it is taken."""
    numbered = (f"{name}_{number}" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)
