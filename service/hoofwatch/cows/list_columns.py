"""The columns of a herd list, by the headings that herd programs give them."""

import re
from collections.abc import Sequence
from typing import Literal

from hoofwatch.herd.animals import looks_like_tag
from hoofwatch.herd.cow_table import EAR_TAG
from hoofwatch.herd.status_words import meaning_of
from hoofwatch.spreadsheet import is_blank, plain

ListField = Literal[
    "number", "tag", "name", "group", "status", "lactation", "calved_on", "days_in_milk",
    "dried_on", "born_on", "left_on", "sold_on", "died_on", "event", "event_on",
]  # fmt: skip

YES = {"y": True, "yes": True, "true": True, "x": True, "1": True}
YES |= {"n": False, "no": False, "false": False, "0": False}

_ELECTRONIC = (
    *("eid", "eid tag", "eid number", "eid no", "electronic id", "electronic tag", "rfid"),
    *("rfid tag", "rfid number", "rfid no", "iso", "iso tag", "iso number", "iso id"),
)
_ANY_TAG = (  # a collar's or a printed number, unless it has 15 digits
    *("transponder", "transponder id", "transponder number", "transponder no", "transponder nr"),
    *("responder", "responder id", "responder number", "chip", "chip number", *EAR_TAG),
)
_STATUS = (
    *("status", "cow status", "animal status", "herd status", "lactation status", "lact status"),
    *("milk status", "milking status", "production status", "reproduction status", "rpro"),
    *("reproductive status", "repro status", "repro", "breeding status", "fertility status"),
)
_MAY_BE_STATUS = ("state", "type", "animal type", "category", "class", "stage", "sex", "gender")
_YES_OR_NO = ("in milk", "milking", "lactating", "dry", "active", "in herd", "sold", "dead", "died")


def _dates(*words: str) -> tuple[str, ...]:
    forms = ("{} on", "{} date", "date {}", "date of {}", "last {} date", "last {}", "{}")
    return tuple(form.format(word) for form in forms for word in words)


COLUMNS = {
    "tag": (*_ELECTRONIC, *_ANY_TAG),
    "name": ("name", "cow name", "animal name", "short name", "barn name", "naam"),
    "group": (
        *("group", "pen", "group name", "group number", "group no", "pen number", "pen no"),
        *("current group", "management group", "mob", "string", "Gruppe", "groep"),
    ),
    "status": (*_STATUS, *_MAY_BE_STATUS, *_YES_OR_NO),
    "lactation": (
        *("lactation", "lact", "lactation number", "lactation no", "lact no", "lact nr", "lac"),
        *("lac no", "current lactation", "parity", "lactations", "calvings", "Laktation"),
    ),
    "calved_on": ("fdat", *_dates("calved", "calving", "fresh"), "Kalbedatum", "kalfdatum"),
    "days_in_milk": ("dim", "days in milk", "lactation days", "days in lactation", "days calved"),
    "dried_on": ("ddat", *_dates("dried", "dried off", "dry", "dry off")),
    "born_on": ("dob", "bdat", *_dates("born", "birth"), "Geburtsdatum", "geboortedatum"),
    "left_on": (
        *_dates("left", "exit", "leaving", "left herd", "removal", "disposal", "departure"),
        *("cull date", "date culled", "culling date", "off date", "date off", "Abgangsdatum"),
    ),
    "sold_on": _dates("sold", "sale"),
    "died_on": _dates("died", "death", "dead"),
    "event": ("event", "event type", "event name"),
    "event_on": ("event date", "date", "test date", "report date", "recording date"),
}

_SURE = {plain(heading) for heading in (*_ELECTRONIC, *_STATUS, "fdat", "dob", "bdat")}
_DATE_LIKE = re.compile(r"\d+\W+\w+\W+\d|\d{5}|^[a-z]{3,9}\W+\d", re.IGNORECASE)


def suits(field: str, heading: str, cells: Sequence[str]) -> bool:
    """A heading such as Tag, Type or Sold can mean several things, so its cells must show which."""
    name, filled = plain(heading), {cell for cell in cells if not is_blank(cell)}
    if name in _SURE:
        return True
    if field == "tag":
        return any(map(looks_like_tag, filled))
    if field == "status" and name in map(plain, _YES_OR_NO):
        return bool(filled) and all(plain(cell) in YES for cell in filled)
    if field == "status":
        return bool(filled) and all(map(meaning_of, filled))
    if field.endswith("_on") and "date" not in name:
        return not filled or any(map(_DATE_LIKE.search, filled))
    return True
