"""What the farm knows of an animal: her number, her electronic tag and whether she is there."""

import re
import unicodedata
from datetime import date
from typing import Literal

Status = Literal["milking", "dry", "youngstock", "sold", "dead", "left"]
PRESENT = ("milking", "dry", "youngstock")
GONE = ("sold", "dead", "left")

TAG_DIGITS = 15  # ISO 11784: a country or maker in 3 digits, and the animal in 12
MAX_TEXT = 200
MAX_LACTATION = 30

_SCIENTIFIC = re.compile(r"\d[.,]\d+e\+?\d+|\de\+\d+", re.IGNORECASE)
_FIFTEEN_DIGITS = re.compile(f"[0-9]{{{TAG_DIGITS}}}")
_ROUNDED_ENDING = "0" * 9  # a spreadsheet shows six digits at most before it writes E+14


def looks_like_tag(text: str) -> bool:
    """Whether this is, or once was, an electronic tag and not a printed one."""
    return bool(_SCIENTIFIC.fullmatch(text) or _FIFTEEN_DIGITS.fullmatch(_digits(text)))


def _digits(text: str) -> str:
    """Without separators. A point or comma joins only groups of three, never two fields."""
    whole = re.sub(r"[.,]00?$", "", text.strip())
    digits = re.sub(r"[\s_'-]|[.,](?=(\d{3})+\b)", "", whole)
    return digits.removeprefix("0") if len(digits) == TAG_DIGITS + 1 else digits


def parse_tag(text: str) -> str:
    """An electronic tag's 15 digits. Raises ValueError with a message for the user."""
    digits = _digits(text)
    if _SCIENTIFIC.fullmatch(text.strip()) or digits.endswith(_ROUNDED_ENDING):
        raise ValueError(
            f"tag {text!r} has been rounded by a spreadsheet; "
            "export the list again with the tag column as text"
        )
    if not _FIFTEEN_DIGITS.fullmatch(digits):
        raise ValueError(f"tag {text[:40]!r} is not the {TAG_DIGITS} digits of an electronic tag")
    return digits


def parse_cow_number(text: str) -> str:
    """The farm's own number, which is text. Raises ValueError with a message for the user."""
    number = text.strip()
    if not number:
        raise ValueError("the cow's number is empty")
    if _SCIENTIFIC.fullmatch(number):
        raise ValueError(f"number {number!r} has been rounded by a spreadsheet")
    if len(number) > MAX_TEXT or not number.isprintable():
        raise ValueError(f"a number is one line of at most {MAX_TEXT} characters")
    return number


def folded(text: str) -> str:
    """Text without case or accents, for searching."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def number_key(number: str) -> str:
    """The same for numbers that differ only by leading zeros, case or spacing: A 07 and a7."""
    return re.sub(r"(?<!\d)0+(?=\d)|\s", "", folded(number))


def check_dates(born_on: date | None, calved_on: date | None, today: date) -> None:
    """Raises ValueError with a message for the user. A day's grace allows for time zones."""
    for what, day in (("birth", born_on), ("calving", calved_on)):
        if day and (day - today).days > 1:
            raise ValueError(f"the {what} date, {day}, is in the future")
    if born_on and calved_on and calved_on < born_on:
        raise ValueError(f"the calving date, {calved_on}, is before her birth")
