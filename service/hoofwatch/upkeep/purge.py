"""Caps clips and pictures by age, bytes and free space. The evidence for alerts goes last.

A file is removed only if the database knows its pass: a service that was started on an empty or
wrong database must not take the real one's files for rubbish.
"""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from hoofwatch.health.walks import clips_to_compare
from hoofwatch.intake.uploads import uploads_folder
from hoofwatch.runtime.service import Service
from hoofwatch.settings import GIGABYTE
from hoofwatch.store.clock import age_cutoff
from hoofwatch.store.durable import PARTIAL_SUFFIX
from hoofwatch.store.tables.events import Event
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Recording

_HEADROOM = 1.25  # no clip is saved below `min_free_gb`, so make room before that
_BATCH = 500
_LEFTOVER_AFTER_S = 24 * 3600


class _File(NamedTuple):
    """Sorts in the order of removal: clips take the space, so they go before pictures."""

    is_evidence: bool
    is_picture: bool
    written_s: float
    pass_id: str
    name: str
    size: int


def space_wanted(service: Service) -> float:
    free = shutil.disk_usage(service.settings.data_dir).free
    return max(0.0, _HEADROOM * service.settings.min_free_gb * GIGABYTE - free)


def purge_media(service: Service) -> None:
    settings, now = service.settings, service.clock()
    with service.database.read() as session:
        files = sorted(_known(session, list(_files(service, evidence_passes(session)))))
        cutoffs = [
            age_cutoff(session, now, timedelta(days))
            for days in (
                settings.media_max_days,
                max(settings.media_max_days, settings.evidence_max_days),
            )
        ]
    doomed = {file for file in files if _older(file, cutoffs[file.is_evidence])}
    freed = sum(file.size for file in doomed)
    over_cap = sum(file.size for file in files) - settings.media_max_gb * GIGABYTE
    # Something else may be filling the disk, so evidence is never given up for free space.
    to_free = [max(over_cap, space_wanted(service)), over_cap]
    for file in files:
        if file not in doomed and freed < to_free[file.is_evidence]:
            doomed.add(file)
            freed += file.size
    _remove(service, sorted(doomed))


def _older(file: _File, cutoff: datetime | None) -> bool:
    return cutoff is not None and file.written_s < cutoff.timestamp()


def evidence_passes(session: Session) -> set[str]:
    """The passes that alerts show or have linked to, and each open case's sound walk before."""
    alerts = Event.type.in_(("lameness.detected", "lameness.worsened"))
    linked = select(Event.data["pass_id"].as_string()).where(alerts)
    open_cases = select(Episode.cow_id, Episode.onset_at).filter_by(state="open")
    sound = (
        clips_to_compare(session, cow_id, onset_at)[0]
        for cow_id, onset_at in session.execute(open_cases).all()
        if cow_id
    )
    return {
        *filter(None, session.scalars(select(Episode.pass_id))),
        *filter(None, session.scalars(select(Episode.latest_pass_id))),
        *filter(None, session.scalars(linked)),
        *(walk.id for walk in sound if walk),
    }


def _files(service: Service, evidence: set[str]) -> Iterator[_File]:
    for kind, pattern in (("clips", "*/*.mp4"), ("pictures", "*/*.jpg")):
        for path in (service.media.folder / kind).glob(pattern):
            with suppress(FileNotFoundError):
                stat, name = path.stat(), f"{kind}/{path.parent.name}/{path.name}"
                is_evidence, is_picture = path.stem in evidence, kind == "pictures"
                yield _File(is_evidence, is_picture, stat.st_mtime, path.stem, name, stat.st_size)


def _batches(files: Sequence[_File]) -> Iterator[Sequence[_File]]:
    return (files[start : start + _BATCH] for start in range(0, len(files), _BATCH))


def _known(session: Session, files: Sequence[_File]) -> Iterator[_File]:
    for batch in _batches(files):
        ids = [file.pass_id for file in batch]
        known = set(session.scalars(select(Pass.id).where(Pass.id.in_(ids))))
        yield from (file for file in batch if file.pass_id in known)


def _remove(service: Service, files: Sequence[_File]) -> None:
    for batch in _batches(files):
        for file in batch:  # first, as a full disk leaves the database no room to write
            service.media.remove(file.name)
        with service.database.write() as session:
            for column, is_picture in ((Pass.clip, False), (Pass.picture, True)):
                ids = [file.pass_id for file in batch if file.is_picture == is_picture]
                session.execute(update(Pass).where(Pass.id.in_(ids)).values({column: None}))


def sweep_leftovers(service: Service) -> None:
    """Removes what a crash left: half-written files, and the videos of finished recordings."""
    uploads = uploads_folder(service.settings)
    for folder in (uploads, service.media.folder, service.settings.data_dir / "spool"):
        for path in list(folder.rglob(f".*{PARTIAL_SUFFIX}")):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _LEFTOVER_AFTER_S:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path in uploads.glob("[0-9a-f]*"):
        with service.database.write() as session:
            recording = session.get(Recording, path.name)
            if recording and recording.state in ("done", "failed"):
                path.unlink(missing_ok=True)
