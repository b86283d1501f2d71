"""Looks again at passes that were in doubt, once their milking is over."""

from sqlalchemy import exists, select

from hoofwatch.settings import Role
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.workers.service import Service

ROLE = Role.UPKEEP


def run(service: Service) -> None:
    for _ in service.ticks(60):
        with service.database.read() as session:
            needed = session.scalar(select(exists().where(Sighting.review_at <= service.clock())))
        if needed:
            from hoofwatch.workers.roll_call import call_rolls

            call_rolls(service)
