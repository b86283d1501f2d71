"""Closes the lameness alerts that no later pass can: nameless ones, and those of cows that left."""

from sqlalchemy import false, select, update

from hoofwatch.herd.animals import GONE
from hoofwatch.herd.rules import STALE_AFTER
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.clock import age_cutoff
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Episode

ROLE = Role.UPKEEP


def run(service: Service) -> None:
    for _ in service.ticks(600):
        lapse_alerts(service)


def lapse_alerts(service: Service) -> None:
    now = service.clock()
    with service.database.write() as session:
        gone = Episode.cow_id.in_(select(Cow.id).where(Cow.status.in_(GONE)))
        cutoff = age_cutoff(session, now, STALE_AFTER)
        nameless = Episode.cow_id.is_(None) & (Episode.detected_at < cutoff) if cutoff else false()
        lapsed = update(Episode).where(Episode.state == "open", gone | nameless)
        session.execute(lapsed.values(state="lapsed", ended_at=now))
