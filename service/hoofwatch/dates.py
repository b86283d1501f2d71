"""Dates as people and spreadsheets spell them. The order of day and month is never guessed."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

from hoofwatch.spreadsheet import is_blank

DateOrder = Literal["day_first", "month_first"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME_OF_DAY = re.compile(r"(T|,?\s+)\d{1,2}:\d\d.*$")
_NO_DATE = re.compile(r"[-0/.: ]*|0?0[-/.]0?1[-/.](19)?00|0?1[-/.]0?0[-/.](19)?00|[12]|2958465")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d\d|\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
_SERIAL = re.compile(r"([2-7]\d{4})([.,]\d+)?")  # a date cell shown as a number, 1954 to 2119
_SERIAL_ZERO = date(1899, 12, 30)
_LAST_SHORT_YEAR = 68  # POSIX: 69 is 1969 and 68 is 2068
# Databases write their first or last day for "none". With a short year, 1899 reads as 1999.
_REAL_YEARS, _ENDS_OF_YEAR = range(1950, 2090), ((1, 1), (1, 2), (12, 30), (12, 31))
_PLACEHOLDERS = {
    date(1970, 1, 1),
    date(1969, 12, 31),
    date(1999, 12, 30),
    date(1999, 12, 31),
    date(2000, 1, 1),
}


class AmbiguousDateError(ValueError):
    """A date such as 01/02/2024, in a file that does not show which part is the day."""


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """The order that a file's own dates prove, or None if they prove neither or both."""
    proven: set[DateOrder] = set()
    for text in set(texts):
        if parts := _YEAR_LAST.fullmatch(_TIME_OF_DAY.sub("", text)):
            if int(parts[1]) > 12 >= int(parts[3]):
                proven.add("day_first")
            elif int(parts[3]) > 12 >= int(parts[1]):
                proven.add("month_first")
    return proven.pop() if len(proven) == 1 else None


@lru_cache(maxsize=8192)
def parse_date(text: str, order: DateOrder | None) -> date | None:
    """None for a blank or a placeholder. Raises ValueError with a message for the user."""
    day_text = _TIME_OF_DAY.sub("", text)
    if _NO_DATE.fullmatch(day_text) or is_blank(day_text):
        return None
    if serial := _SERIAL.fullmatch(day_text):
        return _SERIAL_ZERO + timedelta(days=int(serial[1]))
    try:
        year, month, day = _parts(day_text, order)
        if year < 100 and "000" not in day_text:
            year += 2000 if year <= _LAST_SHORT_YEAR else 1900
        parsed = date(year, month, day)
    except AmbiguousDateError:
        raise
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a date; write it as 2024-01-31") from None
    if parsed in _PLACEHOLDERS or (year not in _REAL_YEARS and (month, day) in _ENDS_OF_YEAR):
        return None
    return parsed


def _parts(text: str, order: DateOrder | None) -> tuple[int, int, int]:
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in parts.groups() if part)
        return year, month, day
    if parts := _YEAR_LAST.fullmatch(text):
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        if order is None and parts[2] != "." and first != second and max(first, second) <= 12:
            raise AmbiguousDateError(
                f"{text!r} could be day first or month first; say which, or write it as 2024-01-31"
            )
        month_first = order == "month_first" or (order is None and second > 12)
        return (year, first, second) if month_first else (year, second, first)
    (month_name,) = (
        word[:3] for word in re.findall("[a-z]{3,}", text.casefold()) if word[:3] in _MONTHS
    )
    before, after = re.findall(r"\d+", text)
    year_text, day_text = (before, after) if len(before) == 4 else (after, before)
    return int(year_text), _MONTHS.index(month_name) + 1, int(day_text)
