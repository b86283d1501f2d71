"""Listens to the tag readers that have a serial port or a TCP address.

Every worker with the cameras role tries each reader, since only one host has its cable. A read that
reaches two of them is stored once.
"""

import threading
import time
from collections import deque
from contextlib import suppress
from datetime import datetime
from itertools import islice

from sqlalchemy import select

from hoofwatch.capture.tags import open_reader, read_lines
from hoofwatch.herd.tag_lines import Line
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.tables.sources import Camera
from hoofwatch.store.tables.tags import TagReader
from hoofwatch.store.tags import note_reader
from hoofwatch.tags.reader_faults import take_lines

ROLE = Role.CAMERAS
RETRY_AFTER_S = 2.0
REPORT_EVERY_S = 10.0
MAX_WAITING = 100_000  # lines kept in memory while the database is away
MOST_AT_ONCE = 2000  # lines stored in one write


class Listener:
    """A thread that stamps each line as it arrives, so a slow database cannot make it late."""

    def __init__(self, service: Service, source: str, baud: int) -> None:
        self.lines: deque[tuple[Line, datetime]] = deque(maxlen=MAX_WAITING)
        self.fault: str | None = "connecting"
        self.reported_s = time.monotonic() - REPORT_EVERY_S + 1  # first, a moment to connect
        self.stop = threading.Event()
        threading.Thread(target=self._listen, args=(service, source, baud), daemon=True).start()

    def _listen(self, service: Service, source: str, baud: int) -> None:
        while not self.stop.is_set():
            try:
                with open_reader(source, baud) as port:
                    self.fault = None
                    for line in read_lines(port, self.stop):
                        self.lines.append((line, service.clock()))
            except (OSError, ValueError) as error:  # pyserial's ValueError is an unusable baud rate
                self.fault = str(error)
                self.stop.wait(RETRY_AFTER_S)


def run(service: Service) -> None:
    listeners: dict[tuple[str, str, int], Listener] = {}
    try:
        for _ in service.ticks(1):
            with suppress(*DATABASE_AWAY):  # the listeners keep their reads meanwhile
                _follow_settings(service, listeners)
                _store(service, listeners)
        _store(service, listeners)
    finally:
        for listener in listeners.values():
            listener.stop.set()


def _follow_settings(service: Service, listeners: dict[tuple[str, str, int], Listener]) -> None:
    wired = (
        select(TagReader.id, TagReader.source, TagReader.baud).join(Camera).where(~Camera.removed)
    )
    with service.database.read() as session:
        wanted = {(id, source, baud) for id, source, baud in session.execute(wired) if source}
    for key in listeners.keys() - wanted:
        listeners.pop(key).stop.set()
    for key in wanted - listeners.keys():
        listeners[key] = Listener(service, *key[1:])


def _store(service: Service, listeners: dict[tuple[str, str, int], Listener]) -> None:
    for (reader_id, _, _), listener in listeners.items():
        lines = list(islice(listener.lines.copy(), MOST_AT_ONCE))
        if not lines and time.monotonic() - listener.reported_s < REPORT_EVERY_S:
            continue
        with service.database.write() as session:
            if reader := session.get(TagReader, reader_id):
                take_lines(session, reader, lines, service.clock())
                note_reader(session, reader, listener.fault, service.clock())
        listener.reported_s = time.monotonic()
        for _ in lines:
            listener.lines.popleft()
