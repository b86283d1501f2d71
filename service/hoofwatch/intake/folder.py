"""A camera that is a folder: each video that a recorder finishes there becomes a recording."""

import errno
import hashlib
import logging
import os
import shutil
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from stat import S_ISREG

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hoofwatch.capture.address import check_source
from hoofwatch.capture.dating import Clues, start_of
from hoofwatch.capture.files import videos_in
from hoofwatch.capture.runs import in_number_order
from hoofwatch.errors import InputError
from hoofwatch.intake.runner import Runner
from hoofwatch.intake.uploads import UNFINISHED, Upload, accept, staging, watchable_folders
from hoofwatch.runtime.service import Service
from hoofwatch.settings import GIGABYTE
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.tables.sources import Camera, Recording, WatchedFile

SCAN_EVERY_S = 5.0
SILENT_AFTER = timedelta(hours=36)  # without a new video, which is more than two milkings
# Each is a copy, so a folder of last year's video must not be taken at once.
_MOST_FILES, _MOST_BYTES, _FEW_WAITING = 200, GIGABYTE, 2
_FAILURES_IN_A_ROW = 3
_SCANNING_SHARE = 0.03  # of a core, at most, so a folder of very many files is scanned less often

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Video:
    path: Path
    stat: os.stat_result

    @cached_property
    def fingerprint(self) -> str:
        mark = os.fsencode(f"{self.path}\0{self.stat.st_size}\0{self.stat.st_mtime_ns}")
        return hashlib.sha256(mark).hexdigest()[:24]


class FolderRunner(Runner):
    """Never changes or removes the folder's files."""

    def __init__(self, service: Service, camera: Camera) -> None:
        super().__init__(service, camera)
        self._state, self._folder = "connecting", Path(camera.source)
        self._last_seen: dict[Path, str] = {}
        self._places: dict[Path, tuple[float, list[str]]] = {}
        self._faults: dict[Path, OSError] = {}
        self._pause_s = SCAN_EVERY_S

    @property
    def state(self) -> str:
        return self._state

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                self.scan()
                self._judge()
            except (OSError, InputError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                self._state, self.status.detail = "offline", f"its folder gave the error: {cause}"
            except DATABASE_AWAY:
                log.warning("camera %s waits for the database", self.camera.name)
            self.stopping.wait(self._pause_s)

    def scan(self) -> None:
        """Takes the files that have not changed since the last scan, earliest first."""
        check_source(self.camera.source, watchable_folders(self.service.settings))
        os.scandir(self._folder).close()  # a fault of the folder itself is not one of its files'
        began_s, before = time.thread_time(), self._last_seen
        # A file's fault stands until it is tried again. A subfolder's is met in every scan.
        self._faults = {path: fault for path, fault in self._faults.items() if path in before}
        videos = [
            video for path in videos_in(self._folder, self._skip) for video in self._stat(path)
        ]
        self._last_seen = {video.path: video.fingerprint for video in videos}
        own = WatchedFile.camera_id == self.camera.id
        with self.service.database.read() as session:
            taken = set(session.scalars(select(WatchedFile.fingerprint).where(own)))
            has_room = _busy_count(session, self.camera.id) <= _FEW_WAITING
        self._pause_s = max(SCAN_EVERY_S, (time.thread_time() - began_s) / _SCANNING_SHARE)
        new = [video for video in videos if video.fingerprint not in taken]
        self._places = {v.path: self._places.get(v.path) or self._place_of(v) for v in new}
        new.sort(key=lambda video: self._places[video.path])
        settled = [video for video in new if before.get(video.path) == video.fingerprint]
        # While files are being copied in out of order, a gap between them is about to be filled.
        arriving = settled and any(v.path not in before for v in new[: new.index(settled[-1])])
        done = self._take(settled, len(new)) if settled and has_room and not arriving else 0
        self.status.files_waiting = len(new) - done
        # An empty folder may be a share that is not mounted, whose files will be back.
        gone = sorted(taken - set(self._last_seen.values()))[:500]
        if videos and gone and self._faults.keys() <= self._last_seen.keys():
            with self.service.database.write() as session:
                session.execute(delete(WatchedFile).where(own, WatchedFile.fingerprint.in_(gone)))

    def _skip(self, error: OSError) -> None:
        """A recorder removes its old files, and a disk's `lost+found` is never for us to read."""
        if not isinstance(error, FileNotFoundError) and Path(error.filename).name != "lost+found":
            self._faults[Path(error.filename)] = error

    def _stat(self, path: Path) -> list[_Video]:
        """Links are not followed: they could lead out of the folder."""
        try:
            return [_Video(path, stat)] if S_ISREG((stat := path.lstat()).st_mode) else []
        except OSError as error:
            self._skip(error)
            return []

    def _place_of(self, video: _Video) -> tuple[float, list[str]]:
        """By the time in its name, or else by its name: a copy's modification time says nothing."""
        name = str(video.path.relative_to(self._folder))
        start = start_of(Clues(name), self.service.settings.timezone, self.service.clock())
        return start.at.timestamp() if start else 0.0, in_number_order(name)

    def _take(self, settled: list[_Video], new_count: int) -> int:
        """Queues the first of them together, and returns how many are dealt with."""
        copies: dict[_Video, Path] = {}
        unreadable = size = 0
        with staging(self.service) as scratch:
            for video in settled:
                if len(copies) == _MOST_FILES or size > _MOST_BYTES or self.stopping.is_set():
                    break
                if self._copy(video.path, copy := scratch / video.fingerprint):
                    copies[video], size = copy, size + video.stat.st_size
                else:
                    unreadable += 1
            more = len(copies) + unreadable < new_count
            if copies:
                accept(self.service, [self._upload(v, copy, more) for v, copy in copies.items()])
                with self.service.database.write() as session:
                    for video in copies:
                        session.merge(
                            WatchedFile(camera_id=self.camera.id, fingerprint=video.fingerprint)
                        )
        return len(copies) + unreadable

    def _copy(self, path: Path, copy: Path) -> bool:
        """False if the file cannot be read. A fault of our own disk is raised."""
        self._faults.pop(path, None)
        with copy.open("wb") as target:
            try:
                with path.open("rb") as source:
                    shutil.copyfileobj(source, target)
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                self._skip(OSError(error.errno, error.strerror, str(path)))
                return False
        return True

    def _upload(self, video: _Video, copy: Path, more: bool) -> Upload:
        name, at = (
            video.path.relative_to(self._folder),
            datetime.fromtimestamp(video.stat.st_mtime, UTC),
        )
        return Upload(copy, str(name), self.camera.id, modified_at=at, more_has_come=more)

    def _judge(self) -> None:
        own = select(Recording).filter_by(camera_id=self.camera.id)
        own = own.where(Recording.watched_path.is_not(None)).order_by(Recording.created_at.desc())
        with self.service.database.read() as session:
            last_at = session.scalar(own.with_only_columns(Recording.created_at).limit(1))
            latest = session.scalars(own.where(~UNFINISHED).limit(_FAILURES_IN_A_ROW)).all()
        status, faults = self.status, list(self._faults.values())
        status.last_file_at, status.files_unreadable = last_at, len(faults)
        unreadable = (
            faults and f"{Path(faults[0].filename).name}: {str(faults[0].strerror).lower()}"
        )
        if faults and not last_at:
            fault = f"none of its files can be read ({unreadable})"
        elif latest and all(one.state == "failed" and not one.passes for one in latest):
            fault = f"its files cannot be analysed ({latest[0].error})"
        elif last_at and not status.files_waiting and self.service.clock() - last_at > SILENT_AFTER:
            fault = "its recorder has saved no new video for 36 hours"
        else:
            fault = None
        self._state, status.detail = "offline" if fault else "online", fault or unreadable or None


def _busy_count(session: Session, camera_id: str) -> int:
    """Its recordings that are waiting for a worker, and not for a later time."""
    own = select(func.count()).where(UNFINISHED, Recording.wait_until.is_(None))
    return session.scalar(own.where(Recording.camera_id == camera_id)) or 0
