"""The list of candidates that `gaexp formula --all` prints."""

from math import isnan

from gaexp.exports.formula import MOST_WEIGHTS_SHOWN, SHORT, as_text
from gaexp.model_selection.front import CandidateSummary, Front, judged_by
from gaexp.networks.model import Model
from gaexp.reports.wording import metric_name

ABRIDGED = 60  # the characters that are shown of a long formula


def as_list(offered: Front) -> str:
    """A line for each candidate, with its number, size, validation error and formula."""
    heading, errors = _error_column(offered.candidates)
    width = max(len("size"), *(len(f"{each.size:.0f}") for each in offered.candidates))
    lines = [f"  pick  {'size':>{width}}  {heading}  formula"]
    for number, (each, error) in enumerate(zip(offered.candidates, errors, strict=True), 1):
        mark = "*" if number == offered.chosen_number else " "
        size = f"{each.size:{width}.0f}"
        lines.append(f"{mark} {number:4}  {size}  {error}  {_abridged(each.model)}")
    model = offered.chosen.model
    has_scores = bool(model.classes) and not model.is_policy and heading.endswith("RMSE")
    scores = " The RMSE is that of the class scores." * has_scores
    return "\n".join([*lines, f"* is the chosen one. --pick N takes another.{scores}"])


def _error_column(candidates: tuple[CandidateSummary, ...]) -> tuple[str, list[str]]:
    """The column's heading and cells. Where no candidate was validated, it has descriptions."""
    metric, errors = judged_by(candidates)
    if len(errors) > 1 and all(map(isnan, errors)):
        width = max(len(each.description) for each in candidates)
        return "network".ljust(width), [each.description.ljust(width) for each in candidates]
    heading = metric_name(metric)
    cells = ("unknown" if isnan(each) else f"{each:.4g}" for each in errors)
    return heading, [cell.rjust(len(heading)) for cell in cells]


def _abridged(model: Model) -> str:
    if (weights := model.network.weight_count) > MOST_WEIGHTS_SHOWN:
        return f"... ({weights:,} weights)"
    text = as_text(model)
    line = text.replace("\n", "; ")
    if len(text) <= SHORT:
        return line
    return f"{line[:ABRIDGED].rpartition(' ')[0]} ... ({len(text):,} characters)"
