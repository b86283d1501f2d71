"""Analyses uploaded recordings."""

from hoofwatch.settings import Role
from hoofwatch.workers.service import Service
from hoofwatch.workers.uploads import waiting_count

ROLE = Role.RECORDINGS


def run(service: Service) -> None:
    for _ in service.ticks(0.25):
        with service.database.read() as session:
            needed = waiting_count(session)
        if needed:
            from hoofwatch.workers.recordings import analyse_recordings

            analyse_recordings(service)
