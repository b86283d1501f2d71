"""Empties the outbox, with a thread for each busy webhook so that a dead one delays no other.

A webhook is leased only while it has work, which keeps an idle service from writing to its disk.
"""

import logging
import random
import threading
import time

from prometheus_client import Counter

from hoofwatch.delivery import outbox, receivers
from hoofwatch.delivery.addresses import networks_for
from hoofwatch.delivery.outcome import Outcome
from hoofwatch.runtime.leases import Leases
from hoofwatch.runtime.owner import owner_name
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.tables.events import Event, Webhook

ROLE = Role.UPKEEP
POLL_S = 0.2
FINISH_SENDING_S = 5

log = logging.getLogger(__name__)
ATTEMPTS = Counter("hoofwatch_delivery_attempts", "Attempts to deliver an event.", ["result"])


def run(service: Service) -> None:
    with owner_name(service.settings.data_dir, "deliveries") as owner:
        dispatcher = Dispatcher(service, owner)
        try:
            for _ in service.ticks(POLL_S):
                dispatcher.step()
        finally:
            dispatcher.finish()


class Dispatcher:
    def __init__(self, service: Service, owner: str) -> None:
        self._service = service
        self._leases = Leases("deliveries", owner)
        self._senders: dict[str, threading.Thread] = {}
        self._held: set[str] = set()

    def step(self) -> None:
        try:
            self._start_senders()
        except DATABASE_AWAY:
            self._held = set()  # no lease can be renewed, so each sender stops after its attempt
            self._service.stopping.wait(1)

    def _start_senders(self) -> None:
        with self._service.database.read() as session:
            waiting = outbox.webhooks_with_work(session, self._service.clock())
        if waiting or self._senders:
            for webhook_id in self._settle_leases(waiting):
                sender = threading.Thread(target=self._send_all, args=(webhook_id,), daemon=True)
                self._senders[webhook_id] = sender
                sender.start()

    def finish(self) -> None:
        self._held = set()
        deadline = time.monotonic() + FINISH_SENDING_S
        for sender in self._senders.values():
            sender.join(max(0.0, deadline - time.monotonic()))
        if self._senders:
            self._settle_leases(waiting=[])

    def _settle_leases(self, waiting: list[str]) -> set[str]:
        """Keeps the leases of busy webhooks only. Returns those that need a sender."""
        busy = {id: sender for id, sender in self._senders.items() if sender.is_alive()}
        with self._service.database.write() as session:
            held = self._leases.look(session)
            fresh = {id for id in waiting if id not in busy and self._leases.claim(session, id)}
            for webhook_id in held - fresh - set(busy):
                self._leases.release(session, webhook_id)
        self._senders, self._held = busy, fresh | (held & set(busy))
        return fresh

    def _send_all(self, webhook_id: str) -> None:
        try:
            while webhook_id in self._held and send_next(self._service, webhook_id):
                pass
        except DATABASE_AWAY:
            log.warning("an attempt could not be recorded, so its event will be sent again")


def send_next(service: Service, webhook_id: str) -> bool:
    """Makes one attempt, if one is due."""
    with service.database.read() as session:
        due = outbox.next_due(session, webhook_id, service.clock())
    if due is None:
        return False
    delivery, webhook, event = due
    outcome = _attempt(service, webhook, event)
    ATTEMPTS.labels("delivered" if outcome.delivered else "failed").inc()
    if outcome.error:
        log.warning("webhook %s did not take %s: %s", webhook.id, event.type, outcome.error)
    with service.database.write() as session:
        outbox.record_attempt(session, delivery.id, outcome, service.clock(), random.Random())
    return True


def _attempt(service: Service, webhook: Webhook, event: Event) -> Outcome:
    allowed = networks_for(webhook.on_farm_network, service.settings.webhook_allowed_networks)
    try:
        return receivers.send(webhook, event, allowed, service.clock())
    except Exception:  # counted as a failure, or this event would block those behind it
        log.exception("could not send event %s", event.id)
        return Outcome(error="a fault in Hoofwatch; its log has the cause")
