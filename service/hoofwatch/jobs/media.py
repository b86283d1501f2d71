"""Keeps clips and pictures within their caps."""

import time

from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.upkeep.purge import purge_media, space_wanted, sweep_leftovers

ROLE = Role.UPKEEP
EVERY_S = 1800.0


def run(service: Service) -> None:
    purged_s = time.monotonic() - EVERY_S
    for _ in service.ticks(60):
        if time.monotonic() - purged_s >= EVERY_S or space_wanted(service):
            sweep_leftovers(service)
            purge_media(service)
            purged_s = time.monotonic()
