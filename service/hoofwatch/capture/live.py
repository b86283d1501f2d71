"""The capture thread: keeps a camera connected and its frames in a queue."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from hoofwatch.capture.frame import Frame
from hoofwatch.capture.gate import Wanted
from hoofwatch.capture.queue import Arrival, FrameQueue
from hoofwatch.capture.stream import UNDECODABLE
from hoofwatch.errors import InputError

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 2.5
_STEADY_FRAMES = 50  # a connection that gave this many was working, so is retried at once

Connect = Callable[[Wanted, Callable[[], None]], Iterator[Frame]]
"""`read_stream` with its source given, or a stand-in."""


class LiveCapture(threading.Thread):
    """Reconnects after an `InputError`. Any other error ends it, and `alive_at` stops moving."""

    def __init__(self, connect: Connect, wanted: Wanted) -> None:
        super().__init__(name="capture", daemon=True)
        self.queue = FrameQueue()
        self.frames = 0  # those of an empty lane included, though they are not decoded
        self.fault: str | None = None
        self.size: tuple[int, int] | None = None
        self.fps: float | None = None
        self.clock_rate = 1.0
        self.last_frame_at: float | None = None
        self.alive_at = time.monotonic()
        self._connect, self._wanted = connect, wanted
        self._may_wait = True

    def run(self) -> None:
        retry_s = FIRST_RETRY_S
        for connection in itertools.count():
            before = self.frames
            try:
                self._read(connection)
            except InputError as error:
                self.fault, self._may_wait = str(error), str(error) not in UNDECODABLE
            self.alive_at = time.monotonic()
            steady = self.frames - before >= _STEADY_FRAMES
            retry_s = FIRST_RETRY_S if steady else min(2 * retry_s, LONGEST_RETRY_S)
            time.sleep(retry_s)

    def _waiting(self) -> None:
        """A camera that sends is online before its first key frame, unless the last never came."""
        self.alive_at = time.monotonic()
        if self._may_wait:
            self.last_frame_at, self.fault = self.alive_at, None

    def _read(self, connection: int) -> None:
        recent, counted = deque[tuple[int, float]](), 0
        for frame in self._connect(self._wanted, self._waiting):
            self.alive_at = self.last_frame_at = time.monotonic()
            self.queue.put(Arrival(frame, connection, frame.arrived_at or self.alive_at))
            self.frames, counted = self.frames + frame.index + 1 - counted, frame.index + 1
            self.fault, self.size, self.clock_rate = None, frame.picture.size, frame.clock_rate
            recent.append((frame.index, frame.time_s))
            while len(recent) > 2 and frame.index - recent[1][0] >= _STEADY_FRAMES:
                recent.popleft()
            if len(recent) > 1:
                self.fps = (frame.index - recent[0][0]) / (frame.time_s - recent[0][1])


def paced(feed: Callable[[], Iterator[Frame]], *_: object) -> Iterator[Frame]:
    """Frames no sooner than their times, as a camera would give them."""
    started = time.monotonic()
    for frame in feed():
        time.sleep(max(0.0, started + frame.time_s - time.monotonic()))
        yield replace(frame, arrived_at=started + frame.time_s)
