"""What routes and background jobs share."""

import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from hoofwatch.pipeline.vision import Vision
from hoofwatch.settings import Settings
from hoofwatch.store.database import Database
from hoofwatch.store.media import Media

Clock = Callable[[], datetime]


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

    def ticks(self, interval_s: float) -> Iterator[None]:
        """Yields at once, and then after each interval until the service stops."""
        while not self.stopping.is_set():
            yield
            self.stopping.wait(interval_s)
