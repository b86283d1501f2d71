"""Slows the guessing of keys without shutting out a program that already holds one."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

MAX_WRONG_KEYS = 10
WINDOW_S = 60
MAX_ADDRESSES = 10_000


@dataclass
class _Record:
    proven: set[str] = field(default_factory=set)
    wrong: dict[str, float] = field(default_factory=dict)


class Throttle:
    """Counts only distinct wrong keys, so a script that repeats a revoked one locks nobody out."""

    def __init__(self, seconds: Callable[[], float] = time.monotonic) -> None:
        self._seconds = seconds
        self._records: OrderedDict[str, _Record] = OrderedDict()
        self._lock = threading.Lock()

    def admits(self, address: str, digest: str) -> bool:
        with self._lock:
            record = self._record(address)
            oldest = self._seconds() - WINDOW_S
            record.wrong = {tried: at for tried, at in record.wrong.items() if at > oldest}
            return digest in record.proven or len(record.wrong) < MAX_WRONG_KEYS

    def note(self, address: str, digest: str, *, right: bool) -> None:
        with self._lock:
            record = self._record(address)
            if right:
                record.proven.add(digest)
            else:
                record.wrong[digest] = self._seconds()

    def _record(self, address: str) -> _Record:
        record = self._records.setdefault(address, _Record())
        self._records.move_to_end(address)
        if len(self._records) > MAX_ADDRESSES:
            self._records.popitem(last=False)
        return record
