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

UNCALCULATED = "#UNCALCULATED!"  # stands for a workbook's formula that has no saved result
SPREADSHEET_ERROR = r"^#(N/A|NAME\?|[A-Z/0]+!)$"

PLAIN_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
GROUP_MARKS = ".,'’ \xa0\u202f"
GROUPED_DIGITS = rf"[1-9]\d{{0,2}}([{GROUP_MARKS}]\d{{3}})+"
# What a person would call a number, even if it cannot be read as one: 1,5 or $1,200 or (12%).
LIKE_A_NUMBER = (
    rf"(?i)^[(+−-]?[$€£¥₹]? ?[+−-]?(({GROUPED_DIGITS}|[0-9]+)([.,]\d+|\.)?|[.,]\d+|inf|infinity)"
    r"(e[+−-]?\d+)?[ \xa0]?[$€£¥₹%]?[)-]?$"
)
_LIKE_A_NUMBER = re.compile(LIKE_A_NUMBER)


def is_number(cell: str) -> bool:
    """Whether a person would call the cell a number."""
    return bool(_LIKE_A_NUMBER.match(cell))


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number nor a gap."""
    return cell.lower() not in GAPS and not is_number(cell)


def name_key(name: str) -> str:
    """Equal for spellings of one column's name: Body_Mass and body mass, 400 and 400.0."""
    key = re.sub(r"[\s_#]", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"^(-?\d+)[.,](\d*?)0*$", r"\1.\2", key).removesuffix(".")


def to_mask(flags: pa.ChunkedArray) -> np.ndarray:
    """Arrow's booleans as NumPy's, with null as false."""
    return np.asarray(flags.fill_null(False))


def matches(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Which cells match the regular expression."""
    return to_mask(pc.match_substring_regex(cells, pattern))


def among(cells: pa.ChunkedArray, texts: Sequence[str]) -> pa.ChunkedArray:
    """Which cells equal one of the texts."""
    return pc.is_in(cells, pa.array(texts, pa.string()))


def blank_out(cells: pa.ChunkedArray, missing: Sequence[str]) -> pa.ChunkedArray:
    """The cells without their padding, and null where they hold one of the `missing` marks."""
    trimmed = pc.utf8_trim_whitespace(cells)
    cells = cells if trimmed.equals(cells) else trimmed  # An equal copy would only take memory.
    gaps = among(cells, missing)
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells


def are_two_letter_codes(cells: pa.ChunkedArray) -> bool:
    """Whether some cells are not null, and each of those is two capitals, such as EU."""
    return bool(pc.all(pc.match_substring_regex(cells, "^[A-Z]{2}$"), min_count=1).as_py())


def are_plain_numbers(cells: pa.ChunkedArray) -> bool:
    """Whether every cell is a number such as -1.5e3. It is much quicker than a pattern."""
    try:
        return not np.isnan(np.asarray(cells.cast(pa.float64()))).any()
    except pa.ArrowInvalid:
        return False


def to_numbers(
    cells: pa.ChunkedArray, decimal: str, grouped: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, or NaN; and which cells hold a word, rather than a number or a gap.

    With `grouped`, digits may be grouped in thousands.
    """
    text = cells
    if grouped:
        text = _without_thousands_marks(text, decimal)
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


def _without_thousands_marks(cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    marks = f"[{GROUP_MARKS.replace(decimal, '')}]"
    in_threes = rf"^[+−-]?[1-9]\d{{0,2}}({marks}\d{{3}})+([{decimal}]\d*)?$"
    joined = pc.replace_substring_regex(cells, marks, "")
    return pc.if_else(pc.match_substring_regex(cells, in_threes), joined, cells)


# Exported Python modules hold a copy of this function, so it may use nothing else from here.
def label_key(label: str) -> str:
    """Equal for spellings of one label: Male and male, 1 and 1.0, é in one character or two."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    whole = re.fullmatch(r"(-?\d+)[.,]0+", key)
    return whole[1] if whole else key.rstrip(".") or key


def spellings(cells: pa.ChunkedArray) -> list[list[str]]:
    """For each label, the ways in which it is written, the commonest first."""
    counted = pc.value_counts(cells.drop_null())
    counts = Counter(dict(zip(*(field.to_pylist() for field in counted.flatten()), strict=True)))
    labels: dict[str, dict[str, list[str]]] = {}  # by key, and then by letter case
    for text, _ in counts.most_common():
        case = "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text)))
        labels.setdefault(label_key(text), {}).setdefault(case, []).append(text)
    case_matters, groups = _case_matters(list(labels.values()), counts), []
    for cases in labels.values():
        if len(cases) == 1 or case_matters or _are_symbols(list(cases)):
            groups += list(cases.values())
        else:
            merged = (text for texts in cases.values() for text in texts)
            groups.append(sorted(merged, key=counts.__getitem__, reverse=True))
    return groups


def _are_symbols(cases: list[str]) -> bool:
    """Whether these letters are short symbols, whose case is meant: mW and MW, or mg and Mg."""
    unlike_words = any(not each.isupper() and each[1:] != each[1:].lower() for each in cases)
    milli_or_mega = {each[:1] for each in cases} == {"m", "M"} and len(cases[0]) == 2
    return (unlike_words and len(cases[0]) <= 3) or milli_or_mega


def _case_matters(labels: list[dict[str, list[str]]], counts: Counter[str]) -> bool:
    """Whether letter case tells labels apart, as in the codes AA, Aa and aa.

    It does not where words are spelled in several ways, or where the other spellings are rare.
    """
    clashes = [[texts[0] for texts in cases.values()] for cases in labels if len(cases) > 1]
    words = any(all(map(_is_written_like_a_word, texts)) for texts in clashes)
    slips = all(10 * counts[texts[1]] <= counts[texts[0]] for texts in clashes)
    return len(labels) == 1 or not (words or slips)


def _is_written_like_a_word(label: str) -> bool:
    letters = [letter for letter in label.lower() if letter.isalpha()]
    parts = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", label))
    ordinary = all(part.isupper() or part[1:] == part[1:].lower() for part in parts)
    return ordinary and len(letters) >= 3 and len(set(letters)) > 1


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
    others = set(pc.unique(cells.drop_null()).to_pylist()) - exact.keys()
    return look_up(cells, {text: loose.get(label_key(text), np.nan) for text in others} | exact)


def look_up(cells: pa.ChunkedArray, values: dict[str, float]) -> np.ndarray:
    """The value for each cell's text, or NaN."""
    found = pc.index_in(cells, pa.array(list(values), pa.string()))
    return np.asarray(pa.array(list(values.values()), pa.float64()).take(found))
