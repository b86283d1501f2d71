"""Events, written with their deliveries in the transaction of whatever caused them."""

from datetime import datetime, timedelta
from typing import Any, Literal, get_args

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hoofwatch.store.listing import Paging, Period, cursor_after
from hoofwatch.store.tables.events import Delivery, Event, Webhook

EventType = Literal[
    "lameness.detected",
    "lameness.worsened",
    "lameness.recovered",
    "lameness.retracted",
    "alert.moved",
    "cow.identified",
    "cow.merged",
    "camera.offline",
    "camera.online",
    "system.problem",
    "system.resolved",
    "pass.recorded",
    "system.heartbeat",
    "herd.digest",
    "webhook.test",
]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)

Data = BaseModel | dict[str, Any]

ROUTINE_TYPES = ("pass.recorded", "system.heartbeat")
ROUTINE_KEPT = timedelta(days=90)
FORGOTTEN_AT_ONCE = 5000


def emit(session: Session, type: EventType, data: Data, at: datetime) -> Event:
    """Records an event and queues it for each webhook that asked."""
    event = record(session, type, data, at)
    for webhook in subscribers(session, type):
        queue(session, webhook, event)
    return event


def subscribers(session: Session, type: EventType) -> list[Webhook]:
    return [webhook for webhook in session.scalars(select(Webhook)) if type in webhook.events]


def last_event(session: Session, type: EventType) -> Event | None:
    newest_first = select(Event).filter_by(type=type).order_by(Event.sequence.desc())
    return session.scalar(newest_first.limit(1))


def page_of_events(
    session: Session, paging: Paging, period: Period, type: EventType | None
) -> tuple[list[Event], str | None]:
    """Oldest first. Even the last page has a cursor, with which to poll for later events."""
    in_period = period.covers(Event.timestamp)
    query = select(Event).where(*in_period)
    if type:
        query = query.filter_by(type=type)
    if in_period:
        # Saves reading every earlier event. The `+ 0` makes it use the index of times.
        ends = select(func.min(Event.sequence + 0), func.max(Event.sequence + 0)).where(*in_period)
        query = query.where(Event.sequence.between(*session.execute(ends).one()))
    rows, _ = paging.fetch(session, query, Event.sequence)
    return rows, cursor_after(rows[-1].sequence) if rows else None


def record(session: Session, type: EventType, data: Data, at: datetime) -> Event:
    event = Event(type=type, timestamp=at, data=to_jsonable_python(data))
    session.add(event)
    session.flush()
    return event


def queue(session: Session, webhook: Webhook, event: Event) -> Delivery:
    delivery = Delivery(webhook_id=webhook.id, event_id=event.id)
    session.add(delivery)
    return delivery


def forget_routine_events(session: Session, before: datetime) -> None:
    """Deletes old pass and heartbeat events, which would otherwise double the database."""
    unsent = select(Delivery.id).where(Delivery.event_id == Event.id, Delivery.state == "pending")
    newest = session.scalar(select(func.max(Event.sequence)))  # or SQLite would reuse its number
    old = select(Event.id).where(
        Event.type.in_(ROUTINE_TYPES), Event.timestamp < before, Event.sequence != newest
    )
    ids = session.scalars(old.where(~unsent.exists()).limit(FORGOTTEN_AT_ONCE)).all()
    session.execute(delete(Delivery).where(Delivery.event_id.in_(ids)))
    session.execute(delete(Event).where(Event.id.in_(ids)))
