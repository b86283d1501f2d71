"""Accepts a video: once `accept` returns, the file and its place in the queue are on disk."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.cameras import find_camera
from hoofwatch.store.clock import clock_is_wrong
from hoofwatch.store.durable import PARTIAL_SUFFIX, sync
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.tables.sources import Recording

UNFINISHED = Recording.state.in_(("queued", "running"))
_LONGEST_NAME = 200
_CLOCK_SLACK = timedelta(days=1)


@dataclass(frozen=True)
class Upload:
    path: Path  # in a `staging` folder, from which it is moved
    name: str
    camera_id: str | None = None
    recorded_at: datetime | None = None
    cow_number: str | None = None


def watchable_folders(settings: Settings) -> list[Path]:
    return [settings.data_dir.resolve() / "incoming", *settings.camera_folders]


def uploads_folder(settings: Settings) -> Path:
    return settings.data_dir / "uploads"


@contextmanager
def staging(service: Service) -> Iterator[Path]:
    """A scratch folder on the data disk. The system's own is often small, or held in memory."""
    folder = uploads_folder(service.settings)
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", folder) as scratch:
        yield Path(scratch)


def accept(service: Service, upload: Upload) -> Recording:
    """The same file twice is one recording. Sending a failed one again gives it another try."""
    with upload.path.open("rb") as file:
        recording_id = hashlib.file_digest(file, "sha256").hexdigest()[:32]
    sync(upload.path)
    folder = uploads_folder(service.settings)
    with service.database.write() as session:
        known = session.get(Recording, recording_id)
        if known and known.state != "failed":
            return known
        # Inside the write, so that it cannot cross with the removal of a finished recording's file.
        upload.path.replace(folder / recording_id)
        sync(folder)
        sync(folder.parent)
        recording = Recording(
            id=recording_id,
            name="".join(filter(str.isprintable, upload.name))[-_LONGEST_NAME:] or "video",
            camera_id=upload.camera_id,
            recorded_at=upload.recorded_at,
            cow_number=upload.cow_number,
            created_at=service.clock(),
            state="queued",
            progress=0.0,
            passes=0,
            error=None,
        )
        return session.merge(recording)


def find_recording(session: Session, recording_id: str) -> Recording | None:
    return session.get(Recording, recording_id)


def page_of_recordings(
    session: Session, paging: Paging, period: Period, state: str | None
) -> tuple[list[Recording], str | None]:
    """Newest upload first."""
    query = select(Recording).where(*period.covers(Recording.created_at))
    query = query.filter_by(state=state) if state else query
    return paging.fetch(session, query, Recording.created_at, Recording.id, descending=True)


def camera_and_time(
    service: Service, camera: str | None, recorded_at: datetime | None
) -> tuple[str | None, datetime | None]:
    """Checks what a user says of a recording. The camera is an id or a name; gives the id."""
    with service.database.read() as session:
        now, known = service.clock(), camera and find_camera(session, camera)
        if recorded_at and recorded_at > now + _CLOCK_SLACK and not clock_is_wrong(session, now):
            raise InputError("recorded_at: is in the future")
    if camera and not known:
        raise InputError(f"camera: none has the id or name {camera!r}")
    return known.id if known else None, recorded_at


def waiting_count(session: Session) -> int:
    return session.scalar(select(func.count()).where(UNFINISHED)) or 0
