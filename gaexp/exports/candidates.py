"""The candidates that a result offers, and how they are listed."""

from collections.abc import Mapping
from math import isnan, nan

from gaexp.exports.formula import as_text
from gaexp.model_selection.front import Front, front
from gaexp.model_selection.selection import CandidateSummary
from gaexp.networks.model import Model
from gaexp.training import AnyResult, Result

SHORT = 200  # the most characters of a formula that can be taken in at a glance
ABRIDGED = 60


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
    short = (number for number, each in reversed(others) if len(as_text(each.model)) <= SHORT)
    return next(short, None)


def as_list(offered: Front) -> str:
    """A line for each candidate, with its number, size, validation error and formula."""
    heading, errors = _error_column(offered.candidates)
    lines = [f"  pick  size  {heading}  formula"]
    for number, (each, error) in enumerate(zip(offered.candidates, errors, strict=True), 1):
        mark = "*" if number == offered.chosen_number else " "
        lines.append(f"{mark} {number:4}  {each.size:4.0f}  {error}  {_abridged(each.model)}")
    model = offered.chosen.model
    scores = " The RMSE is that of the class scores." * bool(model.classes and not model.is_policy)
    return "\n".join([*lines, f"* is the chosen one. --pick N takes another.{scores}"])


def _error_column(candidates: tuple[CandidateSummary, ...]) -> tuple[str, list[str]]:
    """Its heading and cells. A front that was never validated has its errors in descriptions."""
    errors = [each.validation_rmse for each in candidates]
    if len(errors) > 1 and all(map(isnan, errors)):
        width = max(len(each.description) for each in candidates)
        return "network".ljust(width), [each.description.ljust(width) for each in candidates]
    cells = ("unknown" if isnan(each) else f"{each:.4g}" for each in errors)
    return "validation RMSE", [f"{cell:>15}" for cell in cells]


def _abridged(model: Model) -> str:
    text = as_text(model)
    line = text.replace("\n", "; ")
    if len(text) <= SHORT:
        return line
    return f"{line[:ABRIDGED].rpartition(' ')[0]} ... ({len(text):,} characters)"
