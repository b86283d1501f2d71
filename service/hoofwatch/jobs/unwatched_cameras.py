"""Marks a camera offline when no worker is running it."""

import time

from hoofwatch.runtime.leases import Leases
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.cameras import LEASE_JOB, all_cameras, set_offline

ROLE = Role.UPKEEP
GRACE_S = 12.0  # for another worker to take it over


def run(service: Service) -> None:
    leases = Leases(LEASE_JOB, owner="")
    unwatched_since: dict[str, float] = {}
    for _ in service.ticks(2):
        with service.database.write() as session:
            leases.look(session)
            unwatched = [
                camera for camera in all_cameras(session) if not leases.is_taken(camera.id)
            ]
            now_s = time.monotonic()
            unwatched_since = {one.id: unwatched_since.get(one.id, now_s) for one in unwatched}
            for camera in unwatched:
                if now_s - unwatched_since[camera.id] > GRACE_S:
                    set_offline(session, camera, "no worker is running it", service.clock())
