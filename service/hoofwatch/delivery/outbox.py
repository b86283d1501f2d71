"""Which deliveries are due, and what each attempt does to a delivery and its webhook.

A delivery is given up after a number of attempts, not of hours, so a jump of the clock loses none.
"""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

from sqlalchemy import ColumnElement, delete, or_, select, update
from sqlalchemy.orm import QueryableAttribute, Session

from hoofwatch.delivery.outcome import Outcome
from hoofwatch.delivery.receivers import short_name
from hoofwatch.store.problems import open_problem, raise_problem, resolve_problem
from hoofwatch.store.tables.events import AT_ONCE, Delivery, Event, Problem, Webhook

RETRY_DELAYS_S = (2, 5, 10, 20, 30, 60, 120, 300, 600, 1800) + (3600,) * 72
MAX_ATTEMPTS = len(RETRY_DELAYS_S) + 1
JITTER = 0.2
LONGEST_WAIT = timedelta(hours=24)
SLOW_DOWN = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
DELIVERED_KEPT = 10_000
WEBHOOK_DISABLED = "webhook_disabled"
WEBHOOK_FAILING = "webhook_failing"
FAILING_AFTER = 3  # attempts in a row; fewer would report every dropped connection


def webhooks_with_work(session: Session, now: datetime) -> list[str]:
    ids = session.scalars(select(Webhook.id).where(*_listening(now))).all()
    return [id for id in ids if next_due(session, id, now)]


def next_due(
    session: Session, webhook_id: str, now: datetime
) -> tuple[Delivery, Webhook, Event] | None:
    """New deliveries go in order, ahead of retries."""
    pending = (
        select(Delivery, Webhook, Event)
        .join_from(Delivery, Webhook)
        .join_from(Delivery, Event)
        .where(Delivery.webhook_id == webhook_id, Delivery.state == "pending", *_listening(now))
        .order_by(Delivery.due_at, Delivery.id)
        .limit(1)
    )
    for due in _reached(Delivery.due_at, now):  # one at a time, so that each uses the index
        if row := session.execute(pending.where(due)).first():
            delivery, webhook, event = row
            return delivery, webhook, event
    return None


def next_attempt_at(delivery: Delivery, webhook: Webhook, now: datetime) -> datetime | None:
    waits = delivery.state == "pending" and webhook.enabled
    return max(now, delivery.due_at, webhook.paused_until) if waits else None


def _listening(now: datetime) -> list[ColumnElement[bool]]:
    return [Webhook.disabled_reason.is_(None), or_(*_reached(Webhook.paused_until, now))]


def _reached(time: QueryableAttribute[Any], now: datetime) -> Sequence[ColumnElement[bool]]:
    """The time has come, or is so far off that the clock must have been put back since."""
    return time <= now, time > now + LONGEST_WAIT


def record_attempt(
    session: Session, delivery_id: int, outcome: Outcome, now: datetime, rng: random.Random
) -> None:
    delivery = session.get(Delivery, delivery_id)
    if delivery is None:  # its webhook was removed meanwhile
        return
    webhook = session.get_one(Webhook, delivery.webhook_id)
    attempt = {"at": now.isoformat(), "status": outcome.status, "error": outcome.error}
    delivery.attempts = [*delivery.attempts, attempt]
    if outcome.delivered:
        delivery.state, webhook.failures, webhook.paused_until = "delivered", 0, AT_ONCE
        end_failing(session, webhook, now)
        return
    webhook.failures += 1
    is_test = session.scalar(select(Event.type).filter_by(id=delivery.event_id)) == "webhook.test"
    if webhook.enabled and (is_test or webhook.failures >= FAILING_AFTER):
        _note_failing(session, webhook, outcome, now)
    delivery.due_at = now + _delay(len(delivery.attempts), rng)
    if outcome.retry_after_s is not None:
        wait_s = min(max(outcome.retry_after_s, 0), LONGEST_WAIT.total_seconds())
        webhook.paused_until = now + timedelta(seconds=wait_s)
    elif outcome.status in SLOW_DOWN:
        webhook.paused_until = now + _delay(webhook.failures, rng)
    if outcome.status == HTTPStatus.GONE:
        _disable(session, webhook, "it answered 410 Gone", now)
    elif len(delivery.attempts) >= MAX_ATTEMPTS and webhook.failures >= MAX_ATTEMPTS:
        _disable(session, webhook, f"it has failed for three days ({outcome.in_words})", now)
    elif len(delivery.attempts) >= MAX_ATTEMPTS:
        delivery.state = "failed"


def _delay(failures: int, rng: random.Random) -> timedelta:
    delay_s = RETRY_DELAYS_S[min(failures, len(RETRY_DELAYS_S)) - 1]
    return timedelta(seconds=delay_s * rng.uniform(1 - JITTER, 1 + JITTER))


def _note_failing(session: Session, webhook: Webhook, outcome: Outcome, now: datetime) -> None:
    """Today and the digest show it. No event is sent: each break in the internet would make one."""
    problem = open_problem(session, WEBHOOK_FAILING, webhook.id)
    problem = problem or Problem(kind=WEBHOOK_FAILING, subject=webhook.id, since=now)
    problem.message = f"Alerts are not reaching {short_name(webhook)}: {outcome.in_words}."
    session.add(problem)


def end_failing(session: Session, webhook: Webhook, now: datetime) -> None:
    if problem := open_problem(session, WEBHOOK_FAILING, webhook.id):
        problem.resolved_at = now


def _disable(session: Session, webhook: Webhook, reason: str, now: datetime) -> None:
    webhook.disabled_reason = reason
    end_failing(session, webhook, now)
    message = (
        f"Alerts to {short_name(webhook)} were switched off, because {reason}."
        " They wait until they are switched on again."
    )
    raise_problem(session, WEBHOOK_DISABLED, webhook.id, message, now)


def enable(session: Session, webhook: Webhook, now: datetime) -> None:
    """Also makes everything that waits for this webhook due at once."""
    webhook.disabled_reason, webhook.failures, webhook.paused_until = None, 0, AT_ONCE
    waiting = update(Delivery).filter_by(webhook_id=webhook.id, state="pending")
    session.execute(waiting.values(due_at=AT_ONCE))
    resolve_problem(session, WEBHOOK_DISABLED, webhook.id, now)


def trim_log(session: Session) -> None:
    """Forgets each webhook's oldest successes. Deliveries that failed are kept."""
    for webhook_id in session.scalars(select(Webhook.id)).all():
        delivered = (Delivery.webhook_id == webhook_id) & (Delivery.state == "delivered")
        newest_first = select(Delivery.id).where(delivered).order_by(Delivery.id.desc())
        if last := session.scalar(newest_first.offset(DELIVERED_KEPT).limit(1)):
            session.execute(delete(Delivery).where(delivered, Delivery.id <= last))
