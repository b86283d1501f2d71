"""Events, written with their deliveries in the transaction of whatever caused them."""

from datetime import datetime
from typing import Any, Literal, get_args

from pydantic_core import to_jsonable_python
from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.store.tables.events import Delivery, Event, Webhook

EventType = Literal[
    "lameness.detected",
    "lameness.worsened",
    "lameness.recovered",
    "lameness.retracted",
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


def emit(session: Session, type: EventType, data: dict[str, Any], at: datetime) -> Event:
    """Records an event and queues it for each webhook that asked. `data` may hold datetimes."""
    event = record(session, type, data, at)
    for webhook in subscribers(session, type):
        queue(session, webhook, event)
    return event


def subscribers(session: Session, type: EventType) -> list[Webhook]:
    return [webhook for webhook in session.scalars(select(Webhook)) if type in webhook.events]


def last_event(session: Session, type: EventType) -> Event | None:
    newest_first = select(Event).filter_by(type=type).order_by(Event.sequence.desc())
    return session.scalar(newest_first.limit(1))


def record(session: Session, type: EventType, data: dict[str, Any], at: datetime) -> Event:
    event = Event(type=type, timestamp=at, data=to_jsonable_python(data))
    session.add(event)
    session.flush()
    return event


def queue(session: Session, webhook: Webhook, event: Event) -> Delivery:
    delivery = Delivery(webhook_id=webhook.id, event_id=event.id)
    session.add(delivery)
    return delivery
