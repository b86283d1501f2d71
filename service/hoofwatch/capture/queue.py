"""The bounded queue between a camera's decoder and its tracker."""

import threading
from collections import deque
from dataclasses import dataclass

from hoofwatch.capture.frame import Frame

QUEUE_BYTES = 64 * 2**20  # nearly two seconds of 720p
QUEUE_FRAMES = 50


@dataclass(frozen=True)
class Arrival:
    frame: Frame
    connection: int  # frames' times start again with each
    at: float  # on the monotonic clock


class FrameQueue:
    """Drops its oldest frame when full, so that a slow reader sees the present, and counts it."""

    def __init__(self) -> None:
        self.dropped = 0
        self._arrivals: deque[Arrival] = deque()
        self._filled = threading.Condition()

    def put(self, arrival: Arrival) -> None:
        picture = arrival.frame.picture
        fitting = QUEUE_BYTES // (picture.y.size + picture.u.size + picture.v.size)
        with self._filled:
            while len(self._arrivals) >= min(max(2, fitting), QUEUE_FRAMES):
                self._arrivals.popleft()
                self.dropped += 1
            self._arrivals.append(arrival)
            self._filled.notify()

    def get(self, timeout_s: float) -> Arrival | None:
        with self._filled:
            ready = self._filled.wait_for(lambda: self._arrivals, timeout_s)
            return self._arrivals.popleft() if ready else None
