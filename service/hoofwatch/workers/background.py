"""Runs each job of this process's roles in a thread, and restarts one that fails."""

import importlib
import logging
import pkgutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import Counter

from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.workers import jobs
from hoofwatch.workers.service import Service

RESTART_AFTER_S = 2.0
STOP_WITHIN_S = 20.0

log = logging.getLogger(__name__)
FAILURES = Counter("hoofwatch_job_failures", "Background jobs that failed and restarted.", ["job"])


def jobs_of(service: Service) -> dict[str, Callable[[Service], None]]:
    names = (found.name for found in pkgutil.iter_modules(jobs.__path__))
    modules = {name: importlib.import_module(f"{jobs.__name__}.{name}") for name in names}
    return {name: job.run for name, job in modules.items() if job.ROLE in service.settings.roles}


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


def keep_running(service: Service, name: str, run: Callable[[Service], None]) -> None:
    for _ in service.ticks(RESTART_AFTER_S):
        try:
            run(service)
            return
        except DATABASE_AWAY as error:
            log.warning("%s waits for the database: %s", name, str(error).splitlines()[0])
        except Exception:
            log.exception("%s failed and will restart", name)
        FAILURES.labels(name).inc()
