"""Adding cows and changing their details."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from hoofwatch.cows.corrections import announce_identity, merge_cows, name_cow
from hoofwatch.cows.flanks import gallery_changed
from hoofwatch.health.refresh import refresh_cow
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
    """Returns the cow that she now is: naming her may show that she is one already known."""
    refuse_merged(cow)
    changes = checked_details(changes)
    number = changes.pop("number", cow.number)
    if number is None and cow.number:
        raise HerdConflictError("a number can be changed but not removed; undo the naming instead")
    if number and number != cow.number:
        cow = session.get_one(Cow, name_cow(service, session, cow, number, by).to_cow_id)
    holder = cow_with_tag(session, changes["tag"]) if changes.get("tag") else None
    if holder and holder is not cow and not (holder.number and cow.number):
        unnamed, cow = (cow, holder) if holder.number else (holder, cow)
        merge_cows(service, session, unnamed, cow, by)
    set_details(service, session, cow, changes)
    refuse_clash(session, cow)
    return cow


def set_details(service: Service, session: Session, cow: Cow, details: Mapping[str, Any]) -> None:
    """Write checked details, and do what follows from her being named, leaving or coming back."""
    was_present, was_named = cow.present, cow.number is not None
    for field, value in details.items():
        setattr(cow, field, value)
    if cow.number and not was_named:
        announce_identity(service, session, cow)
    if cow.present == was_present:
        return
    today = farm_day(service.clock(), service.settings.timezone)
    cow.left_on = None if cow.present else cow.left_on or today
    if cow.gallery_revision:
        gallery_changed(session, cow)
    if cow.present:
        refresh_cow(service, session, cow.id, quietly=True)
