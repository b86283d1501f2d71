"""Looks again at passes that were in doubt, once their milking is over."""

from sqlalchemy import exists, select

from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.tables.gallery import Sighting

ROLE = Role.UPKEEP


def run(service: Service) -> None:
    for _ in service.ticks(60):
        with service.database.read() as session:
            needed = session.scalar(select(exists().where(Sighting.review_at <= service.clock())))
        if needed:
            from hoofwatch.cows.roll_call import call_rolls  # loads OpenCV, so only if needed

            call_rolls(service)
