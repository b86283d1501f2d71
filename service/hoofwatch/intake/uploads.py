"""Accepts videos: once `accept` returns, each file and its place in the queue are on disk."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path, PurePath

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.capture.dating import Clues, Start, start_of
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.durable import PARTIAL_SUFFIX, sync
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.tables.sources import Recording

UNFINISHED = Recording.state.in_(("queued", "running"))
LEASE_JOB = "recordings"
STUCK = "recording_stuck"  # a kind of problem
CLOCK_SLACK = timedelta(days=1)
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Upload:
    path: Path  # in a `staging` folder, from which it is moved
    name: str  # from a watched folder, its path within that
    camera_id: str | None = None
    recorded_at: datetime | None = None
    cow_number: str | None = None
    modified_at: datetime | None = None  # known only in a watched folder
    more_has_come: bool = False


def watchable_folders(settings: Settings) -> list[Path]:
    """The first is the one to suggest."""
    usual = settings.data_dir.resolve() / "incoming"
    return [*filter(None, [settings.incoming_dir]), usual, *settings.camera_folders]


def uploads_folder(settings: Settings) -> Path:
    return settings.data_dir / "uploads"


@contextmanager
def staging(service: Service) -> Iterator[Path]:
    """A scratch folder on the data disk. The system's own is often small, or held in memory."""
    folder = uploads_folder(service.settings)
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", folder) as scratch:
        yield Path(scratch)


def accept(service: Service, uploads: Sequence[Upload]) -> list[Recording]:
    """The same file twice is one recording. Sending a failed one again gives it another try."""
    ids = [_digest(upload.path) for upload in uploads]
    folder, recordings = uploads_folder(service.settings), []
    with service.database.write() as session:
        for recording_id, upload in zip(ids, uploads, strict=True):
            recording = session.get(Recording, recording_id)
            if recording is None or recording.state == "failed":
                # Inside the write, so that it cannot cross with the removal of the failed file.
                upload.path.replace(folder / recording_id)
                recording = recording or _new_recording(service, recording_id, upload)
                recording.state, recording.progress, recording.error = "queued", 0.0, None
                session.add(recording)
            recordings.append(recording)
        sync(folder)
        sync(folder.parent)
    return recordings


def _digest(path: Path) -> str:
    sync(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _new_recording(service: Service, recording_id: str, upload: Upload) -> Recording:
    name, now = "".join(filter(str.isprintable, upload.name))[-_LONGEST_NAME:], service.clock()
    given = upload.recorded_at and Start(upload.recorded_at, "given")
    start = given or start_of(Clues(name), service.settings.timezone, now)
    return Recording(
        id=recording_id,
        name=(PurePath(name).name if upload.modified_at else name) or "video",
        watched_path=name if upload.modified_at else None,
        modified_at=upload.modified_at,
        more_has_come=upload.more_has_come,
        camera_id=upload.camera_id,
        recorded_at=start.at if start else None,
        time_source=start.source if start else None,
        cow_number=upload.cow_number,
        created_at=now,
    )


def counts(recording: Recording, now: datetime) -> bool:
    """Whether its passes can change a cow's state."""
    began = recording.recorded_at
    return bool(recording.camera_id and began and began <= now + CLOCK_SLACK)


def caveat_of(recording: Recording, now: datetime) -> str | None:
    """Why its passes will not count, or may be wrong."""
    lacks = ["its camera"] * (not recording.camera_id) + ["its time"] * (not recording.recorded_at)
    caveats = []
    if lacks:
        caveats.append(f"Its passes change no cow's state until it is given {' and '.join(lacks)}.")
    elif not counts(recording, now):
        caveats.append("Its passes change no cow's state, because it is dated in the future.")
    if recording.assumed_fps:
        caveats.append(
            f"It states no frame rate, so was timed at {recording.assumed_fps:g} a second. "
            "If that is wrong, so are its scores: save it as MP4."
        )
    if recording.subject_is_unclear:
        caveats.append(
            f"It is not clear which of its cows is {recording.cow_number}, so none was named."
        )
    return " ".join(caveats) or None


def find_recording(session: Session, recording_id: str) -> Recording | None:
    return session.get(Recording, recording_id)


def page_of_recordings(
    session: Session, paging: Paging, period: Period, state: str | None
) -> tuple[list[Recording], str | None]:
    """Newest upload first."""
    query = select(Recording).where(*period.covers(Recording.created_at))
    query = query.filter_by(state=state) if state else query
    return paging.fetch(session, query, Recording.created_at, Recording.id, descending=True)


def waiting_count(session: Session) -> int:
    return session.scalar(select(func.count()).where(UNFINISHED)) or 0
