"""Corrections to who is who, and their audit trail."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Path
from pydantic import Field
from sqlalchemy.orm import Session

from hoofwatch.api.auth import Treater
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.fields import Body, Name, PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.cows import corrections
from hoofwatch.cows.edits import page_of_corrections
from hoofwatch.store.cows import cow_with_number
from hoofwatch.store.rows import find
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass

MAX_SPLIT = 10_000

router = APIRouter(tags=["corrections"])


class Naming(Body):
    number: Name


class Reassignment(Body):
    cow_id: Name | None
    """Null if it is no cow that you know."""


class Merge(Body):
    into: Name
    """The id of the cow that remains."""


class Split(Body):
    pass_ids: Annotated[list[Name], Field(min_length=1, max_length=MAX_SPLIT)]
    """The passes that are not hers."""
    number: Name | None = None
    """Whose they are. Left out, they become a new unnamed cow's."""


class CorrectionReply(Reply):
    id: int
    kind: Literal["name", "reassign", "merge", "split"]
    made_at: datetime
    made_by: str
    """A key's name, or `tags`, `photo` or `recording` for a merge that those showed."""
    from_cow_id: str | None
    to_cow_id: str | None
    pass_count: int
    undone_at: datetime | None
    undone_by: str | None


@router.post("/cows/{cow_id}/name")
def name_cow(service: ServiceDep, key: Treater, cow_id: str, body: Naming) -> CorrectionReply:
    """An unnamed cow that is given the number of a cow in the herd is merged into her."""
    with changing_herd(service) as session:
        cow = found(find(session, Cow, cow_id), "cow")
        made = corrections.name_cow(service, session, cow, body.number, key.name)
        return CorrectionReply.model_validate(made)


@router.post("/passes/{pass_id}/reassign")
def reassign_pass(
    service: ServiceDep, key: Treater, pass_id: str, body: Reassignment | Naming
) -> CorrectionReply:
    with changing_herd(service) as session:
        pass_ = found(find(session, Pass, pass_id), "pass")
        if isinstance(body, Naming):
            cow: Cow | None = _numbered(session, body)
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
        cow = found(find(session, Cow, cow_id), "cow")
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
    service: ServiceDep, key: Treater, correction_id: Annotated[int, Path(ge=1, lt=2**31)]
) -> CorrectionReply:
    """Later corrections to the same cows must be undone first."""
    with changing_herd(service) as session:
        correction = found(find(session, Correction, correction_id), "correction")
        corrections.undo(service, session, correction, key.name)
        return CorrectionReply.model_validate(correction)


def _numbered(session: Session, body: Naming) -> Cow:
    return found(cow_with_number(session, body.number), f"cow in the herd as {body.number}")
