"""Adds a list of past trims to the record, leaving out those that it already has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from hoofwatch.calibration.score_sheet import refuse
from hoofwatch.dates import DateOrder
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.queries import episodes_of
from hoofwatch.health.trims import Visit, columns_of
from hoofwatch.health.updates import PAUSE_S, catch_up, cow_changed
from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.rules import RECHECK_AFTER_TRIM
from hoofwatch.programme.trim_sheet import SheetTrim, read_trim_sheet
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import carrier_on, cows_with_numbers, records_of
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.health import Treatment

ROWS_A_TURN = 2000
MOST_NAMED = 50

_Key = tuple[str, date, str | None, str]  # a cow's id, a day, a foot and a finding


@dataclass(frozen=True)
class ImportedTrims:
    added: int
    """Findings: one for each foot and lesion."""
    unchanged: int
    """Findings that were on record already."""
    other_events: int
    """Rows of an events list that are not about feet."""
    unknown_cows: int
    """Rows that were left out, as no cow on record had that number on that day."""
    unknown_numbers: list[str]
    """The first 50 of those numbers."""
    unknown_lesions: list[str]
    """The first 50 that were stored as `other`, with their words as the note."""
    correction_id: int | None
    """Undoing this takes the whole import back."""


def import_trims(
    service: Service, data: bytes, name: str, order: DateOrder | None, by: str
) -> ImportedTrims:
    """In short turns. If it is cut short, sending the list again adds the rest."""
    sheet = read_trim_sheet(data, name, order)
    today = farm_day(service.clock(), service.settings.timezone)
    late = (trim for trim in sheet.trims if trim.day > today)
    refuse(name, [f"line {trim.line}: {trim.day} is in the future" for trim in late])
    with service.database.read() as session:
        placed, strays = _with_cows(session, sheet.trims)
        rows = sorted(_rows(service, session, placed), key=_gravest_first)
    added, correction_id = 0, None
    for start in range(0, len(rows), ROWS_A_TURN):
        service.stopping.wait(PAUSE_S if start else 0)
        with service.database.write() as session:
            if new := _not_on_record(service, session, rows[start : start + ROWS_A_TURN]):
                edit = RowEdit(service, session, by)
                correction_id = correction_id or edit.record("import_trims", None, None, name).id
                _store(service, session, new, correction_id)
                added += len(new)
    catch_up(service)
    return ImportedTrims(
        added=added,
        unchanged=len(rows) - added,
        other_events=sheet.other_events,
        unknown_cows=len(strays),
        unknown_numbers=list(dict.fromkeys(strays))[:MOST_NAMED],
        unknown_lesions=sorted(sheet.unknown_lesions)[:MOST_NAMED],
        correction_id=correction_id,
    )


def _with_cows(
    session: Session, trims: Sequence[SheetTrim]
) -> tuple[list[tuple[str, SheetTrim]], list[str]]:
    """Each trim with the id of its cow, and the numbers of the trims that have none."""
    numbered = defaultdict(list)
    for cow in cows_with_numbers(session, {trim.number for trim in trims}):
        numbered[cow.number].append(cow)
    placed, strays = [], []
    for trim in trims:
        born = trim.born_on
        same_age = (cow for cow in numbered[trim.number] if born in (None, cow.born_on or born))
        if carrier := carrier_on(same_age, trim.day):
            placed.append((carrier.id, trim))
        else:
            strays.append(trim.number)
    return placed, strays


def _rows(
    service: Service, session: Session, placed: Sequence[tuple[str, SheetTrim]]
) -> Iterator[dict[str, Any]]:
    now = service.clock()
    for cow_id, trim in placed:
        at = min(datetime.combine(trim.day, time(12), service.settings.timezone), now)
        is_history = now - at > RECHECK_AFTER_TRIM
        visit = Visit(at, trim.feet, trim.purpose, trim.pain_relief, trim.trimmer, trim.note)
        for row in columns_of(service, visit, [] if is_history else episodes_of(session, cow_id)):
            if at + timedelta(days=row["recheck_days"] or 0) < now:
                row["recheck_days"] = None  # the list does not say whether it was done
            yield row | {"id": new_id(), "cow_id": cow_id, "is_history": is_history}


def _gravest_first(row: dict[str, Any]) -> tuple[datetime, bool]:
    """By time, so that each turn has few days to check, and within a day, lesions first."""
    return row["treated_at"], row["finding"] == "nothing_found"


def _not_on_record(
    service: Service, session: Session, rows: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """A row that says only that she was trimmed adds nothing to any visit on that day."""
    zone, day = service.settings.timezone, timedelta(days=1)
    records = records_of(session, {row["cow_id"] for row in rows})
    stored = select(Treatment.cow_id, Treatment.treated_at, Treatment.foot, Treatment.finding)
    then = Treatment.treated_at.between(rows[0]["treated_at"] - day, rows[-1]["treated_at"] + day)
    known: set[_Key] = set()

    def is_new(cow_id: str, at: datetime, foot: str | None, finding: str) -> bool:
        visit, count = (records.get(cow_id, cow_id), farm_day(at, zone)), len(known)
        known.add((*visit, foot, finding))
        was_new = len(known) > count
        known.add((*visit, None, "nothing_found"))
        return was_new

    for old in session.execute(stored.where(then)):
        is_new(*old)
    return [row for row in rows if is_new(*(row[name] for name in stored.selected_columns.keys()))]  # noqa: SIM118


def _store(service: Service, session: Session, rows: list[dict[str, Any]], by: int) -> None:
    session.connection().execute(insert(Treatment), [row | {"correction_id": by} for row in rows])
    for row in rows:
        if not row["is_history"]:
            cow_changed(service, session, row["cow_id"], row["treated_at"])
