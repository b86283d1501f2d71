"""Reads the animals in a herd list: one row for each cow, or one for each event in her life."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import takewhile

from hoofwatch.dates import DateOrder, date_order, parse_date
from hoofwatch.herd.animals import (
    GONE,
    MAX_TEXT,
    NUMBER_HEADINGS,
    Status,
    looks_like_tag,
    parse_cow_number,
    parse_tag,
)
from hoofwatch.spreadsheet import Row, Table, plain, read_table

_EAR_TAG = ("ear tag", "ear tag number", "tag number", "tag no", "tag id")  # printed or electronic
COLUMNS = {
    "number": (*NUMBER_HEADINGS, *_EAR_TAG, "tag"),
    "tag": (
        *("eid", "eid tag", "eid number", "electronic id", "electronic tag", "rfid", "rfid tag"),
        *("rfid number", "iso", "iso tag", "iso number", "transponder", "tag", *_EAR_TAG),
    ),
    "name": ("name", "cow name", "animal name"),
    "group": ("group", "pen", "group name", "group number", "group no"),
    "status": ("status", "cow status", "animal status", "lactation status", "rpro"),
    "born_on": ("born on", "born", "birth date", "date of birth", "dob", "bdat", "birth"),
    "left_on": ("left on", "date left", "exit date", "date sold", "sold date", "cull date"),
    "event": ("event", "event type"),
    "event_on": ("event date", "date"),
}
_WORDS: dict[Status, str] = {
    "milking": "milking milk inmilk lactating fresh calved active alive present inherd "
    "open ok okopen bred nobred inseminated preg pregnant heifer calf",
    "dry": "dry dried driedoff dryoff",
    "sold": "sold sale culled slaughtered",
    "dead": "dead died death deceased",
    "left": "left gone removed inactive archived slddie",
}
_STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}
_EVENTS = {
    word: status
    for word, status in _STATUSES.items()
    if status != "milking" or word in ("fresh", "calved")
}
_DATES = ("born_on", "left_on", "event_on")
_TOTAL = re.compile(r"totals?\b", re.IGNORECASE)


@dataclass(frozen=True)
class RowError:
    line: int
    message: str


@dataclass(frozen=True)
class Animal:
    """None means that the list does not say."""

    line: int
    number: str
    tag: str | None = None
    name: str | None = None
    group: str | None = None
    status: Status | None = None
    born_on: date | None = None
    left_on: date | None = None
    event_on: date | None = None  # of the last event, in a list of events

    @property
    def gone(self) -> bool:
        return self.status in GONE


@dataclass(frozen=True)
class HerdList:
    headings: dict[str, str]  # the columns that were used
    animals: list[Animal]
    errors: list[RowError]


def read_herd_list(data: bytes, name: str, order: DateOrder | None = None) -> HerdList:
    table = read_table(data, name, COLUMNS, required=["number"])
    headings = _headings_used(table)
    rows = [
        Row(row.line, {field: row[field] for field in headings})
        for row in _without_footer(table.rows)
    ]
    order = order or date_order(row[field] for row in rows for field in _DATES)
    errors: list[RowError] = []
    by_number = defaultdict(list)
    for row in rows:
        if animal := _read_row(row, order, errors):
            by_number[animal.number].append(animal)
    animals = []
    for namesakes in by_number.values():
        animals += _from_events(namesakes) if "event" in headings else _distinct(namesakes)
    animals.sort(key=lambda animal: animal.line)
    return HerdList(headings, animals, errors + list(_clashes(animals)))


def _headings_used(table: Table) -> dict[str, str]:
    headings = dict(table.headings)
    if "event" not in headings:
        headings.pop("event_on", None)
    if "tag" in headings:
        may_be_printed = [plain(heading) for heading in (*_EAR_TAG, headings["number"])]
        electronic = any(looks_like_tag(row["tag"]) for row in table.rows)
        if plain(headings["tag"]) in may_be_printed and not electronic:
            del headings["tag"]
    return headings


def _without_footer(rows: list[Row]) -> list[Row]:
    """Reports end in a total, a rule or a remark, which would otherwise be taken for a number."""

    def is_footer(row: Row) -> bool:
        number, alone = row["number"], sum(map(bool, row.cells.values())) <= 1
        is_remark = " " in number and " " not in rows[0]["number"]
        is_rule = not plain("".join(row.cells.values()))
        return bool(_TOTAL.match(number)) or is_rule or (alone and is_remark)

    return rows[: len(rows) - sum(1 for _ in takewhile(is_footer, reversed(rows)))]


def _read_row(row: Row, order: DateOrder | None, errors: list[RowError]) -> Animal | None:
    try:
        born_on, left_on, event_on = (parse_date(row[field], order) for field in _DATES)
        status = _EVENTS.get(plain(row["event"])) or _status(row["status"])
        if left_on and status is None:
            status = "left"
        return Animal(
            line=row.line,
            number=parse_cow_number(row["number"]),
            tag=parse_tag(row["tag"]) if row["tag"].strip("-0") else None,
            name=_text(row, "name"),
            group=_text(row, "group"),
            status=status,
            born_on=born_on,
            left_on=(left_on or event_on) if status in GONE else None,
            event_on=event_on,
        )
    except ValueError as error:
        errors.append(RowError(row.line, str(error)))
        return None


def _status(text: str) -> Status | None:
    if plain(text) and plain(text) not in _STATUSES:
        raise ValueError(f"status {text[:40]!r} is not milking, dry, sold, dead or left")
    return _STATUSES.get(plain(text))


def _text(row: Row, field: str) -> str | None:
    if len(row[field]) > MAX_TEXT:
        raise ValueError(f"the {field} is longer than {MAX_TEXT} characters")
    return " ".join(row[field].split()) or None


def _distinct(namesakes: Sequence[Animal]) -> list[Animal]:
    """A row that only repeats another is harmless."""
    return list({replace(animal, line=0): animal for animal in reversed(namesakes)}.values())


def _from_events(events: Sequence[Animal]) -> list[Animal]:
    """Birth dates part the animals that carried one number; without them, leaving the herd does."""
    lives: list[Animal] = []
    for event in sorted(events, key=lambda event: event.event_on or date.min):
        hers = (at for at in reversed(range(len(lives))) if _continues(lives[at], event))
        if (at := next(hers, None)) is None:
            lives.append(event)
        else:
            news = {field: value for field, value in vars(event).items() if value is not None}
            if lives[at].gone and not event.gone:  # a record entered after she left
                news.pop("status", None)
            lives[at] = replace(lives[at], **news)
    # A number has one holder at a time, so the earlier ones have left even if no event says so.
    lives.sort(key=lambda life: life.event_on or date.min)
    earlier = [life if life.gone else replace(life, status="left") for life in lives[:-1]]
    return [*earlier, lives[-1]]


def _continues(life: Animal, event: Animal) -> bool:
    if life.born_on and event.born_on:
        return life.born_on == event.born_on
    return not life.gone or event.gone or life.event_on == event.event_on


def _clashes(animals: Sequence[Animal]) -> Iterator[RowError]:
    first_lines: dict[tuple[str, str], int] = {}
    for animal in animals:
        for field, value in (("number", animal.number), ("tag", animal.tag)):
            if value and not animal.gone:
                first = first_lines.setdefault((field, value), animal.line)
                if first != animal.line:
                    yield RowError(animal.line, f"{field} {value} is also on line {first}")
                    break
