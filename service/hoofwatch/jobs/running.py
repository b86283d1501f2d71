"""Runs each job of this process's roles in a thread of its own."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hoofwatch.jobs import (
    backups,
    cameras,
    checks,
    deliveries,
    galleries,
    geometries,
    lapse_alerts,
    media,
    recordings,
    roll_calls,
    tag_pairing,
    tag_readers,
    unwatched_cameras,
)
from hoofwatch.runtime.background import keep_running
from hoofwatch.runtime.service import Service

STOP_WITHIN_S = 20.0
JOBS = (
    backups,
    cameras,
    checks,
    deliveries,
    galleries,
    geometries,
    lapse_alerts,
    media,
    recordings,
    roll_calls,
    tag_pairing,
    tag_readers,
    unwatched_cameras,
)


def jobs_of(service: Service) -> dict[str, Callable[[Service], None]]:
    """By the name of each job's module, which labels its metrics."""
    roles = service.settings.roles
    return {job.__name__.rpartition(".")[2]: job.run for job in JOBS if job.ROLE in roles}


@contextmanager
def running_jobs(service: Service) -> Iterator[None]:
    threads = [
        threading.Thread(target=keep_running, name=name, args=(service, name, run), daemon=True)
        for name, run in jobs_of(service).items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        service.stopping.set()
        deadline = time.monotonic() + STOP_WITHIN_S
        for thread in threads:
            thread.join(max(0.0, deadline - time.monotonic()))
