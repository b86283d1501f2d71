"""Webhooks and their deliveries."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Path
from pydantic import Field, field_serializer
from sqlalchemy.orm import Session

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.fields import Body, Name, PeriodDep, Reply, ServiceDep, Time
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.delivery import outbox, receivers, signing, webhooks
from hoofwatch.delivery.addresses import networks_for
from hoofwatch.runtime.service import Service
from hoofwatch.store.events import EventType
from hoofwatch.store.listing import Period
from hoofwatch.store.rows import find
from hoofwatch.store.tables.events import Webhook

router = APIRouter(tags=["webhooks"], dependencies=[ADMIN])

Url = Annotated[str, Field(max_length=2000, examples=["https://example.com/hoofwatch"])]
EventTypes = Annotated[list[EventType], Field(min_length=1, max_length=50)]
DeliveryState = Literal["pending", "delivered", "failed"]


class NewWebhook(Body):
    url: Url
    """An http(s) URL, or an Apprise URL for a phone or an inbox."""
    events: EventTypes | None = None
    """Left out, it gets the alerts that suit its kind of URL."""
    name: Name | None = None
    on_farm_network: bool = False
    """Lets it have a private or loopback address. A link-local one is still refused."""


class WebhookChange(Body):
    name: Name | None = None
    url: Url | None = None
    """A `***` left in it keeps the secret that it hides, unless the host has changed."""
    on_farm_network: bool | None = None
    events: EventTypes | None = None
    enabled: bool | None = None
    """Events wait while a webhook is off. Switching it on sends them at once."""


class WebhookReply(Reply):
    id: str
    name: str | None
    url: str
    """With its secrets hidden."""
    on_farm_network: bool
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
    next_attempt_at: datetime | None
    """Null once it is delivered or given up, and while its webhook is off."""


class Replay(Body):
    since: Time
    until: Time | None = None


class Replayed(Reply):
    queued: int


def _reply_for(service: Service, sent: webhooks.Sent) -> DeliveryReply:
    delivery, event, webhook = sent
    next_at = outbox.next_attempt_at(delivery, webhook, service.clock())
    more = {"event_type": event.type, "next_attempt_at": next_at}
    return DeliveryReply.model_validate(vars(delivery) | more)


def _check_url(service: Service, url: str, on_farm_network: bool) -> None:
    allowed = networks_for(on_farm_network, service.settings.webhook_allowed_networks)
    receivers.check_url(url, allowed)


@router.get("/webhooks")
def list_webhooks(service: ServiceDep, paging: PagingDep) -> Page[WebhookReply]:
    with service.database.read() as session:
        rows, next = webhooks.page_of_webhooks(session, paging)
        return Page(items=[WebhookReply.model_validate(row) for row in rows], next=next)


@router.post("/webhooks", status_code=201)
def create_webhook(service: ServiceDep, body: NewWebhook) -> WebhookWithSecret:
    _check_url(service, body.url, body.on_farm_network)
    with changing_herd(service) as session:
        webhook = webhooks.add_webhook(session, service.clock(), **dict(body))
    return WebhookWithSecret.model_validate(webhook)


@router.get("/webhooks/{webhook_id}")
def read_webhook(service: ServiceDep, webhook_id: str) -> WebhookReply:
    with service.database.read() as session:
        return WebhookReply.model_validate(_webhook(session, webhook_id))


@router.patch("/webhooks/{webhook_id}")
def change_webhook(service: ServiceDep, webhook_id: str, body: WebhookChange) -> WebhookReply:
    changes = body.model_dump(exclude_unset=True)
    if body.url is not None:  # checked outside the write, as looking up a name can be slow
        with service.database.read() as session:
            old = _webhook(session, webhook_id)
        changes["url"] = receivers.edited_url(body.url, old.url)
        _check_url(service, changes["url"], changes.get("on_farm_network", old.on_farm_network))
    with service.database.write() as session:
        webhook = _webhook(session, webhook_id)
        webhooks.change_webhook(session, webhook, service.clock(), changes)
    return WebhookReply.model_validate(webhook)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def delete_webhook(service: ServiceDep, webhook_id: str) -> None:
    with service.database.write() as session:
        webhooks.remove_webhook(session, _webhook(session, webhook_id), service.clock())


@router.post("/webhooks/{webhook_id}/rotate-secret")
def rotate_webhook_secret(service: ServiceDep, webhook_id: str) -> WebhookWithSecret:
    """Events carry signatures by both the old and the new secret for the next 24 hours."""
    with service.database.write() as session:
        webhook = _webhook(session, webhook_id)
        signing.rotate_secret(webhook, service.clock())
    return WebhookWithSecret.model_validate(webhook)


@router.post("/webhooks/{webhook_id}/test", status_code=202)
def send_test_event(service: ServiceDep, webhook_id: str) -> DeliveryReply:
    """Queues a `webhook.test` event for this webhook alone. The delivery log has the result."""
    with service.database.write() as session:
        sent = webhooks.queue_test(session, _webhook(session, webhook_id), service.clock())
    return _reply_for(service, sent)


@router.get("/webhooks/{webhook_id}/deliveries")
def list_deliveries(
    service: ServiceDep,
    webhook_id: str,
    paging: PagingDep,
    period: PeriodDep,
    state: DeliveryState | None = None,
) -> Page[DeliveryReply]:
    """The delivery log, newest first."""
    with service.database.read() as session:
        webhook = _webhook(session, webhook_id)
        rows, next = webhooks.page_of_deliveries(session, webhook, paging, period, state)
        return Page(items=[_reply_for(service, row) for row in rows], next=next)


@router.post("/webhooks/{webhook_id}/replay", status_code=202)
def replay_events(service: ServiceDep, webhook_id: str, body: Replay) -> Replayed:
    """Queues the period's events of the webhook's types again, unless they are already waiting."""
    with service.database.write() as session:
        webhook, period = _webhook(session, webhook_id), Period(body.since, body.until)
        return Replayed(queued=webhooks.replay_period(session, webhook, period))


@router.post("/deliveries/{delivery_id}/replay", status_code=202)
def replay_delivery(
    service: ServiceDep, delivery_id: Annotated[int, Path(gt=0, lt=2**31)]
) -> DeliveryReply:
    """Sends the same event again, with the same `webhook-id`. One that is waiting goes at once."""
    with service.database.write() as session:
        sent = found(webhooks.replay_delivery(session, delivery_id), "delivery")
    return _reply_for(service, sent)


def _webhook(session: Session, webhook_id: str) -> Webhook:
    return found(find(session, Webhook, webhook_id), "webhook")
