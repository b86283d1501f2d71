"""Accepts a video: once `accept` returns, the file and its place in the queue are on disk."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.durable import PARTIAL_SUFFIX, sync
from hoofwatch.store.tables.sources import Recording

UNFINISHED = Recording.state.in_(("queued", "running"))
_LONGEST_NAME = 200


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


def waiting_count(session: Session) -> int:
    return session.scalar(select(func.count()).where(UNFINISHED)) or 0
