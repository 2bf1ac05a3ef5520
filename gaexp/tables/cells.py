"""What the text in a column of cells means: numbers, labels, or nothing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "<null>")
# Among numbers these can only be gaps. Among labels, "None", "-" and "Na" may be meant.
GAPS = (*(mark.lower() for mark in MISSING), "none", "-", "--", "–", "—", ".")

PLAIN_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
GROUP_MARKS = ".,'’ \xa0\u202f"
GROUPED_DIGITS = rf"[1-9]\d{{0,2}}([{GROUP_MARKS}]\d{{3}})+"
# What a person would call a number, even if it cannot be read as one: 1,5 or $1,200 or (12%).
LIKE_A_NUMBER = (
    rf"(?i)^[(+−-]?[$€£¥₹]? ?[+−-]?(({GROUPED_DIGITS}|[0-9]+)([.,]\d+|\.)?|[.,]\d+|inf|infinity)"
    r"(e[+−-]?\d+)?[ \xa0]?[$€£¥₹%]?[)-]?$"
)


def to_mask(flags: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(flags.fill_null(False))


def matches(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return to_mask(pc.match_substring_regex(cells, pattern))


def among(cells: pa.ChunkedArray, texts: Sequence[str]) -> pa.ChunkedArray:
    return pc.is_in(cells, pa.array(texts, pa.string()))


def blank_out(cells: pa.ChunkedArray, missing: Sequence[str]) -> pa.ChunkedArray:
    """The cells without their padding, and null where they hold one of the `missing` marks."""
    cells = pc.utf8_trim_whitespace(cells)
    gaps = among(cells, missing)
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells


def count_fractions(columns: Sequence[pa.ChunkedArray], mark: str) -> tuple[int, int]:
    """How many cells surely use the mark as a decimal; and how many may, such as 1,234."""
    sure = unsure = 0
    for cells in columns:
        marked = pc.utf8_trim_whitespace(cells.filter(pc.match_substring(cells, mark)))
        marked = marked.filter(matches(marked, rf"(?i)^[+−-]?\d*[{mark}]\d+(e[+-]?\d+)?$"))
        in_threes = matches(marked, rf"^[+−-]?{GROUPED_DIGITS}$")
        sure, unsure = sure + (~in_threes).sum(), unsure + in_threes.sum()
    return sure, unsure


def decimal_mark(columns: Sequence[pa.ChunkedArray]) -> str:
    """The mark that more cells surely use as a decimal."""
    commas, _ = count_fractions(columns, ",")
    return "," if commas and commas > count_fractions(columns, ".")[0] else "."


def points_may_group(columns: Sequence[pa.ChunkedArray]) -> bool:
    """Whether some cells are like 1.234, and none shows which mark is the decimal."""
    sure, unsure = count_fractions(columns, ".")
    return bool(unsure and not sure and not count_fractions(columns, ",")[0])


def to_numbers(
    cells: pa.ChunkedArray, decimal: str, grouped: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, or NaN; and which cells hold a word, rather than a number or a gap.

    With `grouped`, digits may be grouped in thousands.
    """
    text = cells
    if grouped:
        text = without_thousands_marks(text, decimal)
    if decimal == ",":
        # A point then means something else, so it must not parse.
        text = pc.replace_substring(pc.replace_substring(text, ".", "_"), ",", ".")
    try:
        return np.asarray(text.cast(pa.float64())), np.zeros(len(cells), bool)
    except pa.ArrowInvalid:
        text = pc.replace_substring(text, "−", "-")
        readable = pc.match_substring_regex(text, PLAIN_NUMBER)
        numbers = pc.if_else(readable, text, None).cast(pa.float64())
        words = pc.invert(pc.or_(readable, among(pc.utf8_lower(cells), GAPS)))
        return np.asarray(numbers), to_mask(words)


def without_thousands_marks(cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    marks = f"[{GROUP_MARKS.replace(decimal, '')}]"
    in_threes = rf"^[+−-]?[1-9]\d{{0,2}}({marks}\d{{3}})+([{decimal}]\d*)?$"
    joined = pc.replace_substring_regex(cells, marks, "")
    return pc.if_else(pc.match_substring_regex(cells, in_threes), joined, cells)


def label_key(label: str) -> str:
    """Equal for spellings of one label: Male and male, 1 and 1.0, é in one character or two."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", key).rstrip(".") or key


def spellings(cells: pa.ChunkedArray) -> list[list[str]]:
    """For each label, the ways in which it is written, the commonest first."""
    counted = pc.value_counts(cells.drop_null())
    counts = Counter(dict(zip(*(field.to_pylist() for field in counted.flatten()), strict=True)))
    by_key: dict[str, list[str]] = {}
    for text, _ in counts.most_common():
        by_key.setdefault(label_key(text), []).append(text)
    return list(by_key.values())


def in_order(labels: Sequence[str]) -> tuple[str, ...]:
    """Sorted, so that the order of the rows does not matter, and with 9 before 10."""
    if all(re.match(PLAIN_NUMBER, label) for label in labels):
        return tuple(sorted(sorted(labels), key=float))
    return tuple(sorted(labels))


def to_indices(cells: pa.ChunkedArray, labels: Sequence[str]) -> np.ndarray:
    """Each cell's index among the labels, or NaN."""
    exact = {label: index for index, label in enumerate(labels)}
    loose: dict[str, float] = {}
    for label, index in exact.items():
        key = label_key(label)
        loose[key] = np.nan if key in loose else index  # "aA" must not choose between AA and aa
    texts = pc.unique(cells.drop_null())
    indices = [exact.get(text, loose.get(label_key(text), np.nan)) for text in texts.to_pylist()]
    return np.asarray(pa.array(indices, pa.float64()).take(pc.index_in(cells, texts)))
