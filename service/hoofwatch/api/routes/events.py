"""The feed of events, for programs that poll."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from sqlalchemy import func, select

from hoofwatch.api.fields import PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.store.events import EventType
from hoofwatch.store.listing import cursor_after
from hoofwatch.store.tables.events import Event

router = APIRouter(tags=["events"])


class EventReply(Reply):
    id: str
    """The same as the `webhook-id` header of its deliveries."""
    type: EventType
    timestamp: datetime
    data: dict[str, Any]


@router.get("/events")
def list_events(
    service: ServiceDep, paging: PagingDep, period: PeriodDep, type: EventType | None = None
) -> Page[EventReply]:
    """Oldest first. Only an empty page has no `next`: keep the last one, and poll with it."""
    in_period = period.covers(Event.timestamp)
    query = select(Event).where(*in_period)
    if type:
        query = query.filter_by(type=type)
    with service.database.read() as session:
        if in_period:
            # Saves reading every earlier event. The `+ 0` makes it use the index of times.
            ends = select(func.min(Event.sequence + 0), func.max(Event.sequence + 0))
            query = query.where(
                Event.sequence.between(*session.execute(ends.where(*in_period)).one())
            )
        rows, _ = paging.fetch(session, query, Event.sequence)
        next = cursor_after(rows[-1].sequence) if rows else None
        return Page(items=[EventReply.model_validate(row) for row in rows], next=next)
