"""Corrections to who is who, and the list of all changes that can be undone."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import Field
from sqlalchemy.orm import Session

from hoofwatch.api.auth import Treater
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.fields import Body, Name, PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.cows import corrections, undoing
from hoofwatch.cows.edits import page_of_corrections
from hoofwatch.health.edits import Kind
from hoofwatch.health.updates import catch_up
from hoofwatch.herd.calendar import farm_day
from hoofwatch.store.cows import (
    OUTDATED,
    HerdConflictError,
    carrier_on,
    cow_with_number,
    cows_with_numbers,
    label,
)
from hoofwatch.store.rows import find
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass

MAX_SPLIT = 10_000

router = APIRouter(tags=["corrections"])


class OfCow(Body):
    was_number: Name | None = None
    """Her number as you last saw it; null if she had none. If it has changed, you get 409."""


class OfPass(Body):
    was_cow_id: Name | None = None
    """Its cow as you last saw it; null if it had none. If that has changed, you get 409."""


class Naming(OfCow):
    number: Name


class Merge(OfCow):
    into: Name
    """The id of the cow that remains."""


class Reassignment(OfPass):
    cow_id: Name | None
    """Null if it is no cow that you know."""


class ReassignmentByNumber(OfPass):
    number: Name
    """Of the cow that had it when the pass was filmed."""


class Undoing(Body):
    trims: undoing.Trims | None = None
    """Whether trims recorded since a merge or a move `stay`, or `move` back with the passes.

    Left out, each goes with the case that it treated, and you get 409 if that is unclear.
    """


class Split(Body):
    pass_ids: Annotated[list[Name], Field(min_length=1, max_length=MAX_SPLIT)]
    """The passes that are not hers."""
    number: Name | None = None
    """Whose they are. Left out, they become a new unnamed cow's."""


class CorrectionReply(Reply):
    id: int
    kind: Kind
    made_at: datetime
    made_by: str
    """A key's name, or what showed it: `tags`, `coats`, `photo`, `recording` or `cameras`."""
    from_cow_id: str | None
    to_cow_id: str | None
    pass_count: int
    detail: str | None
    """In words: what a trim found, or which details were changed."""
    undone_at: datetime | None
    undone_by: str | None


@router.post("/cows/{cow_id}/name")
def name_cow(service: ServiceDep, key: Treater, cow_id: str, body: Naming) -> CorrectionReply:
    """An unnamed cow that is given the number of a cow in the herd is merged into her."""
    with changing_herd(service) as session:
        cow = _cow_as_seen(session, cow_id, body)
        made = corrections.name_cow(service, session, cow, body.number, key.name)
        return CorrectionReply.model_validate(made)


@router.post("/passes/{pass_id}/reassign")
def reassign_pass(
    service: ServiceDep, key: Treater, pass_id: str, body: Reassignment | ReassignmentByNumber
) -> CorrectionReply:
    with changing_herd(service) as session:
        pass_ = found(find(session, Pass, pass_id), "pass")
        if "was_cow_id" in body.model_fields_set and body.was_cow_id != pass_.cow_id:
            raise HerdConflictError(f"{OUTDATED}, this walk has been given to another cow.")
        if isinstance(body, ReassignmentByNumber):
            day = farm_day(pass_.observed_at, service.settings.timezone)
            then = carrier_on(cows_with_numbers(session, [body.number]), day)
            cow: Cow | None = found(then, f"cow in the herd as {body.number}")
        else:
            cow = found(find(session, Cow, body.cow_id), "cow") if body.cow_id else None
        made = corrections.reassign_pass(service, session, pass_, cow, key.name)
        return CorrectionReply.model_validate(made)


@router.post("/cows/{cow_id}/merge")
def merge_cow(
    service: ServiceDep, key: Treater, cow_id: str, body: Merge | Naming
) -> CorrectionReply:
    """Joins two records of one cow, such as those of her two flanks."""
    with changing_herd(service) as session:
        cow = _cow_as_seen(session, cow_id, body)
        into = (
            _numbered(session, body) if isinstance(body, Naming) else find(session, Cow, body.into)
        )
        made = corrections.merge_cows(service, session, cow, found(into, "cow"), key.name)
        return CorrectionReply.model_validate(made)


@router.post("/cows/{cow_id}/split")
def split_cow(service: ServiceDep, key: Treater, cow_id: str, body: Split) -> CorrectionReply:
    with changing_herd(service) as session:
        cow = found(find(session, Cow, cow_id), "cow")
        made = corrections.split_cow(service, session, cow, body.pass_ids, key.name, body.number)
        return CorrectionReply.model_validate(made)


@router.get("/corrections")
def list_corrections(
    service: ServiceDep, paging: PagingDep, period: PeriodDep, cow_id: Name | None = None
) -> Page[CorrectionReply]:
    """Newest first."""
    with service.database.read() as session:
        rows, next = page_of_corrections(session, paging, period, cow_id)
        return Page(items=[CorrectionReply.model_validate(row) for row in rows], next=next)


@router.post("/corrections/{correction_id}/undo")
def undo_correction(
    service: ServiceDep,
    key: Treater,
    correction_id: Annotated[int, Path(ge=1, lt=2**31)],
    body: Undoing | None = None,
) -> CorrectionReply:
    """A change to who is who waits until later ones to the same cows are undone."""
    with changing_herd(service) as session:
        correction = found(find(session, Correction, correction_id), "correction")
        undoing.undo(service, session, correction, key.name, body.trims if body else None)
    catch_up(service)
    return CorrectionReply.model_validate(correction)


def _cow_as_seen(session: Session, cow_id: str, body: OfCow) -> Cow:
    cow = found(find(session, Cow, cow_id), "cow")
    if "was_number" in body.model_fields_set and body.was_number != cow.number:
        raise HerdConflictError(f"{OUTDATED}, she has become {label(cow)}.")
    return cow


def _numbered(session: Session, body: Naming) -> Cow:
    return found(cow_with_number(session, body.number), f"cow in the herd as {body.number}")
