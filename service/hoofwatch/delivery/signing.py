"""Secrets, bodies and headers of Standard Webhooks 1.0.0."""

import base64
import secrets
from datetime import datetime, timedelta

import standardwebhooks
from pydantic_core import to_json

from hoofwatch.store.tables.events import Event, Webhook

OLD_SECRET_LASTS = timedelta(hours=24)


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def rotate_secret(webhook: Webhook, now: datetime) -> None:
    webhook.old_secret, webhook.old_secret_until = webhook.secret, now + OLD_SECRET_LASTS
    webhook.secret = new_secret()


def body_of(event: Event) -> bytes:
    return to_json({"type": event.type, "timestamp": event.timestamp, "data": event.data})


def signed_headers(webhook: Webhook, event_id: str, body: bytes, now: datetime) -> dict[str, str]:
    live = [webhook.secret]
    if webhook.old_secret and webhook.old_secret_until and now < webhook.old_secret_until:
        live.append(webhook.old_secret)
    signatures = (standardwebhooks.Webhook(secret).sign(event_id, now, body) for secret in live)
    return {
        "webhook-id": event_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
