"""Numbers and names as readers see them."""

import math
from collections.abc import Iterable, Sequence

ACRONYMS = {word: word.upper() for word in ("rmse", "sse", "mae", "auc")}
WORDS = ACRONYMS | {"huber": "Huber", "percent": "%", "unpredictable": "rows not predicted"}


def number(value: float, digits: int = 3, padded: bool = False) -> str:
    """The value to `digits` significant digits. A large one, below 1e9, is written out in full.

    `padded` keeps the zeros at the end, as a paper's table does.
    """
    if math.isnan(value) or value == -math.inf:  # the latter is an accuracy that is unknown
        return "–"
    if value == math.inf:
        return "∞"
    is_large = 10**digits - 0.5 <= abs(value) < 1e9
    if is_large:
        return f"{value:,.0f}"
    return f"{value:{'#' * (padded and value != 0)},.{digits}g}".removesuffix(".")


def p_text(p: float) -> str:
    """A p-value as papers give it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def metric_name(metric: str) -> str:
    """A metric's key in words: `test_rmse` is `test RMSE`."""
    return " ".join(WORDS.get(word, word) for word in metric.split("_"))


def counted(count: int, noun: str) -> str:
    """A number with its noun, as in `1 run` and `2 runs`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], joiner: str = "and", most: int = 3) -> str:
    """Names in a sentence, as in `a, b and c`. Past `most`, the last ones are only counted."""
    if len(names) > most:
        names = [*names[: most - 1], counted(len(names) - most + 1, "other")]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else names[0]


def quoted(names: Iterable[str], joiner: str = "and", most: int = 3) -> str:
    """Names in a sentence, each in quotation marks."""
    return listed([f"“{name}”" for name in names], joiner, most)
