"""What one row of a herd list says about a cow."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta

from hoofwatch.cows.list_columns import YES
from hoofwatch.dates import DateOrder, parse_date
from hoofwatch.herd.animals import (
    GONE,
    MAX_LACTATION,
    MAX_TEXT,
    Status,
    check_dates,
    looks_like_tag,
    parse_cow_number,
    parse_tag,
)
from hoofwatch.herd.cow_table import EAR_TAG
from hoofwatch.herd.status_words import Meaning, meaning_of, meaning_of_event, strongest
from hoofwatch.spreadsheet import Row, is_blank, parse_number, plain

DATES = ("born_on", "calved_on", "dried_on", "left_on", "sold_on", "died_on", "event_on")
DETAILS = (
    "number",
    "tag",
    "name",
    "group",
    "status",
    "born_on",
    "left_on",
    "lactation",
    "calved_on",
)
SLIP = timedelta(days=180)  # dates further apart than this are not one date typed twice
TOO_YOUNG_TO_CALVE = timedelta(days=540)
LONGEST_DRY = timedelta(days=150)  # an older dry-off date is from an earlier lactation
MAX_DAYS_IN_MILK = 3000

_LEAVING: dict[str, Status] = {"died_on": "dead", "sold_on": "sold", "left_on": "left"}


@dataclass(frozen=True)
class Remark:
    """A fault in a row, or a note on how it was taken."""

    line: int
    message: str
    sheet: str = ""

    @property
    def place(self) -> str:
        return f"{self.sheet}, line {self.line}" if self.sheet else f"line {self.line}"


@dataclass(frozen=True)
class Animal:
    """None means that the list does not say."""

    line: int
    sheet: str
    number: str
    tag: str | None = None
    name: str | None = None
    group: str | None = None
    status: Status | None = None
    born_on: date | None = None
    left_on: date | None = None
    lactation: int | None = None
    calved_on: date | None = None
    event_on: date | None = None  # of the last event, in a list of events
    said_present: bool = False  # by a word such as Active, which does not say if she is in milk
    calving_is_rough: bool = False  # counted back from today, though the list may be older

    @property
    def gone(self) -> bool:
        return self.status in GONE

    def remark(self, message: str) -> Remark:
        return Remark(self.line, message, self.sheet)


@dataclass
class RowReader:
    today: date
    order: DateOrder | None
    chosen_words: Mapping[str, Meaning]  # by `plain` word
    words: Counter[str] = field(default_factory=Counter)  # the status words that it has met
    notes: list[Remark] = field(default_factory=list)

    def meaning(self, word: str) -> Meaning | None:
        return self.chosen_words.get(plain(word)) or meaning_of(word[:MAX_TEXT])

    def read(self, row: Row, section: str, group: str | None) -> Animal:
        """Raises ValueError with a message for the user."""
        said = self._said(row)
        dates = self._dates(row)
        event = (
            meaning_of_event(plain(row["event"]))
            if dates["event_on"] or not row["event_on"]
            else None
        )
        lactation = _count(row, "lactation", MAX_LACTATION)
        calved_on, is_rough = self._calving(row, dates, event, said, lactation)
        check_dates(dates["born_on"], calved_on, self.today)
        left = next((name for name in _LEAVING if dates[name]), "")
        left_on = dates[left] if left else dates["event_on"] if event else None
        if said in GONE and not left and self._leaves_later(row):
            said = "nothing"
        status = event or self._status(said, _LEAVING.get(left), section, row["group"])
        if status not in GONE and event != "milking":
            status = self._in_milk(status, dates, lactation, calved_on, event)
        return Animal(
            line=row.line,
            sheet=row.sheet,
            number=parse_cow_number(row["number"]),
            tag=_tag(row),
            name=_text(row, "name"),
            group=_text(row, "group") or group,
            status=status,
            born_on=dates["born_on"],
            left_on=left_on if status in GONE else None,
            lactation=lactation,
            calved_on=calved_on,
            event_on=dates["event_on"] if "event" in row.header.places else None,
            said_present=said == "present",
            calving_is_rough=is_rough,
        )

    def _said(self, row: Row) -> Meaning:
        """What her status columns say between them."""
        words = []
        for heading, cell in row.each("status"):
            if plain(cell) in YES and meaning_of(heading) and plain(cell) not in self.chosen_words:
                words.append(heading if YES[plain(cell)] else f"not {heading}")
            elif not is_blank(cell):
                words.append(cell)
                self.words[cell] += 1
        for word in words:
            if self.meaning(word) is None:
                raise ValueError(f"status {word[:40]!r} is not known; say what it means")
        return strongest(map(self.meaning, words))

    def _dates(self, row: Row) -> dict[str, date | None]:
        """Without those that are yet to come, which are plans. A birth cannot be one."""
        dates = {name: parse_date(row[name], self.order) if row[name] else None for name in DATES}
        for name in DATES[1:]:
            if (day := dates[name]) and day > self.today:
                dates[name] = None
                if name != "dried_on":
                    message = f"{row.each(name)[0][0]} is {day}, in the future, so it is not used"
                    self.notes.append(Remark(row.line, message, row.sheet))
        return dates

    def _leaves_later(self, row: Row) -> bool:
        return any(parse_date(row[name], self.order) for name in _LEAVING)

    def _calving(
        self,
        row: Row,
        dates: Mapping[str, date | None],
        event: Status | None,
        said: Meaning,
        lactation: int | None,
    ) -> tuple[date | None, bool]:
        """Her last calving, and whether that was counted back from today."""
        if event == "milking" and dates["event_on"]:
            return dates["event_on"], False
        if lactation == 0:  # some programs give a heifer's birth as her last calving
            return None, False
        if dates["calved_on"]:
            return dates["calved_on"], False
        # The count of days stops, or goes back to 0, when she is dried off or leaves.
        days = _count(row, "days_in_milk", MAX_DAYS_IN_MILK)
        if not days or (said in ("dry", "youngstock", *GONE) and "event" not in row.header.places):
            return None, False
        return (dates["event_on"] or self.today) - timedelta(days), not dates["event_on"]

    def _status(
        self, said: Meaning, left: Status | None, section: str, group: str
    ) -> Status | None:
        """From her status and leaving date, or else from her group or her part of the list."""
        came_back = said in ("milking", "present") and left == "left"
        if left and not came_back:
            said = strongest([said, left])
        if said in ("present", "nothing"):
            is_dry_group = self.meaning(group) == "dry"
            said = self.meaning(section) or ("dry" if is_dry_group else said)
        return None if said == "present" or said == "nothing" else said

    def _in_milk(
        self,
        status: Status | None,
        dates: Mapping[str, date | None],
        lactation: int | None,
        calved_on: date | None,
        event: Status | None,
    ) -> Status | None:
        """Her status, put right by her lactation and dates."""
        born_on, dried_on = dates["born_on"], dates["event_on"] if event else dates["dried_on"]
        if lactation == 0:
            return "youngstock"
        if status == "youngstock" and (lactation or calved_on):
            status = None if dried_on else "milking"  # many farms call a first calver a heifer
        if dried_on and calved_on and (event or status is None):
            return "dry" if dried_on >= calved_on else "milking"
        if status is None and dried_on and self.today - dried_on < LONGEST_DRY:
            return "dry"
        is_young = (
            born_on and self.today - born_on < TOO_YOUNG_TO_CALVE and not (lactation or calved_on)
        )
        return "youngstock" if status is None and is_young else status


def _tag(row: Row) -> str | None:
    heading, number = row.each("number")[0]
    if "tag" not in row.header.places and plain(heading) in map(plain, EAR_TAG):
        return parse_tag(number) if looks_like_tag(number) else None
    return None if is_blank(row["tag"].strip("0")) else parse_tag(row["tag"])


def _text(row: Row, field: str) -> str | None:
    if len(row[field]) > MAX_TEXT:
        raise ValueError(f"the {field} is longer than {MAX_TEXT} characters")
    return " ".join(row[field].split()) or None


def _count(row: Row, field: str, most: int) -> int | None:
    if is_blank(row[field]):
        return None
    with suppress(ValueError):
        number = parse_number(
            re.sub(r"^l\D*(?=\d)|(?<=\d)(st|nd|rd|th|\+)$|,(?=\d{3}$)", "", row[field].lower())
        )
        if number.is_integer() and 0 <= number <= most:
            return int(number)
    raise ValueError(
        f"{row.each(field)[0][0]} {row[field][:20]!r} is not a whole number from 0 to {most}"
    )
