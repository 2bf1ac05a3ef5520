"""Expressions as LaTeX, for math mode with amsmath."""

import re
from collections.abc import Sequence

from gaexp.exports.text import ATOM, POWER, PRODUCT, Printed, Text, fraction_text
from gaexp.networks.spelling import printable

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
OPERATORS = {"exp": r"\exp", "log": r"\ln", "log10": r"\log_{10}", "maximum": r"\max"} | {
    each: f"\\{each}" for name in ("sin", "cos", "tan") for each in (name, f"arc{name}", f"{name}h")
}


class Latex(Text):
    """Prints expressions as LaTeX."""

    times = r" \cdot "
    has_integers = False

    def name(self, name: str) -> str:
        """A variable: a letter with a subscript, or else upright text."""
        if symbol := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
            return f"{symbol[1]}_{{{symbol[2]}}}" if symbol[2] else name
        return self.label(name)

    def label(self, label: str) -> str:
        """Upright text, escaped."""
        return rf"\text{{{printable(label).translate(ESCAPES)}}}"

    def constant(self, name: str) -> str:
        """A constant such as π."""
        return f"\\{name}"

    def number(self, text: str) -> Printed:
        """A number, with any power of ten written out."""
        mantissa, _, decade = text.replace("inf", r"\infty").partition("e")
        if not decade:
            return Printed(mantissa)
        return Printed(rf"{mantissa} \times 10^{{{int(decade)}}}", PRODUCT)

    def brackets(self, text: str) -> str:
        """The text in brackets that grow with it."""
        return rf"\left({text}\right)"

    def among(self, name: str, labels: Sequence[str], chosen: Sequence[int]) -> str:
        """An Iverson bracket: 1 if the column has one of the chosen labels."""
        return f"[{name} = {', '.join(self.label(labels[i]) for i in chosen)}]"

    def call(self, function: str, parts: list[Printed]) -> str:
        """A function in its usual mathematical notation."""
        texts = [part.text for part in parts]
        if function == "abs":
            return rf"\left|{texts[0]}\right|"
        if function == "sqrt":
            return rf"\sqrt{{{texts[0]}}}"
        if function in ("less", "heaviside"):
            return rf"\left[{texts[0]} {'<' if function == 'less' else '>'} 0\right]"
        operator = OPERATORS.get(function, rf"\operatorname{{{function.translate(ESCAPES)}}}")
        return operator + self.brackets(", ".join(texts))

    def power(self, base: Printed, exponent: float) -> Printed:
        """A superscript."""
        text = self.number(fraction_text(exponent).removesuffix(".0")).text
        return Printed(f"{self.within(base, ATOM)}^{{{text}}}", POWER)

    def raised(self, base: Printed, exponent: Printed) -> Printed:
        """A superscript that is an expression."""
        return Printed(f"{self.within(base, ATOM)}^{{{exponent.text}}}", POWER)

    def quotient(self, above: list[Printed], below: list[Printed]) -> Printed:
        """A product, or a fraction."""
        if not below:
            return Printed(self.times.join(self.chain(above)), PRODUCT)
        # A coefficient stands before the fraction, and so does its sign.
        first = self.chain(above)[0]
        lead = above[:1] if first != "1" and re.match(r"[-\d]", first) else []
        top, bottom = (
            side[0].text if len(side) == 1 else self.times.join(self.chain(side)) or "1"
            for side in (above[len(lead) :], below)
        )
        return self.quotient([*lead, Printed(rf"\frac{{{top}}}{{{bottom}}}", PRODUCT)], [])

    def either(self, score: str, threshold: str, labels: list[str]) -> str:
        """The two labels as cases."""
        cases = rf"{labels[1]} & {score} > {threshold} \\ {labels[0]} & \text{{otherwise}}"
        return rf"\begin{{cases}} {cases} \end{{cases}}"

    def highest(self, scores: list[str], labels: list[str]) -> str:
        """An argmax over the labels."""
        pairs = (rf"{label}\colon {score}" for label, score in zip(labels, scores, strict=True))
        return r"\operatorname{argmax}" + self.brackets(", ".join(pairs))

    def if_finite(self, scores: list[str], label: str) -> str:
        """The label as it is, since an undefined score plainly gives none."""
        return label

    def page(self) -> str:
        """One equation, or several in an `aligned` environment."""
        if len(self.lines) == 1:
            return super().page()
        rows = " \\\\\n".join(f"{name} &= {value}" for name, value in self.lines)
        return f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"
