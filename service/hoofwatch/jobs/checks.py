"""Runs the system's checks and bulletins."""

import time
from collections.abc import Callable

from sqlalchemy.orm import Session

from hoofwatch.delivery.outbox import trim_log
from hoofwatch.health.bulletins import send_digest, send_heartbeat
from hoofwatch.intake.clock_repair import watch_clock
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.clock import age_cutoff
from hoofwatch.store.events import ROUTINE_KEPT, forget_routine_events
from hoofwatch.upkeep.checks import check_coverage, check_disk

ROLE = Role.UPKEEP
QUICK_EVERY_S = 10.0
SLOW_EVERY_S = 600.0  # also the time that cameras and spools get to catch up after a start

Check = Callable[[Service, Session], None]


def run(service: Service) -> None:
    slow_due_s = time.monotonic() + SLOW_EVERY_S
    for _ in service.ticks(QUICK_EVERY_S):
        checks: list[Check] = [_check_clock, check_disk, send_heartbeat, send_digest]
        if time.monotonic() >= slow_due_s:
            slow_due_s = time.monotonic() + SLOW_EVERY_S
            checks += [check_coverage, _tidy]
        for check in checks:
            with service.database.write() as session:
                check(service, session)


def _check_clock(service: Service, session: Session) -> None:
    watch_clock(service, session, elapsed_s=QUICK_EVERY_S)


def _tidy(service: Service, session: Session) -> None:
    trim_log(session)
    if cutoff := age_cutoff(session, service.clock(), ROUTINE_KEPT):
        forget_routine_events(session, cutoff)
