"""Puts dates and times in order, in the forms in which people save them.

One format must fit the whole column. A parser that guesses cell by cell would read 01/02/2024 and
13/02/2024 in different ways.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import numpy as np

from gaexp.errors import UserError

# For a date whose punctuation has become spaces, and whose month is cut to three letters.
FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y"),
    *("%Y %m", "%m %Y", "%Y %b", "%b %Y", "%Y q %m", "q %m %Y", "%Y w %j", "%Y%m%d"),
    "",  # a time of day alone
)
# People write 24-03-15 and Mar-24, but mean something else by 24/03/15 and Mar 24.
FORMATS_WITH_DASHES = ("%y %m %d", "%b %y")
CLOCK = re.compile(
    r"(?:^|(?<=[\s,_])|(?<=\d)t)(?P<hour>\d+):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:z|utc|gmt)?"
    r"(?:(?P<sign>[+-])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?)?$"
)
ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?)?")
WEEKDAY_OR_SUFFIX = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
CURE = "Save it as numbers, or as dates like 2024-03-31 or 2024-03-31 14:05."

# Dates that would pass for numbers, and sort by day or by month. A leading zero may be lost.
_DAY, _MONTH, _YEAR = "(0[1-9]|[12][0-9]|3[01])", "(0[1-9]|1[0-2])", "((?:19|20)[0-9][0-9])"
_DAY_AND_MONTH = f"(?:{_DAY}{_MONTH}|{_MONTH}{_DAY})"
YEAR_LAST = re.compile(f"(?:{_DAY_AND_MONTH}|{_MONTH}[.]?){_YEAR}")
SHORT_YEAR_LAST = re.compile(f"{_DAY_AND_MONTH}[0-9][0-9]")


def are_dates(numbers: Iterable[str], name: str) -> bool:
    """Return whether cells that could be numbers are all dates such as 31032024 or 03.2024.

    Raises UserError if they may be dates such as 310324, unless they are sorted as numbers.
    """
    cells = []
    for number in numbers:
        if not (_match(YEAR_LAST, number) or _match(SHORT_YEAR_LAST, number)):
            return False
        cells.append(number)
    if all(_match(YEAR_LAST, cell) for cell in cells):
        return bool(cells)
    if all(_match(SHORT_YEAR_LAST, cell) for cell in cells):
        values = np.array(cells, int)
        if np.ptp(values // 10_000) and np.diff(values).min() < 0 < np.diff(values).max():
            raise UserError(
                f"{name} has {cells[0]!r} and the like, which could be dates with the day, the "
                "month or the year first. Save them like 2024-03-31, or sort the rows by this "
                "column if smaller numbers are earlier."
            )
    return False


def _match(pattern: re.Pattern[str], cell: str) -> re.Match[str] | None:
    return pattern.fullmatch(cell) or pattern.fullmatch(f"0{cell}")


def rank_dates(texts: Sequence[str], name: str) -> np.ndarray:
    """Return each text's rank in time, from 0. Equal times have equal ranks.

    `name` is what a message calls the column. Raises UserError if a text is no date, or if the
    ranks depend on whether the day or the month comes first.
    """
    if all(map(ISO.fullmatch, texts)):  # NumPy reads these ten times as fast
        with suppress(ValueError):  # such as 2024-02-30, which is refused below
            return np.unique(np.array(texts, "datetime64[us]"), return_inverse=True)[1]
    distinct = list(dict.fromkeys(texts))
    days, seconds = zip(*map(_day_and_seconds, distinct), strict=True)
    examples = dict(zip(days, distinct, strict=True))
    if not any(days) and len({text.count(":") for text in distinct}) > 1:
        raise UserError(
            f"{name} has times with and without seconds, so 59:30 could be in hours or in minutes. "
            "Save them all like 0:59:30."
        )
    dashes = all("-" in text for text in distinct)
    readings = [_read(list(examples), form) for form in FORMATS + FORMATS_WITH_DASHES * dashes]
    rankings = [
        _ranks(np.array([reading[day] for day in days]), np.array(seconds))
        for reading in readings
        if len(reading) == len(examples)
    ]
    if not rankings:
        read = len(max(readings, key=len))
        cells = list(examples.values())
        fault = f"is no date in the form of {cells[0][:60]!r}" if read else "is no date or time"
        raise UserError(f"{name} has {cells[read][:60]!r}, which {fault}. {CURE}")
    for other in rankings[1:]:
        if (differs := other != rankings[0]).any():
            raise UserError(
                f"{name} has dates such as {distinct[differs.argmax()]!r}, whose order depends on "
                f"which number is the day and which is the month. {CURE}"
            )
    rank = dict(zip(distinct, rankings[0], strict=True))
    return np.array([rank[text] for text in texts])


def _day_and_seconds(text: str) -> tuple[str, float]:
    """Split a cell into its date, in the shape of FORMATS, and the seconds since midnight UTC."""
    text, seconds = text.strip().lower(), 0.0
    if clock := CLOCK.search(text):
        text, hour = text[: clock.start()], int(clock["hour"])
        if clock["half"]:
            hour = hour % 12 + 12 * (clock["half"] == "p")
        zone = 60 * int(clock["zone_hours"] or 0) + int(clock["zone_minutes"] or 0)
        minutes = 60 * hour + int(clock["minute"]) + (zone if clock["sign"] == "-" else -zone)
        seconds = 60 * minutes + float((clock["second"] or "0").replace(",", "."))
    day = _day(text)
    return day if day or clock else text, seconds


@lru_cache(maxsize=4096)  # A log has many times on each day.
def _day(text: str) -> str:
    words = re.findall(r"\d+|[^\W\d_]+", WEEKDAY_OR_SUFFIX.sub("", text))
    day = " ".join(word if word.isdigit() else word[:3] for word in words)
    digits = _match(YEAR_LAST, day)
    return " ".join(filter(None, digits.groups())) if digits else day


def _read(days: list[str], form: str) -> dict[str, int]:
    """Return the days' numbers in the calendar, as far as the first that the format misses."""
    numbers = {}
    for day in days:
        try:
            numbers[day] = datetime.strptime(day, form).toordinal()
        except ValueError:
            break
    return numbers


def _ranks(days: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    microseconds = days * 86_400_000_000 + np.round(seconds * 1e6).astype(np.int64)
    return np.unique(microseconds, return_inverse=True)[1]
