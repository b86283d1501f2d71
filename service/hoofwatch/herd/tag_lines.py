"""Finds the animal's tag in a line that a reader prints.

The code is that of ISO 11784: a country or maker in 10 bits, and the animal in 38. Readers put a
count, a date or a weight beside it, so a tag must fill whole fields, and fields are never joined to
make up its length. A line that could hold two different tags gives none.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from iso3166 import countries_by_alpha3, countries_by_numeric

LONGEST_LINE = 200

_ANIMAL_BITS, _COUNTRY_BITS = 38, 10
_MAKERS = range(900, 1000)
_UNITED_STATES = 840

_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?T?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
_TIME = r"\d\d?(?::\d\d){1,2}(?:\.\d{1,3})?"
_DATE_OR_TIME = re.compile(rf"(?<!\d)(?:{_DATE}|{_TIME})(?!\d{{3}})")
_INDUSTRIAL = re.compile(r"\W*[A-Z]?R[\W_]?[\d\W_]{15,}")
_LONG_NUMBER = re.compile(r"(\d[A-F .]?){7}|[^ -~\t]")  # or the noise of a wrong baud rate


def _fields(pattern: str) -> re.Pattern[str]:
    """Whole fields, after a leading letter or a label. A is for an animal, and R is not."""
    return re.compile(rf"(?<![0-9A-Z])(?:[A-Z]?A|[A-QS-Z]|EID|RFID|TAG|ID)??{pattern}(?![0-9A-Z])")


# Flags may come before the 15 digits: six, or seven in ISO 24631-6, which may end in YYMMDDhhmmss.
_RUN_TOGETHER = _fields(r"(?:0|\d{6}|(?<=A)\d{7}|1\d{6})?(\d{3})(\d{12})")
_WITH_TIME = _fields(r"1\d{6}(\d{3})(\d{12})\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d[0-5]\d")
_SPACED = _fields(r"0?(\d{3})(?: +|[_.:/-])(\d{12})")
_IN_GROUPS = _fields(r"(?<!\d )(\d{3})((?: \d{3}){4}|(?: \d{4}){3}| 0\d{5} \d{6})(?! \d)")
_IN_COLUMNS = _fields(r"0?(\d{3})\"?[,;|\t] ?\"?(\d{12})")
_LETTERED = _fields(r"([A-Z]{3})[ _.,-]?(\d{12})")
_HEXADECIMAL = _fields(r"(800[01][0-9A-F]{12}|(?=\d*[A-F])[89A-F][0-9A-F]{15})")
_HEXADECIMAL_PAIR = _fields(  # with a letter in it or a dot between: else it may be two numbers
    r"(?=\d*[ _]?\d*[A-F]|\d{3}\.|(?<=A )\d{3} )([0-3][0-9A-F]{2})[ _.]?([0-3][0-9A-F]{9})"
)
# Without its zeros a tag is like any two numbers, so it must be marked as an animal or stand alone.
_WITHOUT_ZEROS = (
    _fields(r"[A-Z]?A (?:\d{5} \d )?(\d{3})[ _]([1-9]\d{0,10})(?! \d{1,11}\b)"),
    re.compile(rf"^[^0-9A-Z]*(9\d\d|{_UNITED_STATES})[ _]([1-9]\d{{6,10}})[^0-9A-Z]*$"),
)


@dataclass(frozen=True)
class Line:
    text: str
    tag: str | None  # its 15 digits
    understood: bool  # it holds an animal's tag, or is marked as holding an industrial one


def read_line(raw: bytes, *, ended: bool = True) -> Line:
    """A line that has not `ended` may be cut short, so its tag must have all its digits."""
    text = raw.decode("ascii", "replace")
    fields = _DATE_OR_TIME.sub("~", text.upper())
    industrial = bool(_INDUSTRIAL.fullmatch(fields))
    tags = {
        f"{country:03}{animal:012}"
        for country, animal in _codes(fields, ended=ended)
        if 0 < country < 1000 and 0 < animal < 2**_ANIMAL_BITS
    }
    is_sure = len(tags) == 1 and not industrial and len(raw) < LONGEST_LINE
    shown = re.sub(r"[\x00-\x1f\x7f]", " ", text).strip()
    return Line(shown, tags.pop() if is_sure else None, is_sure or industrial)


def may_hold_a_tag(text: str) -> bool:
    """False for a reader's chatter, such as OK, NO TAG or the time of day."""
    return bool(_LONG_NUMBER.search(_DATE_OR_TIME.sub("", text.upper())))


def _codes(fields: str, *, ended: bool) -> Iterator[tuple[int, int]]:
    """Every way to read a country and an animal in the line."""
    for form in (_RUN_TOGETHER, _WITH_TIME, _SPACED, _IN_GROUPS):
        for country, animal in form.findall(fields):
            yield int(country), int(animal.replace(" ", ""))
    for letters, animal in _LETTERED.findall(fields):
        if letters in countries_by_alpha3:
            yield int(countries_by_alpha3[letters].numeric), int(animal)
    for digits in _HEXADECIMAL.findall(fields):  # the top bit, which is set, means an animal
        upper, animal = divmod(int(digits, 16), 2**_ANIMAL_BITS)
        if digits.startswith("800") or _is_issued(upper % 2**_COUNTRY_BITS):
            yield upper % 2**_COUNTRY_BITS, animal
    # Other numbers can take these forms by chance, so the country must be a real one.
    for form in (_IN_COLUMNS, _HEXADECIMAL_PAIR, *(_WITHOUT_ZEROS if ended else ())):
        base = 16 if form is _HEXADECIMAL_PAIR else 10
        for country, animal in form.findall(fields):
            if _is_issued(int(country, base)):
                yield int(country, base), int(animal, base)


def _is_issued(country: int) -> bool:
    return country in _MAKERS or f"{country:03}" in countries_by_numeric
