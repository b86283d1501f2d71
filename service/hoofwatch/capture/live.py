"""The capture thread: keeps a camera connected and its frames in a queue."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from hoofwatch.capture.frame import Frame
from hoofwatch.capture.queue import Arrival, FrameQueue
from hoofwatch.errors import InputError

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 2.5
_STEADY_FRAMES = 50  # a connection that gave this many was working, so is retried at once


class LiveCapture(threading.Thread):
    """Reconnects after an `InputError`. Any other error ends it, and `alive_at` stops moving."""

    def __init__(self, connect: Callable[[], Iterator[Frame]]) -> None:
        super().__init__(name="capture", daemon=True)
        self.queue = FrameQueue()
        self.frames = 0
        self.fault: str | None = None
        self.size: tuple[int, int] | None = None
        self.fps: float | None = None
        self.last_frame_at: float | None = None
        self.alive_at = time.monotonic()
        self._connect = connect

    def run(self) -> None:
        retry_s = FIRST_RETRY_S
        for connection in itertools.count():
            before = self.frames
            try:
                self._read(connection)
            except InputError as error:
                self.fault = str(error)
            self.alive_at = time.monotonic()
            steady = self.frames - before >= _STEADY_FRAMES
            retry_s = FIRST_RETRY_S if steady else min(2 * retry_s, LONGEST_RETRY_S)
            time.sleep(retry_s)

    def _read(self, connection: int) -> None:
        times_s: deque[float] = deque(maxlen=_STEADY_FRAMES)
        for frame in self._connect():
            self.alive_at = self.last_frame_at = time.monotonic()
            self.queue.put(Arrival(frame, connection, self.alive_at))
            self.frames, self.fault, self.size = self.frames + 1, None, frame.picture.size
            times_s.append(frame.time_s)
            if len(times_s) > 1:
                self.fps = (len(times_s) - 1) / (times_s[-1] - times_s[0])


def paced(connect: Callable[[], Iterator[Frame]]) -> Iterator[Frame]:
    """Frames no sooner than their times, as a camera would give them."""
    started = time.monotonic()
    for frame in connect():
        time.sleep(max(0.0, started + frame.time_s - time.monotonic()))
        yield frame
