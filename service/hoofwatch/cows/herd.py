"""Adding cows and changing their details."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from hoofwatch.cows.corrections import announce_identity, give_number, merge
from hoofwatch.cows.edits import Edit
from hoofwatch.herd.animals import PRESENT
from hoofwatch.herd.calendar import farm_day
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import (
    HerdConflictError,
    checked_details,
    cow_with_tag,
    new_cow,
    refuse_clash,
    refuse_merged,
)
from hoofwatch.store.tables.cows import Cow


def add_cow(service: Service, session: Session, number: str | None, **details: Any) -> Cow:
    """If the tag reader already knows her as an unnamed cow, that cow gets the number."""
    details = checked_details({"number": number, **details})
    known = cow_with_tag(session, details["tag"]) if details.get("tag") else None
    if known and number and known.number is None:
        cow = known
        set_details(service, session, cow, {k: v for k, v in details.items() if v is not None})
    else:
        cow = new_cow(session, service.clock(), **details)
    refuse_clash(session, cow)
    return cow


def update_cow(
    service: Service, session: Session, cow: Cow, changes: Mapping[str, Any], by: str
) -> Cow:
    """Returns the cow that she now is: a number or tag may show that she is one already known.

    Only what differs from her own record is applied, so her blanks never erase that cow's details.
    """
    refuse_merged(cow)
    changes = {k: v for k, v in checked_details(changes).items() if v != getattr(cow, k)}
    edit = Edit(service, session, by)
    if "number" in changes:
        if (number := changes.pop("number")) is None:
            raise HerdConflictError(
                "a number can be changed but not removed; undo the naming instead"
            )
        cow = session.get_one(Cow, give_number(edit, cow, number).to_cow_id)
    holder = cow_with_tag(session, changes["tag"]) if changes.get("tag") else None
    if holder and holder is not cow and not (holder.number and cow.number):
        unnamed, cow = (cow, holder) if holder.number else (holder, cow)
        merge(edit := Edit(service, session, by), unnamed, cow)
    if changes:
        set_details(service, session, cow, changes, edit)
        said = (f"{field.replace('_', ' ')}: {value or 'none'}" for field, value in changes.items())
        edit.record("details", cow.id, cow.id, ", ".join(said))
    refuse_clash(session, cow)
    return cow


def set_details(
    service: Service,
    session: Session,
    cow: Cow,
    details: Mapping[str, Any],
    edit: Edit | None = None,
) -> None:
    """Write checked details, and what follows from her being named, leaving or coming back."""
    details, was_named, now = dict(details), cow.number is not None, service.clock()
    if details.get("status", cow.status) != cow.status:
        left_on = details.get("left_on", cow.left_on) or farm_day(now, service.settings.timezone)
        details |= {
            "status_since": now,
            "left_on": None if details["status"] in PRESENT else left_on,
        }
    (edit or Edit(service, session, "")).change_cow(cow, **details)
    if cow.number and not was_named:
        announce_identity(service, session, cow)
