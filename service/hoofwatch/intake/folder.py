"""A camera that is a folder: each video that a recorder finishes there becomes a recording."""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import delete, select

from hoofwatch.capture.address import check_source
from hoofwatch.capture.video import VIDEO_ENDINGS, probe
from hoofwatch.errors import InputError
from hoofwatch.intake.runner import Runner
from hoofwatch.intake.uploads import Upload, accept, staging, waiting_count, watchable_folders
from hoofwatch.runtime.service import Service
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.tables.sources import Camera, WatchedFile

SCAN_EVERY_S = 5.0
_MOST_WAITING = 8  # each is a copy, so a folder of last year's video must not be taken at once

log = logging.getLogger(__name__)


class FolderRunner(Runner):
    """Never changes or removes the folder's files."""

    def __init__(self, service: Service, camera: Camera) -> None:
        super().__init__(service, camera)
        self._state = "connecting"
        self._last_seen: set[str] = set()

    @property
    def state(self) -> str:
        return self._state

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                self.scan()
                self._state, self.status.detail = "online", None
            except (OSError, InputError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                self._state, self.status.detail = "offline", f"its folder gave the error: {cause}"
            except DATABASE_AWAY:
                log.warning("camera %s waits for the database", self.camera.name)
            self.stopping.wait(SCAN_EVERY_S)

    def scan(self) -> None:
        """Takes the files that have not changed since the last scan, oldest first."""
        check_source(self.camera.source, watchable_folders(self.service.settings))
        files = {
            _fingerprint(path, stat): (stat.st_mtime, path)
            for path, stat in _videos(self.camera.source)
        }
        settled, self._last_seen = files.keys() & self._last_seen, set(files)
        own = WatchedFile.camera_id == self.camera.id
        with self.service.database.read() as session:
            taken = set(session.scalars(select(WatchedFile.fingerprint).where(own)))
            room = max(0, _MOST_WAITING - waiting_count(session))
        for fingerprint in sorted(settled - taken, key=files.__getitem__)[:room]:
            with suppress(FileNotFoundError):
                self._take(fingerprint, *files[fingerprint])
        # An empty folder may be a share that is not mounted, whose files will be back.
        if files and (gone := sorted(taken - files.keys())[:500]):
            with self.service.database.write() as session:
                session.execute(delete(WatchedFile).where(own, WatchedFile.fingerprint.in_(gone)))

    def _take(self, fingerprint: str, written_s: float, path: Path) -> None:
        with staging(self.service) as folder:
            copy = shutil.copyfile(path, folder / "video")
            duration_s = 0.0
            with suppress(InputError):  # it will be a failed recording, with its cause
                duration_s = probe(copy).duration_s or 0.0
            began = datetime.fromtimestamp(written_s, UTC) - timedelta(seconds=duration_s)
            accept(self.service, Upload(copy, path.name, self.camera.id, began))
        with self.service.database.write() as session:
            session.merge(WatchedFile(camera_id=self.camera.id, fingerprint=fingerprint))


def _videos(folder: str) -> Iterator[tuple[Path, os.stat_result]]:
    """Links are not followed: they could lead out of the folder."""
    for entry in list(os.scandir(folder)):
        path = Path(entry.path)
        if entry.name.startswith("."):
            continue
        with suppress(FileNotFoundError, PermissionError):
            if entry.is_dir(follow_symlinks=False):
                yield from _videos(entry.path)
            elif entry.is_file(follow_symlinks=False) and path.suffix.lower() in VIDEO_ENDINGS:
                yield path, entry.stat()


def _fingerprint(path: Path, stat: os.stat_result) -> str:
    mark = os.fsencode(f"{path}\0{stat.st_size}\0{stat.st_mtime_ns}")
    return hashlib.sha256(mark).hexdigest()[:24]
