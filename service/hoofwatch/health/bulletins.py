"""The heartbeat and the daily digest. Each is made only while some webhook asks for it."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.health.announcing import describe_episode
from hoofwatch.health.queries import cases
from hoofwatch.herd.calendar import farm_day
from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.clock import clock_is_wrong
from hoofwatch.store.events import EventType, emit, last_event, subscribers
from hoofwatch.store.passes import coverage
from hoofwatch.store.payloads import CameraState, DigestCase, DigestData, HeartbeatData
from hoofwatch.store.problems import describe, open_problems
from hoofwatch.store.tables.events import Delivery, Event

DAY = timedelta(days=1)


def send_heartbeat(service: Service, session: Session) -> None:
    now, interval = service.clock(), timedelta(minutes=service.settings.heartbeat_minutes)
    last = last_event(session, "system.heartbeat")
    if not subscribers(session, "system.heartbeat") or (
        last and timedelta() <= now - last.timestamp < interval
    ):
        return
    since = last.timestamp if last and now - DAY < last.timestamp < now else now - interval
    data = HeartbeatData(
        since=since,
        coverage=coverage(session, since, now),
        cameras=list(map(CameraState.model_validate, all_cameras(session))),
        problems=list(map(describe, open_problems(session))),
    )
    _drop_unsent(session, "system.heartbeat")
    emit(session, "system.heartbeat", data, now)


def send_digest(service: Service, session: Session) -> None:
    now, zone = service.clock(), service.settings.timezone
    last = last_event(session, "herd.digest")
    if (
        now.astimezone(zone).hour < service.settings.digest_hour
        or (last and farm_day(last.timestamp, zone) == farm_day(now, zone))
        or not subscribers(session, "herd.digest")
        or clock_is_wrong(session, now)
    ):
        return
    data = DigestData(
        day=farm_day(now, zone),
        cases=[
            DigestCase(**dict(describe_episode(service, session, case.episode)), state=case.state)
            for case in cases(session, now)
        ],
        coverage=coverage(session, now - DAY, now),
        problems=list(map(describe, open_problems(session))),
        url=service.settings.link("/"),
    )
    _drop_unsent(session, "herd.digest")
    emit(session, "herd.digest", data, now)


def _drop_unsent(session: Session, type: EventType) -> None:
    """A late bulletin would mislead, and the next one replaces it."""
    is_of_type = select(Event.id).filter_by(id=Delivery.event_id, type=type).exists()
    for webhook in subscribers(session, type):
        unsent = delete(Delivery).filter_by(webhook_id=webhook.id, state="pending")
        session.execute(unsent.where(is_of_type))
