"""The bounded queue between a camera's decoder and its tracker."""

import threading
import time
from collections import deque
from dataclasses import dataclass

from hoofwatch.capture.frame import Frame

QUEUE_BYTES = 64 * 2**20  # nearly two seconds of 720p
QUEUE_FRAMES = 50
LONGEST_DELAY_S = 8.0  # well above the time for which an empty lane's packets are held


@dataclass(frozen=True)
class Arrival:
    frame: Frame
    connection: int  # frames' times start again with each
    at: float  # on the monotonic clock


class FrameQueue:
    """When it is full, a fresh frame waits for room. A late one drops the oldest, and counts it."""

    def __init__(self) -> None:
        self.dropped = 0
        self._arrivals: deque[Arrival] = deque()
        self._changed = threading.Condition()

    def put(self, arrival: Arrival) -> None:
        picture = arrival.frame.picture
        fitting = QUEUE_BYTES // (picture.y.size + picture.u.size + picture.v.size)
        most = min(max(2, fitting), QUEUE_FRAMES)
        with self._changed:
            patience_s = arrival.at + LONGEST_DELAY_S - time.monotonic()
            self._changed.wait_for(lambda: len(self._arrivals) < most, patience_s)
            while len(self._arrivals) >= most:
                self._arrivals.popleft()
                self.dropped += 1
            self._arrivals.append(arrival)
            self._changed.notify()

    def get(self, timeout_s: float) -> Arrival | None:
        with self._changed:
            ready = self._changed.wait_for(lambda: self._arrivals, timeout_s)
            self._changed.notify()
            return self._arrivals.popleft() if ready else None
