"""The farm, uploads, alerts and keys."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Request, Response

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import MAX_LIMIT
from hoofwatch.api.problems import found
from hoofwatch.delivery import webhooks
from hoofwatch.delivery.outbox import next_attempt_at
from hoofwatch.delivery.outcome import Outcome
from hoofwatch.health.walks import latest_passes
from hoofwatch.intake.uploads import caveat_of, page_of_recordings
from hoofwatch.runtime.farm import fixed_by_settings, zone_names
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.events import EVENT_TYPES
from hoofwatch.store.keys import SETTINGS_KEY_ID, all_keys
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.rows import find
from hoofwatch.store.tables.events import Webhook
from hoofwatch.store.tables.passes import Pass
from hoofwatch.upkeep.first_steps import first_steps
from hoofwatch.web import words
from hoofwatch.web.rendering import render

PASSES_SHOWN = 8
UPLOADS_SHOWN = 8
DELIVERIES_SHOWN = 30

router = APIRouter(prefix="/set-up")


@router.get("/farm")
def farm_page(request: Request, service: ServiceDep) -> Response:
    fixed, zones = fixed_by_settings(service.settings), zone_names()
    with service.database.read() as session:
        return render(request, "farm.html", fixed=fixed, zones=zones, steps=first_steps(session))


@router.get("/upload")
def upload_page(request: Request, service: ServiceDep) -> Response:
    now = service.clock()
    with service.database.read() as session:
        newest, _ = page_of_recordings(session, Paging(limit=UPLOADS_SHOWN), Period(), None)
        uploads = [
            (
                one,
                caveat_of(one, now),
                latest_passes(session, PASSES_SHOWN, Pass.recording_id == one.id),
            )
            for one in newest
        ]
        return render(request, "upload.html", uploads=uploads, cameras=all_cameras(session))


@router.get("/alerts", dependencies=[ADMIN])
def webhooks_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        listed, _ = webhooks.page_of_webhooks(session, Paging(limit=MAX_LIMIT))
        return render(request, "webhooks.html", webhooks=listed)


@router.get("/alerts/{webhook_id}", dependencies=[ADMIN])
def webhook_page(request: Request, service: ServiceDep, webhook_id: str) -> Response:
    with service.database.read() as session:
        webhook = found(find(session, Webhook, webhook_id), "webhook")
        newest = Paging(limit=DELIVERIES_SHOWN)
        log, _ = webhooks.page_of_deliveries(session, webhook, newest, Period())
        lines = [_log_line(sent, service.clock()) for sent in log]
        types = [type for type in EVENT_TYPES if type != "webhook.test"]
        return render(request, "webhook.html", webhook=webhook, deliveries=lines, types=types)


def _log_line(sent: webhooks.Sent, now: datetime) -> dict[str, Any]:
    """A delivery that will be tried again is shown as failed until one of its tries works."""
    delivery, event, webhook = sent
    last = delivery.attempts[-1] if delivery.attempts else {}
    return {
        "id": delivery.id,
        "what": words.EVENTS[event.type],
        "state": "failed" if last.get("error") else delivery.state,
        "tries": len(delivery.attempts),
        "tried_at": last and datetime.fromisoformat(last["at"]),
        "outcome": Outcome(error=last.get("error")).in_words,
        "next_at": next_attempt_at(delivery, webhook, now),
    }


@router.get("/keys", dependencies=[ADMIN])
def keys_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        return render(request, "keys.html", keys=all_keys(session), fixed_id=SETTINGS_KEY_ID)
