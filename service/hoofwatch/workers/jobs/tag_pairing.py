"""Pairs tag reads with passes."""

from sqlalchemy import select

from hoofwatch.settings import Role
from hoofwatch.store.tables.tags import TagRead
from hoofwatch.workers.service import Service

ROLE = Role.UPKEEP


def run(service: Service) -> None:
    for _ in service.ticks(5):
        with service.database.read() as session:
            due = session.scalar(
                select(TagRead.id).where(TagRead.due_at <= service.clock()).limit(1)
            )
        if due:
            from hoofwatch.workers.tags import pair_due_reads

            pair_due_reads(service)
