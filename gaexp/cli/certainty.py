"""The summary's lines on how sure a model is, and on which inputs it relies."""

from collections.abc import Mapping
from math import floor, log10

from gaexp.networks.model import Model
from gaexp.networks.spelling import printable, quoted
from gaexp.settings import LEAST_SQUARES, ChosenLoss

MOST_DIGITS = 12  # an error below the last of these is only rounding
PLAIN_DIGITS = 6  # of a number that has no standard error
MOST_INPUTS = 8  # that the line of importances names
GROWING = 3  # noise that is this many times larger at the largest target deserves a note


def form_lines(model: Model, loss: ChosenLoss | None) -> list[str]:
    """The form with its names, and then each number with its standard error."""
    if not (form := model.form):
        return []
    pairs = zip(model.targets, form.texts, strict=True)
    lines = [f"{quoted(target.name)} = {printable(text)}" for target, text in pairs]
    errors = model.uncertainty.standard_errors if model.uncertainty else [None] * len(form.names)
    for (name, value), error in zip(model.numbers.items(), errors, strict=True):
        if isinstance(error, float):
            lines.append(f"  {name} = {with_error(value, error)}")
            continue
        remark = {
            "at_bound": ", at its bound",
            "inseparable": ", but the rows do not determine it",
            None: "",
        }[error]
        lines.append(f"  {name} = {value:.{PLAIN_DIGITS}g}{remark}")
    if "inseparable" in errors:
        lines.append(
            "Other values of the undetermined numbers fit as well. Fix one of them, or add rows "
            "that tell them apart."
        )
    if not model.uncertainty:
        lines.append(
            "There are too few rows for standard errors."
            if loss in LEAST_SQUARES
            else "Standard errors need loss=squared or relative, and more rows than numbers."
        )
    elif loss == "squared" and _has_growing_noise(model):
        lines.append(
            "The noise grows with the target, and these standard errors assume that it does not. "
            "loss=relative may suit the table better."
        )
    return lines


def _has_growing_noise(model: Model) -> bool:
    assert model.uncertainty is not None
    for noise, output in zip(model.uncertainty.noises, model.scaling.outputs, strict=True):
        low, high = output.seen
        smallest, largest = max(low, -high, 0), max(-low, high)
        is_rounding = noise.deviations(largest) < 10**-MOST_DIGITS * largest
        if noise.deviations(largest) > GROWING * noise.deviations(smallest) and not is_rounding:
            return True
    return False


def with_error(value: float, error: float) -> str:
    """Such as 10.02 ± 0.03. The error has one digit, or two if it begins with 1 or 2."""
    if error <= 10**-MOST_DIGITS * abs(value):
        return f"{value:.{MOST_DIGITS}g}, to all these digits"
    last = floor(log10(error / 2.95))  # the decade of the last digit shown
    first = floor(log10(max(abs(value), error)))
    decade = 0 if first >= -4 and last <= 0 else first
    texts = (f"{each / 10.0**decade:z.{max(0, decade - last)}f}" for each in (value, error))
    return f"({' ± '.join(texts)})e{decade}" if decade else " ± ".join(texts)


def importance_lines(importances: Mapping[str, float]) -> list[str]:
    """One line with the inputs' shares, the largest first. A lone input needs none."""
    if len(importances) < 2 or not any(importances.values()):
        return []
    ranked = sorted(importances, key=lambda name: -importances[name])
    shown = [f"{printable(name)} {importances[name]:.0%}" for name in ranked[:MOST_INPUTS]]
    if rest := ranked[MOST_INPUTS:]:
        shown.append(f"{len(rest)} more {sum(importances[name] for name in rest):.0%}")
    return [f"Importance of the inputs: {', '.join(shown)}."]
