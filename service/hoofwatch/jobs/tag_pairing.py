"""Pairs tag reads with passes."""

from sqlalchemy import select

from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.tables.tags import TagReader

ROLE = Role.UPKEEP


def run(service: Service) -> None:
    for _ in service.ticks(10):
        with service.database.read() as session:
            needed = session.scalar(select(TagReader.id).limit(1))
        if needed:
            from hoofwatch.tags.pairing import pair_due_reads

            pair_due_reads(service)
