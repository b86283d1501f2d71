"""Drops old loose flanks and tag reads, and describes stored coats again after an upgrade."""

from hoofwatch.cows.flanks import LOOSE_FLANKS_LAST, any_gallery, drop_loose_flanks
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.clock import age_cutoff
from hoofwatch.store.tags import READS_LAST, drop_reads

ROLE = Role.UPKEEP


def run(service: Service) -> None:
    for _ in service.ticks(3600):
        tidy(service)


def tidy(service: Service) -> None:
    with service.database.write() as session:
        for drop, age in ((drop_loose_flanks, LOOSE_FLANKS_LAST), (drop_reads, READS_LAST)):
            if cutoff := age_cutoff(session, service.clock(), age):
                drop(session, cutoff)
        needed = any_gallery(session)
    if needed:
        from hoofwatch.cows.gallery import refresh_descriptors

        refresh_descriptors(service)
