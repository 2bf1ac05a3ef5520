"""Expressions as MathML, which browsers typeset without a script.

Browsers do not break a line of MathML. So each line comes in pieces, and a long bracket or
fraction is written flat, which lets a line break inside it.
"""

import re
from collections.abc import Sequence
from html import escape, unescape
from itertools import accumulate, takewhile
from xml.etree import ElementTree

from gaexp.exports.digits import digits_needed
from gaexp.exports.formula import predictions
from gaexp.exports.text import ATOM, POWER, PRODUCT, Printed, Text, fraction_text
from gaexp.networks.expression import ALL_DIGITS, Node
from gaexp.networks.form import filled_in
from gaexp.networks.model import Model
from gaexp.networks.parsing import parse
from gaexp.networks.spelling import printable
from gaexp.tables.description import Column

SPARED_DIGITS = 2  # a formula that is only read needs fewer than one that is computed with
LONG = 30  # characters, past which a bracket is written flat
LONG_FRACTION = 35  # the same for a fraction; this many just fit across a phone
OPERATORS = {"log": "ln", "maximum": "max"}


def as_mathml(model: Model) -> list[list[str]]:
    """The lines of the model's formula, with rounded numbers, and each line in pieces."""
    outputs = model.formulas
    return _lines(model, model.inputs, outputs, digits_needed(model, outputs) - SPARED_DIGITS)


def form_as_mathml(model: Model) -> list[list[str]]:
    """The same for the model's form, in which the fitted numbers have names."""
    assert model.form is not None
    names = (*model.inputs, *map(Column, model.form.names))
    return _lines(model, names, filled_in(parse(model.form.texts, names), {}), ALL_DIGITS)


def _lines(
    model: Model, names: Sequence[Column], outputs: Sequence[Node], digits: int
) -> list[list[str]]:
    targets = [target.name for target in model.targets]
    printer = MathML(names, digits, taken=targets)
    values = predictions(model, printer, printer.write(outputs))
    lines = [*printer.lines, *zip(map(printer.name, targets), values, strict=True)]
    return [_pieces(f"{name}<mo>=</mo>{value}") for name, value in lines]


class MathML(Text):
    """Prints expressions as MathML. Signs stay bare until the end, as `Text` reads them."""

    times = "<mo>·</mo>"
    has_integers = False

    def name(self, name: str) -> str:
        """A variable: a letter with a subscript, or else upright text."""
        if symbol := re.fullmatch(r"([A-Za-z])([0-9]+)", name):
            return f"<msub><mi>{symbol[1]}</mi><mn>{symbol[2]}</mn></msub>"
        return f"<mi>{_escaped(name)}</mi>"

    def label(self, label: str) -> str:
        """Text in quotation marks."""
        return f"<mtext>“{_escaped(label)}”</mtext>"

    def constant(self, name: str) -> str:
        """π, which is the only constant with a name."""
        return "<mi>π</mi>"

    def number(self, text: str) -> Printed:
        """A number, with any power of ten written out."""
        mantissa, _, decade = text.replace("inf", "∞").partition("e")
        digits = re.sub(r"[^-]+", r"<mn>\g<0></mn>", mantissa.removesuffix(".0"))
        if not decade:
            return Printed(digits)
        ten = _raised("<mn>10</mn>", self.number(str(int(decade))).text)
        return Printed(f"{digits}<mo>×</mo>{ten}", PRODUCT)

    def brackets(self, text: str, pair: str = "()") -> str:
        """The text in brackets, which grow with it unless it is long."""
        is_long = _length(text) > LONG
        grows = not is_long and "<mfrac>" in text
        left, right = (
            f'<mo form="{form}" stretchy="{str(grows).lower()}">{mark}</mo>'
            for form, mark in zip(("prefix", "postfix"), pair, strict=True)
        )
        return left + text + right if is_long else f"<mrow>{left}{text}{right}</mrow>"

    def among(self, name: str, labels: Sequence[str], chosen: Sequence[int]) -> str:
        """An Iverson bracket: 1 if the column has one of the chosen labels."""
        listed = "<mo>,</mo>".join(self.label(labels[i]) for i in chosen)
        return self.brackets(f"{name}<mo>=</mo>{listed}", "[]")

    def call(self, function: str, parts: list[Printed]) -> str:
        """A function in its usual mathematical notation."""
        first = parts[0].text
        if function == "abs":
            return self.brackets(first, "||")
        if function == "sqrt" and _length(first) <= LONG:
            return f"<msqrt>{first}</msqrt>"
        if function in ("less", "heaviside"):
            relation = "&lt;" if function == "less" else "&gt;"
            return self.brackets(f"{first}<mo>{relation}</mo><mn>0</mn>", "[]")
        arguments = self.brackets("<mo>,</mo>".join(part.text for part in parts))
        return f"<mi>{_escaped(OPERATORS.get(function, function))}</mi>{arguments}"

    def power(self, base: Printed, exponent: float) -> Printed:
        """A superscript."""
        return self.raised(base, self.number(fraction_text(exponent)))

    def raised(self, base: Printed, exponent: Printed) -> Printed:
        """A superscript that is an expression. On a flat bracket, it goes on the closing mark."""
        text = self.within(base, ATOM)
        start = text.rindex("<mo ") if text.endswith("</mo>") else 0
        return Printed(text[:start] + _raised(text[start:], exponent.text), POWER)

    def quotient(self, above: list[Printed], below: list[Printed]) -> Printed:
        """A product, or a fraction with its sign before it."""
        factors = self.chain(above)
        product = self.times.join(factors)
        if not below:
            return Printed(product, PRODUCT)
        bottom = self.times.join(self.chain(below)) if below[1:] else below[0].text
        tops = accumulate(factors, lambda top, factor: top + self.times + factor)
        fitting = len(list(takewhile(lambda top: _length(top) <= LONG_FRACTION, tops)))
        if not fitting or _length(bottom) > LONG_FRACTION:
            divisor = self.brackets(bottom) if below[1:] else self.within(below[0], POWER)
            return Printed(f"{product}<mo>/</mo>{divisor}", PRODUCT)
        if above[fitting:]:  # The factors that do not fit above the bar follow the fraction.
            return self.quotient([self.quotient(above[:fitting], below), *above[fitting:]], [])
        sign = "-" * product.startswith("-")
        top = product.removeprefix(sign) if sign or above[1:] else above[0].text
        return Printed(f"{sign}<mfrac><mrow>{top}</mrow><mrow>{bottom}</mrow></mfrac>", PRODUCT)

    def either(self, score: str, threshold: str, labels: list[str]) -> str:
        """The second label if the score is above the threshold, and otherwise the first."""
        test = f"<mo>if</mo>{score}<mo>&gt;</mo><mn>{threshold}</mn>"
        return f"{labels[1]}{test}<mo>else</mo>{labels[0]}"

    def highest(self, scores: list[str], labels: list[str]) -> str:
        """An argmax over the labels."""
        pairs = map('<mo form="postfix">:</mo>'.join, zip(labels, scores, strict=True))
        return "<mi>argmax</mi>" + self.brackets("<mo>,</mo>".join(pairs))

    def if_finite(self, scores: list[str], label: str) -> str:
        """The label as it is, since an undefined score plainly gives none."""
        return label


def _escaped(text: str) -> str:
    """A user's text, in which no character can pass for markup or for a sign."""
    return escape(printable(text)).replace("-", "&#45;").replace("+", "&#43;")


def _raised(base: str, exponent: str) -> str:
    return f"<msup><mrow>{base}</mrow><mrow>{exponent}</mrow></msup>"


def _length(markup: str) -> int:
    return len(unescape(re.sub(r"<[^>]*>", "", markup)))


def _pieces(line: str) -> list[str]:
    """The line, cut before each term of a sum, and within a long term before each operator."""
    # `Text` puts spaces around a sign between terms, and none around that of a negative number.
    line = re.sub(r" ([-+]) ", r'<mo form="infix">\1</mo>', line)
    line = re.sub(r"-(?!</mo>)", '<mo form="prefix">-</mo>', line).replace("-", "−")
    terms: list[list[str]] = [[""]]
    for element in ElementTree.fromstring(f"<math>{line}</math>"):
        if element.get("form") == "infix":
            terms.append([""])
        elif element.tag == "mo" and not element.get("form"):
            element.set("form", "infix")
            terms[-1].append("")
        terms[-1][-1] += ElementTree.tostring(element, "unicode")
    return [
        piece
        for term in terms
        for piece in (term if _length("".join(term)) > LONG else ["".join(term)])
    ]
