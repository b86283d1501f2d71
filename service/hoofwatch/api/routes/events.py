"""The feed of events, for programs that poll."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter

from hoofwatch.api.fields import PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.store.events import EventType, page_of_events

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
    with service.database.read() as session:
        rows, next = page_of_events(session, paging, period, type)
        return Page(items=[EventReply.model_validate(row) for row in rows], next=next)
