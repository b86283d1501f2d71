"""Adding, changing and removing webhooks, and sending events to them again."""

from datetime import datetime
from typing import Any

from sqlalchemy import insert, literal, select
from sqlalchemy.orm import Session

from hoofwatch.delivery import outbox, receivers, signing
from hoofwatch.store import events
from hoofwatch.store.cows import HerdConflictError
from hoofwatch.store.events import EVENT_TYPES, EventType
from hoofwatch.store.listing import Paging, Period, count_of
from hoofwatch.store.problems import resolve_problem
from hoofwatch.store.tables.events import AT_ONCE, Delivery, Event, Webhook

MAX_WEBHOOKS = 100
ON_REQUEST = {"pass.recorded", "system.heartbeat", "herd.digest", "webhook.test"}
FOR_PROGRAMS = [type for type in EVENT_TYPES if type not in ON_REQUEST]
FOR_PEOPLE: list[EventType] = [
    "lameness.detected",
    "lameness.worsened",
    "lameness.retracted",
    "camera.offline",
    "system.problem",
    "herd.digest",
]

Sent = tuple[Delivery, Event, Webhook]

_SENT = select(Delivery, Event, Webhook).join_from(Delivery, Event).join_from(Delivery, Webhook)


def page_of_webhooks(session: Session, paging: Paging) -> tuple[list[Webhook], str | None]:
    return paging.fetch(session, select(Webhook), Webhook.created_at, Webhook.id)


def add_webhook(
    session: Session, now: datetime, url: str, events: list[EventType] | None, **details: Any
) -> Webhook:
    if count_of(session, select(Webhook.id)) >= MAX_WEBHOOKS:
        raise HerdConflictError(f"There are already {MAX_WEBHOOKS} webhooks.")
    types = events or (FOR_PROGRAMS if receivers.is_http(url) else FOR_PEOPLE)
    secret = signing.new_secret()
    webhook = Webhook(url=url, events=types, secret=secret, created_at=now, **details)
    session.add(webhook)
    return webhook


def change_webhook(
    session: Session, webhook: Webhook, now: datetime, changes: dict[str, Any]
) -> None:
    """What waits for a webhook that is on is tried at once if the way to it has changed."""
    for field in ("url", "events", "on_farm_network"):
        if changes.get(field) is not None:
            setattr(webhook, field, changes[field])
    webhook.name = changes.get("name", webhook.name)
    rerouted = changes.get("url") or changes.get("on_farm_network")
    if changes.get("enabled") is False:
        webhook.disabled_reason = "it was switched off"
        outbox.end_failing(session, webhook, now)
    elif changes.get("enabled") or (rerouted and webhook.enabled):
        outbox.enable(session, webhook, now)


def remove_webhook(session: Session, webhook: Webhook, now: datetime) -> None:
    session.delete(webhook)
    outbox.end_failing(session, webhook, now)
    resolve_problem(session, outbox.WEBHOOK_DISABLED, webhook.id, now)


def queue_test(session: Session, webhook: Webhook, now: datetime) -> Sent:
    event = events.record(session, "webhook.test", {"webhook_id": webhook.id}, now)
    return events.queue(session, webhook, event), event, webhook


def page_of_deliveries(
    session: Session, webhook: Webhook, paging: Paging, period: Period, state: str | None = None
) -> tuple[list[Sent], str | None]:
    query = _SENT.where(Delivery.webhook_id == webhook.id, *period.covers(Event.timestamp))
    if state:
        query = query.where(Delivery.state == state)
    return paging.fetch(session, query, Delivery.id, descending=True)


def replay_period(session: Session, webhook: Webhook, period: Period) -> int:
    """Returns how many events were queued."""
    waiting = select(Delivery.id).filter_by(
        event_id=Event.id, webhook_id=webhook.id, state="pending"
    )
    chosen = (
        select(literal(webhook.id), Event.id)
        .where(*period.covers(Event.timestamp))
        .where(Event.type.in_(webhook.events), ~waiting.exists())
        .order_by(Event.sequence)
    )
    queue = insert(Delivery).from_select(["webhook_id", "event_id"], chosen)
    return session.connection().execute(queue.execution_options(preserve_rowcount=True)).rowcount


def replay_delivery(session: Session, delivery_id: int) -> Sent | None:
    row = session.execute(_SENT.where(Delivery.id == delivery_id)).first()
    if row is None:
        return None
    delivery, event, webhook = row
    if delivery.state != "pending":
        return events.queue(session, webhook, event), event, webhook
    delivery.due_at = webhook.paused_until = AT_ONCE
    return delivery, event, webhook
