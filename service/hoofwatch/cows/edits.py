"""Changes to cows, made so that they can be taken back, and the questions asked of them."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from hoofwatch.cows.flanks import gallery_changed, move_flank
from hoofwatch.cows.moving import move_passes
from hoofwatch.health.answers import fact_changed
from hoofwatch.health.edits import RowEdit, restore_rows
from hoofwatch.health.updates import cow_changed, restore_pairing
from hoofwatch.herd.lactations import earlier_calvings
from hoofwatch.runtime.service import Service
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.passes import rows_with_ids
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.health import Treatment
from hoofwatch.store.tables.passes import Pass

WHO_IS_WHO = ("name", "reassign", "merge", "split")


class Edit(RowEdit):
    """Also changes cows and galleries. `cows.moving.move_passes` notes the passes that it moves."""

    def change_cow(self, cow: Cow, **details: Any) -> None:
        if "calved_on" in details:
            former = earlier_calvings(cow.former_calvings, cow.calved_on, details["calved_on"])
            details["former_calvings"] = former
        self.change(cow, **details)
        cow_details_changed(self.service, self.session, cow, details)

    def move_flank(self, flank: Flank, cow_id: str | None) -> None:
        self.before["flanks"].setdefault(flank.id, flank.cow_id)
        move_flank(self.session, flank, cow_id)


def cow_details_changed(
    service: Service, session: Session, cow: Cow, fields: Iterable[str]
) -> None:
    """Her alerts carry her number and tag, and lapse when she leaves."""
    if "status" in fields and cow.gallery_revision:
        gallery_changed(session, cow)
    if {"status", "number", "tag", "left_on"} & set(fields):
        cow_changed(service, session, cow.id, service.clock())


def restore(service: Service, session: Session, before: dict[str, Any]) -> list[Cow]:
    """Put back what an `Edit` changed, and return the cows whose details that concerns."""
    restore_pairing(service, session, before.get("episodes", {}))
    cows = []
    for row in restore_rows(session, before):
        fact_changed(service, session, row)
        if isinstance(row, Cow):
            cow_details_changed(service, session, row, ["status"])
            cows.append(row)
    for flank in list(rows_with_ids(session, Flank, before["flanks"])):
        move_flank(session, flank, before["flanks"][flank.id])
    for pass_ in list(rows_with_ids(session, Pass, before["passes"])):
        was = before["passes"][pass_.id]
        move_passes(service, session, [pass_], was["cow_id"])
        pass_.vouched = was.get("vouched", pass_.vouched)
        if "method" in was:
            session.get_one(Sighting, pass_.id).method = was["method"]
    return cows


def concerns(*cow_ids: str | None) -> Any:
    """An SQL condition: the correction involves one of these cows."""
    ids = list(filter(None, cow_ids))
    return or_(Correction.from_cow_id.in_(ids), Correction.to_cow_id.in_(ids))


def page_of_corrections(
    session: Session, paging: Paging, period: Period, cow_id: str | None
) -> tuple[list[Correction], str | None]:
    """Newest first."""
    query = select(Correction).where(*period.covers(Correction.made_at))
    query = query.where(concerns(cow_id)) if cow_id else query
    return paging.fetch(session, query, Correction.id, descending=True)


def later_corrections(session: Session, correction: Correction) -> Sequence[Correction]:
    """Changes to who is who that still stand and concern either of its cows, newest first."""
    query = select(Correction).where(
        Correction.id > correction.id,
        Correction.undone_at.is_(None),
        Correction.kind.in_(WHO_IS_WHO),
        concerns(correction.from_cow_id, correction.to_cow_id),
    )
    return session.scalars(query.order_by(Correction.id.desc())).all()


def were_parted(session: Session, one: str, other: str) -> bool:
    """Whether a person has split these two, or undone their merge."""
    parting = or_(
        (Correction.kind == "merge") & Correction.undone_at.is_not(None),
        (Correction.kind == "split") & Correction.undone_at.is_(None),
    )
    query = select(Correction.id).where(concerns(one), concerns(other), parting)
    return session.scalar(query.limit(1)) is not None


def was_overruled(session: Session, cow_id: str, by: str) -> bool:
    """Whether a person has undone something that `by` did to this cow."""
    undone = select(Correction.id).where(Correction.undone_at.is_not(None), concerns(cow_id))
    return session.scalar(undone.filter_by(made_by=by).limit(1)) is not None


def trims_since(session: Session, correction: Correction) -> Sequence[Treatment]:
    """Those recorded for the cow that a merge or a move gave passes to, which may be another's."""
    if correction.kind not in ("merge", "reassign") or not correction.from_cow_id:
        return []
    since = func.coalesce(Treatment.recorded_at, Treatment.treated_at) > correction.made_at
    return session.scalars(
        select(Treatment).filter_by(cow_id=correction.to_cow_id).where(since)
    ).all()
