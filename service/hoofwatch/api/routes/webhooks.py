"""Webhooks and their deliveries."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path
from pydantic import Field, field_serializer
from sqlalchemy import func, insert, literal, select

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.fields import Body, PeriodDep, Reply, ServiceDep, Time
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.delivery import outbox, receivers, signing
from hoofwatch.store import events
from hoofwatch.store.events import EVENT_TYPES, EventType
from hoofwatch.store.listing import Period
from hoofwatch.store.problems import resolve_problem
from hoofwatch.store.tables.events import Delivery, Event, Webhook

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

router = APIRouter(tags=["webhooks"], dependencies=[ADMIN])

Url = Annotated[str, Field(max_length=2000, examples=["https://example.com/hoofwatch"])]
EventTypes = Annotated[list[EventType], Field(min_length=1, max_length=50)]
DeliveryState = Literal["pending", "delivered", "failed"]


class NewWebhook(Body):
    url: Url
    """An http(s) URL, or an Apprise URL for a phone or an inbox."""
    events: EventTypes | None = None
    """Left out, it gets the alerts that suit its kind of URL."""


class WebhookChange(Body):
    url: Url | None = None
    events: EventTypes | None = None
    enabled: bool | None = None
    """Events wait while a webhook is off. Switching it on sends them at once."""


class WebhookReply(Reply):
    id: str
    url: str
    events: list[EventType]
    enabled: bool
    disabled_reason: str | None
    failures: int
    """Failed attempts since the last success."""
    created_at: datetime

    @field_serializer("url")
    def _without_secrets(self, url: str) -> str:
        return receivers.shown_url(url)


class WebhookWithSecret(WebhookReply):
    secret: str
    """Shown only this once."""


class Attempt(Reply):
    at: datetime
    status: int | None
    error: str | None


class DeliveryReply(Reply):
    id: int
    event_id: str
    event_type: EventType
    state: DeliveryState
    attempts: list[Attempt]


class Replay(Body):
    since: Time
    until: Time | None = None


class Replayed(Reply):
    queued: int


def _reply_for(delivery: Delivery, event: Event) -> DeliveryReply:
    return DeliveryReply.model_validate(vars(delivery) | {"event_type": event.type})


@router.get("/webhooks")
def list_webhooks(service: ServiceDep, paging: PagingDep) -> Page[WebhookReply]:
    with service.database.read() as session:
        rows, next = paging.fetch(session, select(Webhook), Webhook.created_at, Webhook.id)
        return Page(items=[WebhookReply.model_validate(row) for row in rows], next=next)


@router.post("/webhooks", status_code=201)
def create_webhook(service: ServiceDep, body: NewWebhook) -> WebhookWithSecret:
    receivers.check_url(body.url, service.settings.webhook_allowed_networks)
    types = body.events or (FOR_PROGRAMS if receivers.is_http(body.url) else FOR_PEOPLE)
    webhook = Webhook(
        url=body.url, events=types, secret=signing.new_secret(), created_at=service.clock()
    )
    with service.database.write() as session:
        if session.execute(select(func.count(Webhook.id))).scalar_one() >= MAX_WEBHOOKS:
            raise HTTPException(409, f"There are already {MAX_WEBHOOKS} webhooks.")
        session.add(webhook)
    return WebhookWithSecret.model_validate(webhook)


@router.get("/webhooks/{webhook_id}")
def read_webhook(service: ServiceDep, webhook_id: str) -> WebhookReply:
    with service.database.read() as session:
        return WebhookReply.model_validate(found(session.get(Webhook, webhook_id), "webhook"))


@router.patch("/webhooks/{webhook_id}")
def change_webhook(service: ServiceDep, webhook_id: str, body: WebhookChange) -> WebhookReply:
    if body.url is not None:
        receivers.check_url(body.url, service.settings.webhook_allowed_networks)
    with service.database.write() as session:
        webhook = found(session.get(Webhook, webhook_id), "webhook")
        webhook.url = body.url or webhook.url
        webhook.events = list(body.events or webhook.events)
        if body.enabled is False:
            webhook.disabled_reason = "it was switched off"
        elif body.enabled or (body.url and webhook.enabled):
            outbox.enable(session, webhook, service.clock())
    return WebhookReply.model_validate(webhook)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def delete_webhook(service: ServiceDep, webhook_id: str) -> None:
    with service.database.write() as session:
        session.delete(found(session.get(Webhook, webhook_id), "webhook"))
        resolve_problem(session, outbox.WEBHOOK_DISABLED, webhook_id, service.clock())


@router.post("/webhooks/{webhook_id}/rotate-secret")
def rotate_webhook_secret(service: ServiceDep, webhook_id: str) -> WebhookWithSecret:
    """Events carry signatures by both the old and the new secret for the next 24 hours."""
    with service.database.write() as session:
        webhook = found(session.get(Webhook, webhook_id), "webhook")
        signing.rotate_secret(webhook, service.clock())
    return WebhookWithSecret.model_validate(webhook)


@router.post("/webhooks/{webhook_id}/test", status_code=202)
def send_test_event(service: ServiceDep, webhook_id: str) -> DeliveryReply:
    """Queues a `webhook.test` event for this webhook alone. The delivery log has the result."""
    with service.database.write() as session:
        webhook = found(session.get(Webhook, webhook_id), "webhook")
        event = events.record(session, "webhook.test", {"webhook_id": webhook_id}, service.clock())
        delivery = events.queue(session, webhook, event)
    return _reply_for(delivery, event)


@router.get("/webhooks/{webhook_id}/deliveries")
def list_deliveries(
    service: ServiceDep,
    webhook_id: str,
    paging: PagingDep,
    period: PeriodDep,
    state: DeliveryState | None = None,
) -> Page[DeliveryReply]:
    """The delivery log, newest first."""
    query = select(Delivery, Event).join_from(Delivery, Event)
    query = query.where(Delivery.webhook_id == webhook_id, *period.covers(Event.timestamp))
    if state:
        query = query.where(Delivery.state == state)
    with service.database.read() as session:
        found(session.get(Webhook, webhook_id), "webhook")
        rows, next = paging.fetch(session, query, Delivery.id, descending=True)
        return Page(items=[_reply_for(*row) for row in rows], next=next)


@router.post("/webhooks/{webhook_id}/replay", status_code=202)
def replay_events(service: ServiceDep, webhook_id: str, body: Replay) -> Replayed:
    """Queues the period's events of the webhook's types again, unless they are already waiting."""
    waiting = select(Delivery.id).filter_by(
        event_id=Event.id, webhook_id=webhook_id, state="pending"
    )
    with service.database.write() as session:
        webhook = found(session.get(Webhook, webhook_id), "webhook")
        chosen = (
            select(literal(webhook_id), Event.id)
            .where(*Period(body.since, body.until).covers(Event.timestamp))
            .where(Event.type.in_(webhook.events), ~waiting.exists())
            .order_by(Event.sequence)
        )
        queue = insert(Delivery).from_select(["webhook_id", "event_id"], chosen)
        result = session.connection().execute(queue.execution_options(preserve_rowcount=True))
        return Replayed(queued=result.rowcount)


@router.post("/deliveries/{delivery_id}/replay", status_code=202)
def replay_delivery(
    service: ServiceDep, delivery_id: Annotated[int, Path(gt=0, lt=2**31)]
) -> DeliveryReply:
    """Queues the same event, with the same `webhook-id`, as a new delivery."""
    with service.database.write() as session:
        old = found(session.get(Delivery, delivery_id), "delivery")
        event = session.scalars(select(Event).filter_by(id=old.event_id)).one()
        delivery = events.queue(session, session.get_one(Webhook, old.webhook_id), event)
    return _reply_for(delivery, event)
