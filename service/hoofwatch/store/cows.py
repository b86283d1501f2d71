"""Looking cows up, and the rules that their details keep."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.herd.animals import PRESENT, parse_cow_number, parse_tag
from hoofwatch.store.tables.cows import Cow

IS_PRESENT = Cow.status.in_(PRESENT)
IS_UNNAMED = IS_PRESENT & Cow.number.is_(None)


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
    return f"cow {cow.number}" if cow.number else f"unnamed cow {cow.tag or cow.id}"


def refuse_clash(session: Session, cow: Cow) -> None:
    """Raises if another cow in the herd has her number or her tag."""
    for column, value in ((Cow.number, cow.number), (Cow.tag, cow.tag)):
        if value and cow.present:
            others = select(Cow).where(column == value, IS_PRESENT, Cow.id != cow.id)
            if other := session.scalar(others):
                raise HerdConflictError(
                    f"{column.key} {value} belongs to another cow in the herd ({other.id}); "
                    "merge the two, or record that the other has left"
                )


def refuse_merged(*cows: Cow) -> None:
    for cow in cows:
        if cow.merged_into:
            raise HerdConflictError(f"cow {cow.id} has been merged into {cow.merged_into}")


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
    ids, newest = [], [cow_id]
    while newest:
        ids += newest
        newest = list(session.scalars(select(Cow.id).where(Cow.merged_into.in_(newest))))
    return ids
