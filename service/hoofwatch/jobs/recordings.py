"""Analyses uploaded recordings."""

from hoofwatch.intake.kept_files import kept_folder
from hoofwatch.intake.uploads import waiting_count
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role

ROLE = Role.RECORDINGS


def run(service: Service) -> None:
    for _ in service.ticks(0.25):
        with service.database.read() as session:
            needed = waiting_count(session) or any(kept_folder(service.settings).glob("*"))
        if needed:
            from hoofwatch.intake.recordings import analyse_recordings

            analyse_recordings(service)
