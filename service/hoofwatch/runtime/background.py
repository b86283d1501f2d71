"""Restarts a background job that fails."""

import logging
from collections.abc import Callable

from prometheus_client import Counter

from hoofwatch.runtime.service import Service
from hoofwatch.store.database import DATABASE_AWAY

RESTART_AFTER_S = 2.0

log = logging.getLogger(__name__)
FAILURES = Counter("hoofwatch_job_failures", "Background jobs that failed and restarted.", ["job"])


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
