"""The first step for a queued recording: its length, its time, and whether it has grown."""

import logging
import time
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.capture.dating import Clues, start_of
from hoofwatch.capture.joining import VideoFile
from hoofwatch.capture.runs import is_next
from hoofwatch.intake.kept_files import file_of, remove_file
from hoofwatch.intake.planning import UNEXAMINED, earlier_versions, start_in
from hoofwatch.pipeline.children import Child, ChildLostError
from hoofwatch.pipeline.examine import ExamineJob, Unexamined, examine_in_child
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.sources import Recording

_MOST_AT_ONCE = 500
_HUNG_AFTER_S = 600.0

log = logging.getLogger(__name__)


def examine_next(service: Service) -> None:
    """Examines one camera's new recordings. Another worker may do so too, to the same effect."""
    with service.database.read() as session:
        waiting = select(Recording).where(UNEXAMINED).order_by(Recording.created_at)
        first = session.scalar(waiting.limit(1))
        if first is None:
            return
        fresh = session.scalars(
            waiting.filter_by(camera_id=first.camera_id).limit(_MOST_AT_ONCE)
        ).all()
        beside = _numbered_neighbours(service, session, fresh)
    files = [_unexamined(service, one, settled=one in beside) for one in [*beside, *fresh]]
    job = ExamineJob(files, service.settings.timezone, service.clock())
    if (examined := _examine(service, job)) is None:
        return
    with service.database.write() as session:
        for known, file in zip(fresh, examined[len(beside) :], strict=True):
            recording = session.get(Recording, known.id)
            if recording and recording.opening is None:
                _note(service, session, recording, file)


def _numbered_neighbours(
    service: Service, session: Session, fresh: Sequence[Recording]
) -> list[Recording]:
    paths = [one.watched_path for one in fresh if one.watched_path]
    latest = select(Recording).filter_by(camera_id=fresh[0].camera_id).where(~UNEXAMINED)
    latest = latest.order_by(Recording.created_at.desc()).limit(_MOST_AT_ONCE if paths else 0)
    return [
        one
        for one in reversed(session.scalars(latest).all())
        if (other := one.watched_path) and one.recorded_at
        if any(is_next(other, path) or is_next(path, other) for path in paths)
        if file_of(service.settings, one).exists()
    ]


def _unexamined(service: Service, recording: Recording, *, settled: bool) -> Unexamined:
    clues = Clues(recording.watched_path or recording.name, modified_at=recording.modified_at)
    settled |= recording.time_source != "name"  # a name's time is read again, with more to go on
    start = start_in(recording) if settled else None
    return Unexamined(file_of(service.settings, recording), clues, start)


def _examine(service: Service, job: ExamineJob) -> list[VideoFile] | None:
    """None if the service stops first."""
    deadline = time.monotonic() + _HUNG_AFTER_S
    try:
        with Child(examine_in_child, job) as child:
            while time.monotonic() < deadline:
                if service.stopping.is_set():
                    return None
                if isinstance(examined := child.receive(0.2), list):
                    return examined
    except ChildLostError:
        log.error("the process that examines recordings crashed")
    # Each will be analysed alone, which shows the one that is at fault.
    return [
        VideoFile(one.path, "", None, one.start or start_of(one.clues, job.zone, job.now))
        for one in job.files
    ]


def _note(service: Service, session: Session, recording: Recording, file: VideoFile) -> None:
    recording.opening, recording.error = file.survey.opening if file.survey else "", None
    if file.survey:
        recording.length_s = file.survey.length_s
        recording.assumed_fps = file.survey.facts.fps if file.survey.facts.fps_is_assumed else None
    if recording.time_source != "given":
        recording.recorded_at = file.start.at if file.start else None
        recording.time_source = file.start.source if file.start else None
    if shorter := earlier_versions(session, recording):
        _take_over(service, recording, shorter[-1])


def _take_over(service: Service, recording: Recording, shorter: Recording) -> None:
    """A file that has grown is analysed from where its last version left off."""
    recording.recorded_at, recording.time_source = shorter.recorded_at, shorter.time_source
    if shorter.state in ("queued", "running"):
        recording.resume_s = shorter.resume_s
        shorter.state, shorter.progress, shorter.error, shorter.wait_until = "done", 1.0, None, None
    else:
        recording.resume_s = min(shorter.length_s or 0, recording.length_s or 0)
    remove_file(service.settings, shorter)
