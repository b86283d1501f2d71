"""The herd as a list."""

from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.health.queries import state_at
from hoofwatch.store.cows import IS_PRESENT
from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth, Episode


def page_of_cows(
    session: Session,
    now: datetime,
    paging: Paging,
    added: Period,
    cows: CowFilter,
    status: str = "all",
    named: bool | None = None,
    group: str | None = None,
    state: str | None = None,
) -> tuple[list[Cow], str | None]:
    """By number, unnamed cows first. A filter that is None lets every cow through."""
    query = select(Cow).outerjoin(CowHealth, CowHealth.cow_id == Cow.id)
    query = query.where(Cow.merged_into.is_(None), *added.covers(Cow.created_at))
    query = query.where(*cows.covers(session, Cow.id))
    if status != "all":
        query = query.where(IS_PRESENT if status == "present" else Cow.status == status)
    for column, wanted in (
        (Cow.number.is_not(None), named),
        (Cow.group, group),
        (state_at(now), state),
    ):
        if wanted is not None:
            query = query.where(column == wanted)
    number = func.coalesce(Cow.number, "")
    return paging.fetch(session, query, func.char_length(number), number, Cow.id)


def page_of_animals(session: Session, paging: Paging) -> tuple[list[Cow], str | None]:
    """Every cow, past and present, in an order that renumbering does not change."""
    return paging.fetch(session, select(Cow).filter_by(merged_into=None), Cow.id)


def page_of_alerted(
    session: Session, paging: Paging, detected: Period
) -> tuple[list[tuple[Episode, Cow]], str | None]:
    """Each case that the farm was told of, with its cow, newest first."""
    query = select(Episode, Cow).join(Cow, Cow.id == Episode.cow_id)
    query = query.where(Episode.raised_at.is_not(None), *detected.covers(Episode.detected_at))
    return paging.fetch(session, query, Episode.raised_at, Episode.id, descending=True)


def find_cow(session: Session, cow_id: str) -> Cow | None:
    """The cow with this very id, even if she has been merged into another."""
    return session.get(Cow, cow_id)
