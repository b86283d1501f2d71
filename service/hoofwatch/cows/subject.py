"""Finds the cow that a recording's `cow_number` means, among any others that it shows."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.cows.corrections import give_passes, has_only, merge
from hoofwatch.cows.edits import Edit
from hoofwatch.cows.flanks import gallery_of
from hoofwatch.cows.herd import add_cow
from hoofwatch.herd.calendar import farm_day
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import carrier_on, checked_details, cows_with_numbers
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass

CLEAR_LEAD = 1.5  # in prominence; lowering it names more recordings, and more bystanders


def cow_numbered(service: Service, session: Session, number: str, at: datetime) -> Cow | None:
    """The cow that had this number at the time. One that the herd never had is added.

    None if it was before the present holder was born, and nobody is known to have had it then.
    """
    cows = cows_with_numbers(session, [checked_details({"number": number})["number"]])
    cow = carrier_on(cows, farm_day(at, service.settings.timezone))
    return cow if cow or any(each.present for each in cows) else add_cow(service, session, number)


def name_subject(
    service: Service, session: Session, recording_id: str, number: str | None, by: str
) -> bool:
    """Give its subject's stored passes to this cow, or to nobody. False if none stands out."""
    query = select(Pass).filter_by(recording_id=recording_id).order_by(Pass.observed_at, Pass.id)
    passes = session.scalars(query).all()
    by_cow: dict[str, list[Pass]] = defaultdict(list)
    for pass_ in passes:
        by_cow[pass_.cow_id or pass_.id].append(pass_)
    if not passes:
        return False
    cow = cow_numbered(service, session, number, passes[0].observed_at) if number else None
    named = [its for its in by_cow.values() if any(pass_.vouched for pass_ in its)]
    if cow and cow.id in by_cow:
        subject: list[Pass] | None = by_cow[cow.id]
    else:
        subject = _stands_out(session, named or (list(by_cow.values()) if cow else []), cow)
    if subject is None:
        return number is None
    edit, former = Edit(service, session, by), _cow_of(session, subject)
    # Her other passes follow only if she is the one cow in view, so a wrong pick costs no history.
    is_same_cow = former and (
        has_only(session, former, subject)
        or (len(by_cow) == 1 and not (former.number or former.tag))
    )
    give_passes(edit, subject, former, cow)
    if former and cow and is_same_cow:
        merge(edit, former, cow)
    elif former is not cow:
        edit.record("reassign", former.id if former else None, cow.id if cow else None)
    return True


def _stands_out(session: Session, rivals: list[list[Pass]], cow: Cow | None) -> list[Pass] | None:
    """The clearly most prominent cow, or else the only one that is not already known."""
    if len(rivals) > 1 and not rivals[0][0].vouched:
        rivals = [its for its in rivals if not _is_another(session, its, cow)]
    ranked = sorted(rivals, key=_prominence, reverse=True)
    if len(ranked) < 2 or _prominence(ranked[0]) > CLEAR_LEAD * _prominence(ranked[1]):
        return next(iter(ranked), None)
    newcomers = [its for its in rivals if not _is_known(session, its)]
    return newcomers[0] if len(newcomers) == 1 else None


def _is_another(session: Session, passes: Sequence[Pass], cow: Cow | None) -> bool:
    """Her coat is a numbered cow's, or a known cow's when `cow` has a coat of her own."""
    other = _cow_of(session, passes)
    has_coat = cow and gallery_of(session, cow.id, passes[0].direction)
    return bool(other and (other.number or (has_coat and _is_known(session, passes))))


def _is_known(session: Session, passes: Sequence[Pass]) -> bool:
    cow = _cow_of(session, passes)
    return cow is not None and not has_only(session, cow, passes)


def _cow_of(session: Session, passes: Sequence[Pass]) -> Cow | None:
    return session.get(Cow, passes[0].cow_id) if passes[0].cow_id else None


def _prominence(passes: Sequence[Pass]) -> float:
    """Seconds in view, times her length as a share of the picture."""
    return sum((each.end_s - each.start_s) * (each.viewpoint or [0.0])[0] for each in passes)
