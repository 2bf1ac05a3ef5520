"""The candidates that a result offers."""

from collections.abc import Mapping
from math import nan

from gaexp.exports.formula import short_text
from gaexp.model_selection.front import CandidateSummary, Front, front
from gaexp.networks.model import Model
from gaexp.training import AnyResult, Result


def front_of(result: AnyResult) -> Front:
    """The result's own model, among the other candidates that are worth offering."""
    if result.front and result.candidates:
        models = [each.model for each in result.candidates]
        return Front(result.candidates, 1 + models.index(result.model))
    if isinstance(result, Result) and result.selection and result.metrics["from_chosen_weights"]:
        chosen = result.selection.chosen._replace(model=result.model)
    else:
        chosen = as_candidate(result.model, result.metrics)
    return front(result.candidates, chosen)


def as_candidate(model: Model, metrics: Mapping[str, float]) -> CandidateSummary:
    """A model that is no candidate of model selection, with the metrics of its run, if any."""
    error = metrics.get("validation_rmse", nan)
    return CandidateSummary("the trained network", model.network.free_count, error, model)


def best_short(offered: Front) -> int | None:
    """The number of the most accurate candidate that is short, apart from the chosen one."""
    others = [each for each in enumerate(offered.candidates, 1) if each[0] != offered.chosen_number]
    short = (number for number, each in reversed(others) if short_text(each.model))
    return next(short, None)
