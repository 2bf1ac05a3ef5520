"""Expressions as LaTeX, for math mode with amsmath."""

import re

from gaexp.exports.text import ATOM, POWER, PRODUCT, Printed, Text, printable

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
OPERATORS = {"cos": r"\cos", "exp": r"\exp", "log": r"\ln", "maximum": r"\max", "tanh": r"\tanh"}


class Latex(Text):
    def name(self, name: str) -> str:
        if symbol := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
            return f"{symbol[1]}_{{{symbol[2]}}}" if symbol[2] else name
        return self.label(name)

    def label(self, label: str) -> str:
        return rf"\text{{{printable(label).translate(ESCAPES)}}}"

    def constant(self, name: str) -> str:
        return f"\\{name}"

    def number(self, text: str) -> Printed:
        mantissa, _, decade = text.replace("inf", r"\infty").partition("e")
        if not decade:
            return Printed(mantissa)
        return Printed(rf"{mantissa} \times 10^{{{int(decade)}}}", PRODUCT)

    def brackets(self, text: str) -> str:
        return rf"\left({text}\right)"

    def among(self, name: str, labels: list[str]) -> str:
        return f"[{name} = {', '.join(labels)}]"

    def call(self, function: str, parts: list[Printed]) -> str:
        texts = [part.text for part in parts]
        if function == "abs":
            return rf"\left|{texts[0]}\right|"
        if function in ("less", "heaviside"):
            return rf"\left[{texts[0]} {'<' if function == 'less' else '>'} 0\right]"
        operator = OPERATORS.get(function, rf"\operatorname{{{function.translate(ESCAPES)}}}")
        return operator + self.brackets(", ".join(texts))

    def power(self, base: Printed, exponent: str) -> Printed:
        return Printed(f"{self.within(base, ATOM)}^{{{self.number(exponent).text}}}", POWER)

    def quotient(self, above: list[Printed], below: list[Printed]) -> Printed:
        if not below:
            return Printed(r" \cdot ".join(self.chain(above)), PRODUCT)
        # A coefficient stands before the fraction, and so does its sign.
        lead = above[:1] if above and re.match(r"[-\d]", self.chain(above)[0]) else []
        top, bottom = (
            side[0].text if len(side) == 1 else r" \cdot ".join(self.chain(side)) or "1"
            for side in (above[len(lead) :], below)
        )
        return self.quotient([*lead, Printed(rf"\frac{{{top}}}{{{bottom}}}", PRODUCT)], [])

    def either(self, score: str, threshold: str, labels: list[str]) -> str:
        cases = rf"{labels[1]} & {score} > {threshold} \\ {labels[0]} & \text{{otherwise}}"
        return rf"\begin{{cases}} {cases} \end{{cases}}"

    def highest(self, scores: list[str], labels: list[str]) -> str:
        pairs = (rf"{label}\colon {score}" for label, score in zip(labels, scores, strict=True))
        return r"\operatorname{argmax}" + self.brackets(", ".join(pairs))

    def page(self) -> str:
        if len(self.lines) == 1:
            return super().page()
        rows = " \\\\\n".join(f"{name} &= {value}" for name, value in self.lines)
        return f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"
