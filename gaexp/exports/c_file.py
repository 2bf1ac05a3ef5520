"""A model as one C99 function, which needs only the standard library."""

import re
from collections.abc import Sequence
from math import pi

from gaexp import __version__
from gaexp.exports.domain import conditions
from gaexp.exports.source import DotProducts, Source
from gaexp.exports.text import Printed
from gaexp.networks.expression import ALL_DIGITS, FUNCTIONS
from gaexp.networks.model import Model

RENAMED = {"abs": "fabs", "arccos": "acos", "arcsin": "asin", "arctan": "atan"}
COMPARISONS = {"less": "<", "not_equal": "!="}
# The helpers that a model calls are written before it. Unlike fmin and fmax, they give NaN for NaN.
HELPERS = {
    "clip": "static double clip(double x, double low, double high)\n"
    "{\n    return x < low ? low : x > high ? high : x;\n}",
    "maximum": "static double maximum(double x, double y)\n"
    "{\n    return x < y || isnan(y) ? y : x;\n}",
    "heaviside": "static double heaviside(double x, double at_zero)\n"
    "{\n    return x > 0 ? 1 : x < 0 ? 0 : x == 0 ? at_zero : x;\n}",
    "has_label": "static double has_label(const char *cell, const char *label)\n"
    "{\n    return cell && strcmp(cell, label) == 0;\n}",
    "dot": "static double dot(const double *weights, const double *terms, int length)\n"
    "{\n    double sum = 0;\n    for (int i = 0; i < length; i++) sum += weights[i] * terms[i];\n"
    "    return sum;\n}",
}
KEYWORDS = """
    alignas alignof asm auto bool break case char const constexpr continue default do double else
    enum extern false float for goto if inline int long nullptr register restrict return short
    signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual
    union unsigned void volatile while
"""
MACROS = "i386 linux math_errhandling sun unix"  # the usual compilers' macros in lower case
OURS = "best classes highest i outputs predict scores total valid"  # the names that we use


class _C(Source, DotProducts):
    """The user's text enters only as plain identifiers and as string literals."""

    reserved = (*f"{KEYWORDS} {MACROS} {OURS}".split(), *FUNCTIONS, *RENAMED.values(), *HELPERS)
    called: frozenset[str] = frozenset()

    def is_legal(self, name: str) -> bool:
        may_be_macro = re.match(r"[A-Z]{3}|FP_|M_", name)  # such as NAN and M_PI
        return bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)) and not may_be_macro

    def label(self, label: str) -> str:
        # A question mark could begin a trigraph, and a star could begin or end a comment.
        escaped = (
            each
            if each.isprintable() and each not in '"\\?*'
            else "".join(f"\\{byte:03o}" for byte in each.encode(errors="replace"))
            for each in label
        )
        return f'"{"".join(escaped)}"'

    def constant(self, name: str) -> str:
        return repr(pi) if name == "pi" else RENAMED.get(name, name)

    def number(self, text: str) -> Printed:
        return Printed(f"{text}.0" if text.isdigit() else text.replace("inf", "INFINITY"))

    def among(self, name: str, labels: Sequence[str], chosen: Sequence[int]) -> str:
        cell = Printed(name)
        tests = [self.call("has_label", [cell, Printed(self.label(labels[i]))]) for i in chosen]
        return f"({' || '.join(tests)})" if tests[1:] else tests[0]

    def call(self, function: str, parts: list[Printed]) -> str:
        self.called |= {function}
        if function in COMPARISONS:
            return f"({parts[0].text} {COMPARISONS[function]} {parts[1].text})"
        return super().call(function, parts)

    def power(self, base: Printed, exponent: float) -> Printed:
        return Printed(f"sqrt({base.text})" if exponent == 0.5 else f"pow({base.text}, {exponent})")

    def raised(self, base: Printed, exponent: Printed) -> Printed:
        return Printed(f"pow({base.text}, {exponent.text})")

    def define_array(self, name: str, listed: str) -> str:
        name = self.claim(name)
        self.lines.append((f"{name}[]", f"{{{listed}}}"))
        return name

    def dot(self, weights: str, terms: str, length: int) -> str:
        return self.call("dot", list(map(Printed, (weights, terms, str(length)))))


def as_c(model: Model) -> str:
    """The source of a function `predict`, which has a parameter for each column that is used."""
    printer, formulas = _C(model.inputs, ALL_DIGITS), model.formulas
    texts = printer.write([*formulas, *conditions(model, formulas)])
    outputs, tests = texts[: len(formulas)], texts[len(formulas) :]
    ending = _class if model.classes else _several_numbers if outputs[1:] else _one_number
    purpose, signature, last_lines = ending(model, printer, outputs)

    parameters, legend = [], []
    for index in model.used_columns:
        column, variable = model.inputs[index], printer.variables[index]
        labels = ", ".join(printer.label(column.labels[i]) for i in model.labels_seen(index))
        parameters.append(f"const char *{variable}" if labels else f"double {variable}")
        legend += [f"{variable} is {printer.label(column.name)}."] * (variable != column.name)
        legend += [f"{variable} is one of {labels}."] * bool(labels)
    if "has_label" in printer.called:
        legend.append("Spell each label exactly so, in UTF-8, with the same case and spaces.")
        legend.append("Any other spelling has no value here, even if `gaexp predict` accepts it.")
    if model.classes or outputs[1:]:
        parameters.append(f"double {'scores' if model.classes else 'outputs'}[{len(outputs)}]")
    valid = "\n        && ".join(tests)
    body = [
        *(f"const double {name} = {value};" for name, value in printer.lines),
        f"const int valid = {valid};",
        *last_lines,
    ]
    function = [
        *(f"// {line}" for line in (*purpose, *legend)),
        f"{signature}({', '.join(parameters) or 'void'})",
        "{",
        *(f"    {line}" for line in body),
        "}\n",
    ]
    top = f"// A model trained by gaexp {__version__}. Link with -lm, and avoid -ffast-math."
    helpers = (source for name, source in HELPERS.items() if name in printer.called)
    arrays = "\n".join(
        f"static const double {name}[] = {{{printer.number(listed).text}}};"
        for name, listed in printer.weights.items()
    )
    includes = "#include <math.h>\n#include <string.h>"
    return "\n\n".join(filter(None, [top, includes, *helpers, arrays, "\n".join(function)]))


Ending = tuple[list[str], str, list[str]]  # a comment, the start of the signature, the last lines


def _one_number(model: Model, printer: _C, outputs: list[str]) -> Ending:
    purpose = f"Returns {printer.label(model.targets[0].name)}, or NAN if it has no value."
    return [purpose], "double predict", [f"return valid ? {outputs[0]} : NAN;"]


def _several_numbers(model: Model, printer: _C, outputs: list[str]) -> Ending:
    names = ", ".join(printer.label(target.name) for target in model.targets)
    purpose = f"Sets the outputs to {names}, or to NAN if they have no value."
    return [purpose], "void predict", _assignments("outputs", outputs)


def _class(model: Model, printer: _C, outputs: list[str]) -> Ending:
    whose = "each class, in the order of `classes`" if outputs[1:] else "the second class"
    purpose = [
        f"Returns the class of {printer.label(model.targets[0].name)}, or NULL if there is none.",
        f"Sets the scores to the {'probability' if model.softmax else 'score'} of {whose}.",
    ]
    lines = [
        f"static const char *const classes[] = {{{', '.join(map(printer.label, model.classes))}}};",
        *_assignments("scores", outputs),
    ]
    if len(outputs) == 1:
        lines += ["scores[0] = 1 / (1 + exp(-scores[0]));"] * model.softmax
        lines.append("const int best = scores[0] > 0.5;")
    else:
        each = f"for (int i = 0; i < {len(outputs)}; i++)"
        lines += ["int best = 0;", f"{each} best = scores[i] > scores[best] ? i : best;"]
        lines += [
            "double highest = scores[best], total = 0;",
            f"{each} total += scores[i] = exp(scores[i] - highest);",
            f"{each} scores[i] /= total;",
        ] * model.softmax
    return purpose, "const char *predict", [*lines, "return valid ? classes[best] : NULL;"]


def _assignments(array: str, outputs: list[str]) -> list[str]:
    return [f"{array}[{i}] = valid ? {text} : NAN;" for i, text in enumerate(outputs)]
