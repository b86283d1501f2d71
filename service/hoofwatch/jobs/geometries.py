"""Keeps each camera's geometry and recent scores up to date, and its tracks within their cap."""

import time
from datetime import datetime

from hoofwatch.calibration.tracks import cameras_with_news, prune_tracks
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role

ROLE = Role.UPKEEP
PRUNE_EVERY_S = 3600.0


def run(service: Service) -> None:
    looked_at: dict[str, datetime] = {}
    pruned_s = time.monotonic()
    for _ in service.ticks(5):
        now = service.clock()
        with service.database.read() as session:
            due = cameras_with_news(session, looked_at, now)
        for camera_id in due:
            from hoofwatch.calibration.geometry import (
                keep_up,  # loads the scorer, so only if needed
            )

            keep_up(service, camera_id)
            looked_at[camera_id] = now
        if time.monotonic() - pruned_s >= PRUNE_EVERY_S:
            prune_tracks(service)
            pruned_s = time.monotonic()
