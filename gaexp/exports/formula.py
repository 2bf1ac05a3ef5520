"""A model as a formula in the user's own names and units. Evaluating it gives the predictions."""

from gaexp.exports.digits import digits_needed
from gaexp.exports.latex import Latex
from gaexp.exports.text import Text
from gaexp.networks.model import Model


def as_text(model: Model) -> str:
    """Lines of NumPy arithmetic, the targets last. Names that Python refuses are in backticks."""
    return _written(model, Text)


def as_latex(model: Model) -> str:
    """LaTeX for math mode. Several lines come in amsmath's `aligned`."""
    return _written(model, Latex)


def _written(model: Model, notation: type[Text]) -> str:
    outputs, targets = model.formulas, [target.name for target in model.targets]
    printer = notation(model.inputs, digits_needed(model, outputs), taken=targets)
    values = printer.write(outputs)
    labels = [printer.label(label) for label in model.classes]
    kind = "log_odds" if model.softmax else "score"
    if len(labels) == 2:
        score = printer.define(f"{kind}_{model.classes[1]}", values[0])
        label = printer.either(score, "0" if model.softmax else "0.5", labels)
        values = [printer.if_finite([score], label)]
    elif labels:
        names = (f"{kind}_{label}" for label in model.classes)
        scores = list(map(printer.define, names, values))
        values = [printer.if_finite(scores, printer.highest(scores, labels))]
    printer.lines += zip(map(printer.name, targets), values, strict=True)
    return printer.page()
