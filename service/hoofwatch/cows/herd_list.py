"""Reads the animals in a herd list: one row for each cow, or one for each event in her life."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from hoofwatch.cows.list_columns import COLUMNS, suits
from hoofwatch.cows.list_rows import DATES, DETAILS, SLIP, Animal, Remark, RowReader
from hoofwatch.dates import DateOrder, date_order
from hoofwatch.herd.animals import MAX_TEXT
from hoofwatch.herd.cow_table import GROUP_HEADING, CowTable, read_cow_table
from hoofwatch.herd.status_words import Meaning
from hoofwatch.spreadsheet import Row, plain
from hoofwatch.spreadsheet.headings import Chosen

_NAMES_NO_GROUP = re.compile(r"(sheet|tabelle|blad|feuil|table|page|part|data|export|herd|list)\d*")


@dataclass(frozen=True)
class HerdList:
    table: CowTable
    animals: list[Animal]
    errors: list[Remark]
    notes: list[Remark]
    words: list[tuple[str, Meaning | None, int]]  # each status word, its meaning and its count


def read_herd_list(
    data: bytes,
    name: str,
    today: date,
    order: DateOrder | None = None,
    columns: Chosen | None = None,
    words: Mapping[str, Meaning] | None = None,
) -> HerdList:
    """`columns` and `words` are what the user has said that headings and status words mean."""
    table = read_cow_table(data, name, COLUMNS, chosen=columns, several=["status"], suits=suits)
    for header in table.headers:
        if not header.places.keys() & {"event", "days_in_milk"}:
            header.places.pop("event_on", None)
    order = order or date_order(row[field] for row in table.rows for field in DATES)
    reader = RowReader(today, order, {plain(word): means for word, means in (words or {}).items()})
    errors, by_number = [], defaultdict(list)
    for row, section, group in _rows_to_read(table, reader):
        try:
            animal = reader.read(row, section, group)
            by_number[animal.number].append(animal)
        except ValueError as error:
            errors.append(Remark(row.line, str(error), row.sheet))
    gather = _from_events if "event" in table.headings else _distinct
    animals = [animal for namesakes in by_number.values() for animal in gather(namesakes)]
    animals.sort(key=lambda animal: (animal.sheet, animal.line))
    met = [(word, reader.meaning(word), count) for word, count in reader.words.most_common()]
    return HerdList(table, animals, [*errors, *_clashes(animals)], reader.notes, met)


def _rows_to_read(table: CowTable, reader: RowReader) -> Iterator[tuple[Row, str, str | None]]:
    """Each row, its section, and the group that the section names.

    A workbook may have a sheet for each group, or further sheets about the same cows, such as their
    yields. Those have other headings, and are left out.
    """
    sheets: dict[str, list[tuple[Row, str]]] = defaultdict(list)
    for row, section in zip(table.rows, table.sections, strict=True):
        sheets[row.sheet].append((row, section))
    numbers = {sheet: {row["number"] for row, _ in rows} for sheet, rows in sheets.items()}
    are_groups = len(sheets) > 1 and len(set().union(*numbers.values())) == sum(
        map(len, numbers.values())
    )
    seen: set[str] = set()
    for sheet, rows in sheets.items():
        first = rows[0][0]
        is_same_cows = 2 * len(numbers[sheet] & seen) > len(numbers[sheet])
        if is_same_cows and first.header is not table.headers[0] and not reader.meaning(sheet):
            message = "this sheet is not read, as its cows are on an earlier one"
            reader.notes.append(Remark(first.line, message, sheet))
            continue
        seen |= numbers[sheet]
        is_group = are_groups and not (reader.meaning(sheet) or _NAMES_NO_GROUP.match(plain(sheet)))
        for row, section in rows:
            named = GROUP_HEADING.fullmatch(section)
            if named:
                yield row, named[1], named[1][:MAX_TEXT]
            else:
                yield row, section, sheet if is_group else None


def _distinct(namesakes: Sequence[Animal]) -> list[Animal]:
    """A row that only repeats another is harmless, as is one on another sheet that adds to it."""
    if len(namesakes) == 1:
        return list(namesakes)
    first, *others = {replace(one, line=0): one for one in reversed(namesakes)}.values()
    kept = [first]
    for other in others:
        told = {name: value for name, value in _told(other).items() if name in DETAILS}
        agrees = all(getattr(first, name) in (None, value) for name, value in told.items())
        if agrees and other.sheet != first.sheet and other.gone == first.gone:
            kept[0] = first = replace(first, **told)
        else:
            kept.append(other)
    return kept


def _told(animal: Animal) -> dict[str, Any]:
    return {name: value for name, value in vars(animal).items() if value is not None}


def _from_events(events: Sequence[Animal]) -> list[Animal]:
    """Birth dates part the animals that carried one number; without them, leaving the herd does."""
    lives: list[Animal] = []
    for event in sorted(events, key=lambda event: event.event_on or date.min):
        hers = (at for at in reversed(range(len(lives))) if _continues(lives[at], event))
        if (at := next(hers, None)) is None:
            lives.append(event)
        else:
            news, life = _told(event), lives[at]
            if life.calved_on and event.calved_on and event.calved_on > life.calved_on + SLIP:
                news.setdefault("status", "milking")  # she has calved again
                news.setdefault("lactation", life.lactation and life.lactation + 1)
            if life.gone and not event.gone:  # a record entered after she left
                news.pop("status", None)
            lives[at] = replace(life, **news)
    # A number has one holder at a time, so the earlier ones have left even if no event says so.
    lives.sort(key=lambda life: life.event_on or date.min)
    earlier = [life if life.gone else replace(life, status="left") for life in lives[:-1]]
    return [*earlier, lives[-1]]


def _continues(life: Animal, event: Animal) -> bool:
    if life.born_on and event.born_on:
        return life.born_on == event.born_on
    return not life.gone or event.gone or life.event_on == event.event_on


def _clashes(animals: Sequence[Animal]) -> Iterator[Remark]:
    firsts: dict[tuple[str, str], Animal] = {}
    for animal in animals:
        for field, value in (("number", animal.number), ("tag", animal.tag)):
            if value and not animal.gone:
                first = firsts.setdefault((field, value), animal)
                if first is not animal:
                    yield animal.remark(f"{field} {value} is also on {first.remark('').place}")
                    break
