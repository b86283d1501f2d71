"""Takes the cameras' passes, and stores each once the disk and the database allow."""

import logging
import threading
from collections import deque
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from prometheus_client import Gauge
from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.intake.spool import LivePass, Spool
from hoofwatch.runtime.service import Service
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera

RUN_MARK_LENGTH = 8
"""A live pass's id ends with a mark of the process that saw it."""
HELD_IN_MEMORY = 500  # while the disk is full; about 100 MB
UNSTORED = "passes_unstored"
_SAME_WALK = timedelta(seconds=1.5)
_RETRY_S = 1.0

log = logging.getLogger(__name__)
WAITING = Gauge("hoofwatch_passes_waiting", "Passes that have not yet reached the database.")


class PassWriter:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._spool = Spool(service.settings.data_dir / "spool")
        self._held: deque[LivePass] = deque()
        self._arrived = threading.Event()
        self._refused: set[Path] = set()  # tried again at the next start, perhaps by a new release
        self._draining = threading.Lock()

    def add(self, live: LivePass) -> None:
        try:
            self._spool.put(live)
        except OSError as error:
            has_room = len(self._held) < HELD_IN_MEMORY
            log.error("a pass is %s: %s", "held in memory" if has_room else "lost", error)
            if has_room:
                self._held.append(live)
        self._arrived.set()

    def run(self, service: Service) -> None:
        if not self._refused:
            with service.database.write() as session:
                resolve_problem(session, UNSTORED, "", service.clock())
        while not service.stopping.is_set():
            self._arrived.clear()
            self.drain()
            self._arrived.wait(_RETRY_S)

    def drain(self) -> None:
        """Stores what waits, oldest first, as far as the database and the disk allow."""
        with self._draining:
            waiting = [path for path in self._spool.waiting() if path not in self._refused]
            WAITING.set(len(waiting) + len(self._held))
            try:
                self._respool()
                for path in waiting:
                    self._store_file(path)
                while self._held:
                    self._store(self._held[0])
                    self._held.popleft()
            except (*DATABASE_AWAY, OSError) as error:
                log.warning("passes wait: %s", str(error).splitlines()[0])

    def _respool(self) -> None:
        """Moves the passes that are held in memory to the disk, if it has room again."""
        with suppress(OSError):
            while self._held:
                self._spool.put(self._held[0])
                self._held.popleft()
                self._arrived.set()

    def _store_file(self, path: Path) -> None:
        try:
            self._store(self._spool.read(path))
        except FileNotFoundError:
            if path.exists():  # otherwise another worker on this host has stored it
                raise
        except (*DATABASE_AWAY, OSError):
            raise
        except Exception:
            log.exception("%s could not be stored", path)
            self._refused.add(path)
            message = f"Some passes could not be stored, and are kept in {self._spool.folder}."
            with self._service.database.write() as session:
                raise_problem(session, UNSTORED, "", message, self._service.clock())
        else:
            path.unlink(missing_ok=True)

    def _store(self, live: LivePass) -> None:
        with self._service.database.read() as session:
            name = session.get_one(Camera, live.camera_id).name
            if _seen_by_another(session, live):
                return
        origin = Origin(
            pass_id=live.pass_id,
            source=name,
            observed_at=live.observed_at,
            moves_state=True,
            camera_id=live.camera_id,
            clip=live.clip,
        )
        ingest(self._service, live.finished, origin)


def _seen_by_another(session: Session, live: LivePass) -> bool:
    """Whether another worker stored her, having taken over while this one was cut off."""
    at = live.observed_at
    twins = select(Pass.id).where(
        Pass.camera_id == live.camera_id,
        Pass.observed_at.between(at - _SAME_WALK, at + _SAME_WALK),
        Pass.direction == live.finished.direction,
        Pass.recording_id.is_(None),
        ~Pass.id.endswith(live.pass_id[-RUN_MARK_LENGTH:]),
    )
    return session.scalar(twins.limit(1)) is not None
