"""Looking cows up, and the rules that their details keep."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.herd.animals import PRESENT, parse_cow_number, parse_tag
from hoofwatch.store.rows import in_batches
from hoofwatch.store.tables.cows import Cow

IS_PRESENT = Cow.status.in_(PRESENT)
IS_UNNAMED = IS_PRESENT & Cow.number.is_(None)

OUTDATED = "Nothing was saved: since this page was loaded"


class HerdConflictError(InputError):
    """A change that the herd's present state forbids."""


def new_cow(session: Session, now: datetime, **details: Any) -> Cow:
    cow = Cow(created_at=now, **details)
    session.add(cow)
    session.flush()
    return cow


def cow_with_number(session: Session, number: str) -> Cow | None:
    """The cow that carries this number now."""
    return session.scalar(select(Cow).where(Cow.number == number, IS_PRESENT))


def cows_with_numbers(session: Session, numbers: Iterable[str]) -> list[Cow]:
    """Every cow, present or gone, that has had one of these numbers."""
    known = select(Cow).filter_by(merged_into=None)
    batches = (session.scalars(known.where(Cow.number.in_(each))) for each in in_batches(numbers))
    return [cow for batch in batches for cow in batch]


def carrier_on(cows: Iterable[Cow], day: date) -> Cow | None:
    """Of the cows that have had one number, the one that had it on this day.

    A farm hands a number on when its cow leaves, so she is the first to have left since.
    """

    def last_day(cow: Cow) -> date:
        return date.max if cow.present else cow.left_on or cow.created_at.date()

    there = [cow for cow in cows if (cow.born_on or day) <= day <= last_day(cow)]
    # On the day that one left, her successor is the likelier to be walking past.
    return min(there, key=lambda cow: (last_day(cow) == day, last_day(cow)), default=None)


def cow_with_tag(session: Session, tag: str) -> Cow | None:
    return session.scalar(select(Cow).where(Cow.tag == tag, IS_PRESENT))


def count_unnamed(session: Session) -> int:
    return session.execute(select(func.count()).where(IS_UNNAMED)).scalar_one()


def surviving(session: Session, cow_id: str) -> Cow | None:
    """The cow with this id, or the one that she has been merged into."""
    cow = session.get(Cow, cow_id)
    while cow and cow.merged_into:
        cow = session.get(Cow, cow.merged_into)
    return cow


def label(cow: Cow) -> str:
    """A cow as messages call her."""
    return (
        f"cow {cow.number}"
        if cow.number
        else f"unnamed cow {cow.tag}"
        if cow.tag
        else "an unnamed cow"
    )


def refuse_clash(session: Session, cow: Cow) -> None:
    """Raises if another cow in the herd has her number or her tag."""
    for column, value in ((Cow.number, cow.number), (Cow.tag, cow.tag)):
        if value and cow.present:
            others = select(Cow).where(column == value, IS_PRESENT, Cow.id != cow.id)
            if other := session.scalar(others):
                raise HerdConflictError(
                    f"{column.key} {value} belongs to {label(other)}, who is in the herd; "
                    "merge the two, or record that the other has left"
                )


def refuse_merged(*cows: Cow) -> None:
    for cow in cows:
        if cow.merged_into:
            raise HerdConflictError(f"{label(cow)} has been merged into another cow since")


def checked_details(details: Mapping[str, Any]) -> dict[str, Any]:
    """The same details, with any number and tag in their stored form."""
    checked = dict(details)
    try:
        for field, parse in (("number", parse_cow_number), ("tag", parse_tag)):
            if checked.get(field) is not None:
                checked[field] = parse(checked[field])
    except ValueError as error:
        raise InputError(str(error)) from None
    return checked


def present_id(session: Session, cow_id: str) -> str:
    """The id that she goes by after any merges."""
    cow = surviving(session, cow_id)
    return cow.id if cow else cow_id


def ids_of(session: Session, cow_id: str) -> list[str]:
    """Her id, and those of the cows that were merged into her."""
    return list(records_of(session, [cow_id]))


def records_of(session: Session, cow_ids: Iterable[str]) -> dict[str, str]:
    """For these cows and all that were merged into them, the id that each now goes by."""
    records = newest = {cow_id: cow_id for cow_id in cow_ids}
    while newest:
        merged = select(Cow.id, Cow.merged_into).where(Cow.merged_into.in_(newest))
        newest = {id: records[str(into)] for id, into in session.execute(merged)}
        records = records | newest
    return records
