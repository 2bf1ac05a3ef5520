"""Tables as LaTeX and as Markdown, with the best cells in bold. Users' text stays text."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from gaexp.exports.latex import ESCAPES
from gaexp.reports.page import Table

WIDE = 6  # a table with more columns is set in small type
TOO_WIDE = 9  # and with more than this, even small type overflows a page
SYMBOLS = {"∞": r"$\infty$", "≤": r"$\le$", "≥": r"$\ge$", "−": "$-$", '"': "''", "`": r"\`{}"}
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
GREEK += " o pi rho varsigma sigma tau upsilon phi chi psi omega"
SYMBOLS |= {
    chr(code): f"$\\{name}$" for code, name in enumerate(GREEK.split(), 0x3B1) if name != "o"
}
# What pdfLaTeX can set without any package, besides ASCII and accented letters.
PLAIN = "–—‘’“”…°±×µ²³ßøØæÆœŒłŁ€£"
ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"
# An underscore inside a word is no markup, and nor is a colon before a space.
MARKUP = re.compile(r"[!#&*<>@\[\\\]`|~$]|:(?! )|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def with_files(table: Table, name: str, subject: str = "") -> Table:
    """The table, with the files NAME.tex and NAME.md, in which `subject` leads the caption."""
    alone = replace(table, caption=f"{subject}. {table.caption}" if subject else table.caption)
    texts = {f"{name}.tex": latex(alone), f"{name}.md": markdown(alone)}
    return replace(table, files={key: text.encode(errors="replace") for key, text in texts.items()})


def latex(table: Table) -> str:
    """A floating table for the booktabs package."""
    header, *rows = (
        # After \\ or a rule, LaTeX would take a [, ( or * for an option.
        re.sub(r"^(?=[\[(*])", "{}", " & ".join(row)) + r" \\"
        for row in _cells(table, _latex_text, r"\textbf{%s}")
    )
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    if len(columns) > WIDE:  # or the headings would set the columns' widths
        header = " & ".join(map(_stacked, table.header, columns)) + r" \\"
    tabular = [
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    if len(columns) > TOO_WIDE:
        shrink = r"\providecommand{\resizebox}[3]{#3} % With graphicx, it is scaled to the line."
        tabular = [shrink, r"\resizebox{\linewidth}{!}{%", *tabular[:-1], f"{tabular[-1]}}}"]
    lines = [
        r"% This needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex_text(_caption(table))}}}",
        *([r"\scriptsize\setlength{\tabcolsep}{2.5pt}"] if len(columns) > WIDE else []),
        *tabular,
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown(table: Table) -> str:
    """A table in GitHub's Markdown, above its caption."""
    header, *rows = _cells(table, markdown_text, "**%s**")
    rule = [":--" if index < table.text_columns else "--:" for index in range(len(header))]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    return "\n".join([*lines, "", markdown_text(_caption(table)), ""])


def markdown_text(text: str) -> str:
    """The text on one line, with no markup for GitHub or for MLflow's UI to find in it.

    The two differ in what a backslash escapes, but both read HTML's character references.
    """
    return MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    return [
        [
            bold % escape(cell) if (row, n) in table.best else escape(cell)
            for n, cell in enumerate(cells)
        ]
        for row, cells in enumerate([table.header, *table.rows], -1)
    ]


def _stacked(heading: str, side: str) -> str:
    """The heading, on two lines if it has several words."""
    lines = [f"{{{_latex_text(each)}}}" for each in heading.split(maxsplit=1)]
    text = r"\\".join(lines)
    return rf"\shortstack[{side}]{{{text}}}" if lines[1:] else text


def _caption(table: Table) -> str:
    return table.caption + " The best is in bold." * bool(table.best)


def _latex_text(text: str) -> str:
    escaped = "".join(map(_latex_character, " ".join(text.split())))
    return re.sub(r"^-(?=\d)", "$-$", escaped)


def for_pdflatex(source: str) -> str:
    """LaTeX whose names are in text mode, with the characters that pdfLaTeX lacks spelled out."""
    return "".join(each if each.isascii() else _latex_character(each) for each in source)


def _latex_character(character: str) -> str:
    """A character that pdfLaTeX lacks is given by its code, so that the table always compiles."""
    if character in SYMBOLS:
        return SYMBOLS[character]
    letter, *marks = list(unicodedata.normalize("NFD", character))
    is_latin = letter.isascii() and letter.isprintable() and all(each in ACCENTS for each in marks)
    if (is_latin and ord(character) < 0x180) or character in PLAIN:
        return character.translate(ESCAPES)
    return f"(U+{ord(character):04X})"
