"""Changes to who is who, made so that they can be taken back."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from hoofwatch.cows.flanks import gallery_changed, move_flank
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.passes import rows_with_ids
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass

FORMAT = 1  # of `Correction.before`


class Edit:
    """Moves passes and flanks and changes cows, keeping in `before` what each was at first."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.before: dict[str, Any] = {"format": FORMAT, "cows": {}, "passes": {}, "flanks": {}}
        self.passes: list[Pass] = []

    def change_cow(self, cow: Cow, **details: Any) -> None:
        was = {field: to_jsonable_python(getattr(cow, field)) for field in details}
        self.before["cows"][cow.id] = was | self.before["cows"].get(cow.id, {})
        _set_details(self.session, cow, details)

    def move_pass(self, pass_: Pass, cow_id: str | None, *, vouched: bool = False) -> None:
        """`vouched` means that a person chose this very pass, so no tag may overrule it."""
        was: dict[str, Any] = {"cow_id": pass_.cow_id}
        if vouched:
            was["vouched"], pass_.vouched = pass_.vouched, cow_id is not None
            if sighting := self.session.get(Sighting, pass_.id):
                was["method"], sighting.method = sighting.method, "farmer"
        self.before["passes"][pass_.id] = was
        self.passes.append(pass_)
        pass_.cow_id = cow_id

    def move_flank(self, flank: Flank, cow_id: str | None) -> None:
        self.before["flanks"].setdefault(flank.id, flank.cow_id)
        move_flank(self.session, flank, cow_id)


def restore(session: Session, before: dict[str, Any]) -> list[Pass]:
    """Put back what an `Edit` changed, and return the passes concerned."""
    for cow_id, details in before["cows"].items():
        born = {"born_on": date.fromisoformat(details["born_on"])} if details.get("born_on") else {}
        _set_details(session, session.get_one(Cow, cow_id), details | born)
    for flank in list(rows_with_ids(session, Flank, before["flanks"])):
        move_flank(session, flank, before["flanks"][flank.id])
    passes = list(rows_with_ids(session, Pass, before["passes"]))
    for pass_ in passes:
        was = before["passes"][pass_.id]
        pass_.cow_id, pass_.vouched = was["cow_id"], was.get("vouched", pass_.vouched)
        if "method" in was:
            session.get_one(Sighting, pass_.id).method = was["method"]
    return passes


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
    """Those that still stand and concern either of its cows, newest first."""
    query = select(Correction).where(
        Correction.id > correction.id,
        Correction.undone_at.is_(None),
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


def _set_details(session: Session, cow: Cow, details: dict[str, Any]) -> None:
    for field, value in details.items():
        setattr(cow, field, value)
    if "status" in details:
        gallery_changed(session, cow)
