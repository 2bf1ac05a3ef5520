"""Typeset formulas, read back as a person would read them, against the models' own outputs."""

from xml.etree import ElementTree

import numpy as np
import pytest
from sample_models import AWKWARD_NAMES, FORMS, HIDDEN_LAYERS, random_model, typed

from gaexp.exports.mathml import as_mathml, form_as_mathml

SIGNS = {"−": "-", "·": "*", "×": "*", "[": "(1.0 * (", "]": "))", "=": "=="}
FUNCTIONS = vars(np) | {"ln": np.log, "max": np.maximum, "π": np.pi}


def tree_of(line):
    return ElementTree.fromstring(f"<math>{''.join(line)}</math>")


def as_python(element):
    parts = list(map(as_python, element))
    match element.tag, element.text:
        case "mi", name:
            return f"names[{name!r}]"
        case "msub", _:
            return f"names[{''.join(element.itertext())!r}]"
        case "mtext", label:
            return repr(label[1:-1])
        case "mo", "|":
            return "abs(" if element.get("form") == "prefix" else ")"
        case "mo" | "mn", text:
            return SIGNS.get(text, text)
        case "msup", _:  # the base gets no brackets that a reader would not see
            return "{}**({})".format(*parts)
        case "mfrac", _:
            return "(({})/({}))".format(*parts)
        case "msqrt", _:
            return f"({' '.join(parts)})**0.5"
    return " ".join(parts)


def read(lines, model, x, **numbers):
    """The targets' values, from evaluating what the lines show."""
    names = FUNCTIONS | numbers
    for column, cells in zip(model.inputs, x.T, strict=True):
        names[column.name] = np.array(column.labels)[cells.astype(int)] if column.labels else cells
    for line in lines:
        left, _, *right = tree_of(line)
        with np.errstate(all="ignore"):
            names["".join(left.itertext())] = eval(
                " ".join(map(as_python, right)), {"names": names}
            )
    return np.column_stack([np.broadcast_to(names[t.name], len(x)) for t in model.targets])


@pytest.mark.parametrize("family", HIDDEN_LAYERS)
@pytest.mark.parametrize("seed", [0, 1, 4, 5])
def test_a_networks_formula_reads_as_its_predictions(family, seed):
    model, x = random_model(family, seed, ("mass", "a - b", "colour", "<time> + 1"))
    wanted, found = model.predict(x), read(as_mathml(model), model, x)
    assert np.isclose(found, wanted, rtol=1e-2, atol=0.02, equal_nan=True).mean() > 0.95


@pytest.mark.parametrize("text", FORMS)
def test_a_form_reads_as_its_predictions_with_numbers_and_with_names(text):
    model, x = typed(text)
    x = x[:12]
    named = form_as_mathml(model)
    assert "<mi>a</mi>" in "".join(named[-1])
    for found in (read(as_mathml(model), model, x), read(named, model, x, a=1.3)):
        np.testing.assert_allclose(found, model.predict(x), rtol=1e-4)


def test_a_subtracted_product_has_no_factor_of_one():
    (line,) = form_as_mathml(typed("2 - a*x")[0])
    assert "".join(tree_of(line).itertext()) == "y=2−a·x"


def test_factors_that_do_not_fit_above_the_bar_follow_the_fraction():
    model, x = typed("-a*x/(2 + x)*(1 - 0.12345*z + 0.23456*x*z)")
    lines = as_mathml(model)
    top, bottom = ("".join(side.itertext()) for side in tree_of(lines[-1]).find("mfrac"))
    assert (top, bottom) == ("1.3·x", "2+x")
    np.testing.assert_allclose(read(lines, model, x), model.predict(x), rtol=1e-4)


def test_names_stay_text_and_long_lines_can_break():
    model, _ = random_model("tanh", 3, AWKWARD_NAMES)
    lines = as_mathml(model)
    elements = [each for line in lines for each in tree_of(line).iter()]
    assert {AWKWARD_NAMES[0], "=1+1", AWKWARD_NAMES[5]} <= {each.text for each in elements}
    assert all(each.tag.startswith("m") for each in elements)
    lengths = [len("".join(tree_of([piece]).itertext())) for line in lines for piece in line]
    assert max(lengths) < 45 < sum(lengths) / len(lines)
