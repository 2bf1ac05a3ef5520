"""A model as a formula in the user's own names and units. Evaluating it gives the predictions."""

from gaexp.exports.digits import digits_needed
from gaexp.exports.latex import Latex
from gaexp.exports.names import output_names
from gaexp.exports.text import Text
from gaexp.networks.model import Model

SHORT = 200  # the most characters of a formula that can be taken in at a glance
MOST_WEIGHTS_SHOWN = 1500  # nobody reads a longer formula, so it is not built just to be shown
MOST_WEIGHTS_STORED = 10_000  # past this, a formula would cost a run far more than its model does


def as_text(model: Model) -> str:
    """Lines of NumPy arithmetic, the targets last. Names that Python refuses are in backticks."""
    return _written(model, Text)


def short_text(model: Model) -> str | None:
    """The text if it can be taken in at a glance, and otherwise None."""
    if model.network.weight_count > MOST_WEIGHTS_SHOWN:
        return None
    return text if len(text := as_text(model)) <= SHORT else None


def stored_text(model: Model) -> str:
    """The content of a run's formula.txt. For a large network it says how to get the formula."""
    if (weights := model.network.weight_count) > MOST_WEIGHTS_STORED:
        return f"# With {weights:,} weights the formula is not stored. `gaexp formula` prints it.\n"
    return f"{as_text(model)}\n"


def as_latex(model: Model) -> str:
    """LaTeX for math mode. Several lines come in amsmath's `aligned`."""
    return _written(model, Latex)


def _written(model: Model, notation: type[Text]) -> str:
    outputs, targets = model.formulas, [target.name for target in model.targets]
    printer = notation(model.inputs, digits_needed(model, outputs), taken=targets)
    values = predictions(model, printer, printer.write(outputs))
    printer.lines += zip(map(printer.name, targets), values, strict=True)
    return printer.page()


def predictions(model: Model, printer: Text, outputs: list[str]) -> list[str]:
    """Each target's text, given those of the outputs. Class scores get lines of their own."""
    if not model.classes:
        return outputs
    labels = [printer.label(label) for label in model.classes]
    scores = list(map(printer.define, output_names(model), outputs))
    if len(labels) == 2:
        label = printer.either(scores[0], "0" if model.softmax else "0.5", labels)
    else:
        label = printer.highest(scores, labels)
    return [printer.if_finite(scores, label)]
