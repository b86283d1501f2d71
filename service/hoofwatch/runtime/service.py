"""What routes and background jobs share."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from sqlalchemy.exc import SQLAlchemyError

from hoofwatch.pipeline.vision import Vision
from hoofwatch.settings import Settings
from hoofwatch.store.database import Database
from hoofwatch.store.media import Media
from hoofwatch.store.tables.farm import THE_FARM, Farm

Clock = Callable[[], datetime]

FOLLOW_FARM_S = 1.0


def system_clock() -> datetime:
    return datetime.now(UTC)


class Service:
    """It connects only when first used, so each worker process can make its own."""

    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.clock = clock
        self.database = Database(settings)
        self.media = Media(settings.data_dir / "media")
        self.vision = Vision()
        self.stopping = threading.Event()
        self._host_zone = settings.timezone
        self._farm_lock = threading.Lock()
        self._farm_due_s = 0.0

    def follow_farm(self, *, at_once: bool = False) -> None:
        """Copies the farm's stored name and zone into `settings`, unless a setting gives them.

        Each request and each tick of a job calls this, so `settings.timezone` is within a second
        of the database on every host. Read it when it is needed, and do not keep it.
        """
        if not at_once and time.monotonic() < self._farm_due_s:
            return
        if not self._farm_lock.acquire(blocking=at_once or not self._farm_due_s):
            return  # another thread is asking, and may be waiting for a database that is away
        try:
            with suppress(SQLAlchemyError), self.database.read() as session:
                farm = session.get(Farm, THE_FARM) or Farm()
                zone = ZoneInfo(farm.timezone) if farm.timezone else self._host_zone
                for name, value in (("farm_name", farm.name), ("timezone", zone)):
                    if name not in self.settings.model_fields_set:
                        vars(self.settings)[name] = value  # assigning would mark it as given
        finally:
            self._farm_due_s = time.monotonic() + FOLLOW_FARM_S
            self._farm_lock.release()

    def ticks(self, interval_s: float) -> Iterator[None]:
        """Yields at once, and then after each interval until the service stops."""
        while not self.stopping.is_set():
            self.follow_farm()
            yield
            self.stopping.wait(interval_s)
